#include "protocols/catalog.hpp"
#include "protocols/execute.hpp"
#include "protocols/learn.hpp"
#include "protocols/source.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and the names of its members.
#define AQUES_WRITE(member) json[#member] = value.member;
#define AQUES_READ(member) \
  if (const auto found = json.find(#member); found != json.end()) found->get_to(value.member);

/// Defines the conversions of `Type`, as an object of the given members. One that is missing keeps its default.
#define AQUES_MEMBERS(Type, ...)                                        \
  void to_json(nlohmann::json& json, const Type& value) {               \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(AQUES_WRITE, __VA_ARGS__)) \
  }                                                                     \
  void from_json(const nlohmann::json& json, Type& value) {             \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(AQUES_READ, __VA_ARGS__))  \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace aques::sql {

AQUES_MEMBERS(TableName, source, schema, table)
AQUES_MEMBERS(Column, name, type, nullable, value, narrowing, opaque, distinct, low, high, width_bytes)
AQUES_MEMBERS(Table, name, node, dialect, from, version, columns, indexes, rows, blocks, shared)
AQUES_MEMBERS(TableVersion, name, version)
AQUES_MEMBERS(Mention, parts, position)
AQUES_MEMBERS(Listed, name, node)
AQUES_MEMBERS(BoundQuery, tree, tables, literals, time_zone, columns, mode, explain_as_json)
AQUES_MEMBERS(Fragment, node, dialect, sql, columns, distinct, tables, signature, whole_table, catalog_rows, blocks,
              part_alias)
AQUES_MEMBERS(KeyColumn, name, type, sql)
AQUES_MEMBERS(KeyRoute, from, from_columns, to, gap, columns, keeps_nulls, keys, domain, table_rows, indexed)
AQUES_MEMBERS(Estimate, rows, row_cost, scan_cost, work_cost, lookup_cost, key_cost, max_keys, tables, node, audience)
AQUES_MEMBERS(KeyUse, route, by_lookup)
AQUES_MEMBERS(Step, keys, rows, share)
AQUES_MEMBERS(Schedule, estimates, steps, routes)
AQUES_MEMBERS(Observation, state, rows)
AQUES_MEMBERS(Experience::Count, rows, catalog_rows)
AQUES_MEMBERS(Experience, tables, fragments)
AQUES_MEMBERS(LocalOperator, depth, name, reason)
AQUES_MEMBERS(SourceUse, node, source, tables)
AQUES_MEMBERS(Plan, sources, fragments, schedule, root, reads, literals, local, time_zone, columns, mode,
              explain_as_json)

}  // namespace aques::sql

namespace aques::protocols {

AQUES_MEMBERS(Parse, request, afresh)
AQUES_MEMBERS(Bound, request, query)
AQUES_MEMBERS(Planned, request, plan)
AQUES_MEMBERS(Replan, schedule, observed)
AQUES_MEMBERS(Lesson, table, seen)
AQUES_MEMBERS(SourceAccess, name, peers, text_port)
AQUES_MEMBERS(Configure, sources, peers)
AQUES_MEMBERS(LookUp, mentions, lists, listed_source, afresh)
AQUES_MEMBERS(Found, tables, listing)
AQUES_MEMBERS(Reserve, tables, lanes)
AQUES_MEMBERS(Reserved, snapshot, lanes)
AQUES_MEMBERS(Scan, snapshot, sql, columns, tables, credits)

unsigned credits_in(const Message& message) { return message.bytes().empty() ? 1 : message.content<unsigned>(); }

}  // namespace aques::protocols
