#include "protocols/activity.hpp"
#include "protocols/catalog.hpp"
#include "protocols/execute.hpp"
#include "protocols/learn.hpp"
#include "protocols/source.hpp"

namespace {

/// Most members of most contents are empty or zero, and leaving those out makes a short query much cheaper.
template <class Member>
bool is_left_out(const Member& value, const Member& by_default) {
  if constexpr (std::is_scalar_v<Member>) {
    return value == by_default;
  } else if constexpr (requires { value.empty(); }) {
    return value.empty() && by_default.empty();
  } else {
    return false;
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and the names of its members.
#define AQUES_WRITE(member) \
  if (!is_left_out(value.member, by_default.member)) json[#member] = value.member;
#define AQUES_READ(member) \
  if (const auto found = json.find(#member); found != json.end()) found->get_to(value.member);

/// Defines the conversions of `Type`, as an object of the given members. One that is missing keeps its default.
#define AQUES_MEMBERS(Type, ...)                                        \
  void to_json(nlohmann::json& json, const Type& value) {               \
    const Type by_default{};                                            \
    json = nlohmann::json::object();                                    \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(AQUES_WRITE, __VA_ARGS__)) \
  }                                                                     \
  void from_json(const nlohmann::json& json, Type& value) {             \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(AQUES_READ, __VA_ARGS__))  \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace aques::sources {
AQUES_MEMBERS(Sharing, shared, onward, peers, tables)
}

namespace aques::sql {

void to_json(nlohmann::json& json, const Parameter& parameter) {
  json = {{"type", parameter.type}, {"value", parameter.value ? nlohmann::json(*parameter.value) : nullptr}};
}

void from_json(const nlohmann::json& json, Parameter& parameter) {
  parameter.type = json.value("type", "");
  if (!json.at("value").is_null()) parameter.value = json.at("value").get<std::string>();
}

AQUES_MEMBERS(Audience, everyone, nodes)
AQUES_MEMBERS(TableName, source, schema, table)
AQUES_MEMBERS(Column, name, type, nullable, value, narrowing, opaque, distinct, low, high, width_bytes)
AQUES_MEMBERS(Detour, node, source)
AQUES_MEMBERS(Pin, name, columns)
AQUES_MEMBERS(Table, name, node, dialect, from, version, columns, indexes, rows, blocks, address, owner, audience,
              is_borrowed, is_relayed, is_hidden, is_in_view, trouble, detours, replicas, view, pins, reads)
AQUES_MEMBERS(TableVersion, name, version)
AQUES_MEMBERS(Mention, parts, position, is_replica)
AQUES_MEMBERS(Listed, name, node)
AQUES_MEMBERS(Write, command, table, sql, takes_rows, is_borrowed, columns, pins, time_zone, parameters)
AQUES_MEMBERS(BoundQuery, write, tree, tables, literals, time_zone, columns, mode, explain_as_json)
AQUES_MEMBERS(Fragment, node, dialect, sql, columns, distinct, tables, signature, whole_table, catalog_rows, blocks,
              part_alias)
AQUES_MEMBERS(KeyColumn, name, type, sql)
AQUES_MEMBERS(KeyRoute, from, from_columns, to, gap, columns, keeps_nulls, keys, domain, table_rows, indexed)
AQUES_MEMBERS(Estimate, rows, row_cost, scan_cost, work_cost, lookup_cost, key_cost, max_keys, tables, node, audience,
              is_relayed, row_bytes)
AQUES_MEMBERS(KeyUse, route, by_lookup)
AQUES_MEMBERS(Step, keys, rows, share)
AQUES_MEMBERS(Schedule, estimates, steps, routes)
AQUES_MEMBERS(Observation, state, rows)
AQUES_MEMBERS(Experience::Count, rows, catalog_rows)
AQUES_MEMBERS(Experience, tables, fragments)
AQUES_MEMBERS(LocalOperator, depth, name, reason)
AQUES_MEMBERS(SourceUse, node, source, tables, has_replica, has_detour)
AQUES_MEMBERS(Demand::Flow, from, to, bytes)
AQUES_MEMBERS(Demand, flows, work_seconds)
AQUES_MEMBERS(Condition, cores, load, bytes_per_second, round_trip_seconds)
AQUES_MEMBERS(Plan, demand, sources, fragments, schedule, root, reads, literals, local, time_zone, columns, mode,
              explain_as_json)

}  // namespace aques::sql

namespace aques::protocols {

AQUES_MEMBERS(Parse, request, afresh, outages)
AQUES_MEMBERS(Bound, request, query, lenders)
AQUES_MEMBERS(Planned, request, plans, write, is_guarded)
AQUES_MEMBERS(Replan, schedule, observed)
AQUES_MEMBERS(Lesson, table, seen)
AQUES_MEMBERS(Hop, name, key)
AQUES_MEMBERS(Offer, source, address, kind, path, audience, edition, is_lost)
AQUES_MEMBERS(Offers, sources, lends, digest)
AQUES_MEMBERS(SourceAccess, name, kind, sharing, text_port, edition)
AQUES_MEMBERS(Configure, self, sources, peers, grants, lends)
AQUES_MEMBERS(LookUp, mentions, lists, listed_source, afresh, tolerant, bound_for, outages, trail)
AQUES_MEMBERS(Found, tables, listing, troubles, lenders)
AQUES_MEMBERS(Atlas::Source, name, kind, path, tables, trouble)
AQUES_MEMBERS(Atlas, node, sources)
AQUES_MEMBERS(RunningQuery, number, asker, sql, seconds)
AQUES_MEMBERS(Activity, running, answered, failed, rows, source_bytes, seconds)
AQUES_MEMBERS(Reserve, tables, lanes, hops)
AQUES_MEMBERS(Reserved, snapshot, lanes)
AQUES_MEMBERS(Scan, snapshot, sql, columns, tables, credits)

unsigned credits_in(const Message& message) { return message.bytes().empty() ? 1 : message.content<unsigned>(); }

}  // namespace aques::protocols
