#include "sql/postgres_catalog/facts.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "sql/postgres_wire/types.hpp"

namespace aques::sql::pg {
namespace {

using nlohmann::json;

/// Numbers below it are PostgreSQL's own.
constexpr uint32_t first_oid = 16384;

/// A source's own further schemas are `source.schema`.
std::string schema_of(const TableName& name) {
  return name.schema.empty() ? name.source : name.source + "." + name.schema;
}

/// Tools keep an object's number between queries and connections, so it comes from the name (FNV-1a).
int32_t number(const std::string& name, std::set<uint32_t>& taken) {
  uint32_t hash = 2166136261;
  for (const unsigned char byte : name) hash = (hash ^ byte) * 16777619;
  uint32_t oid = first_oid + hash % (uint32_t{1} << 30);
  while (!taken.insert(oid).second) ++oid;
  return static_cast<int32_t>(oid);
}

json type_rows() {
  json rows = json::array();
  for (const Type& type : types()) {
    const std::string name(type.name);
    const std::string sql_name(type.sql_name);
    rows.push_back({{"id", type.oid},
                    {"label", name},
                    {"shown", sql_name},
                    {"bytes", type.bytes},
                    {"category", std::string(1, type.category)},
                    {"element_id", 0},
                    {"array_id", type.array}});
    rows.push_back({{"id", type.array},
                    {"label", "_" + name},
                    {"shown", sql_name + "[]"},
                    {"bytes", -1},
                    {"category", "A"},
                    {"element_id", type.oid},
                    {"array_id", 0}});
  }
  return rows;
}

void add_columns(json& rows, int32_t table_oid, const std::vector<Column>& columns) {
  for (size_t i = 0; i < columns.size(); ++i) {
    const Field field = field_of({columns[i].name, columns[i].type});
    rows.push_back({{"table_id", table_oid},
                    {"place", i + 1},
                    {"label", field.name},
                    {"type_id", field.type},
                    {"modifier", field.modifier},
                    {"nullable", columns[i].nullable}});
  }
}

}  // namespace

Facts::Facts(const SessionFacts& session, Inventory* inventory, std::set<std::string> mentioned)
    : session_(session), inventory_(inventory), mentioned_(std::move(mentioned)) {}

std::string_view Facts::shape(std::string_view name) {
  if (name == "known_settings") return R"([{"label":"TEXT","setting":"TEXT"}])";
  if (name == "known_schemas") return R"([{"id":"INT","label":"TEXT"}])";
  if (name == "known_tables")
    return R"([{"id":"INT","schema_id":"INT","schema_label":"TEXT","label":"TEXT","kind":"TEXT"}])";
  if (name == "known_sizes") return R"([{"table_id":"INT","estimate":"BIGINT"}])";
  if (name == "known_columns") {
    return R"([{"table_id":"INT","place":"SMALLINT","label":"TEXT","type_id":"INT","modifier":"INT","nullable":"BOOL"}])";
  }
  if (name == "known_types") {
    return R"([{"id":"INT","label":"TEXT","shown":"TEXT","bytes":"SMALLINT","category":"TEXT","element_id":"INT",)"
           R"("array_id":"INT"}])";
  }
  return {};
}

std::string Facts::rows(std::string_view name) {
  json rows = json::array();
  if (name == "known_types") {
    rows = type_rows();
  } else if (name == "known_settings") {
    for (const auto& [label, setting] : session_.settings) rows.push_back({{"label", label}, {"setting", setting}});
  } else if (name == "known_schemas") {
    listed();
    for (const auto& [label, oid] : schemas_) rows.push_back({{"id", oid}, {"label", label}});
  } else if (name == "known_tables") {
    for (const auto& [table, oid, description] : described(true)) {
      const std::string schema = schema_of(table.name);
      rows.push_back({{"id", oid},
                      {"schema_id", schemas_[schema]},
                      {"schema_label", schema},
                      {"label", table.name.table},
                      {"kind", description && !description->view.empty() ? "v" : "r"}});
    }
  } else if (name == "known_sizes") {
    for (const auto& [listing, oid, table] : described(false)) {
      if (table->rows >= 0) rows.push_back({{"table_id", oid}, {"estimate", std::llround(table->rows)}});
    }
  } else {
    for (const auto& [listing, oid, table] : described(false)) add_columns(rows, oid, table->columns);
  }
  return rows.dump();
}

std::vector<Facts::Relation>& Facts::listed() {
  if (relations_) return *relations_;
  std::vector<Listed> all = inventory_ == nullptr ? std::vector<Listed>() : inventory_->list();
  std::ranges::sort(all);
  std::set<uint32_t> taken;
  auto& relations = relations_.emplace();
  for (const Listed& table : all) {
    const std::string schema = schema_of(table.name);
    if (!schemas_.contains(schema)) schemas_[schema] = number(schema, taken);
    relations.push_back({table, number(table.name.text(), taken)});
  }
  return relations;
}

std::vector<Facts::Relation>& Facts::described(bool only_own) {
  auto& relations = listed();
  for (const bool afresh : {true, false}) {
    std::vector<Relation*> chosen;
    std::vector<TableName> names;
    for (Relation& relation : relations) {
      const TableName& name = relation.listed.name;
      const bool is_mentioned = mentioned_.contains(name.table) || mentioned_.contains(name.text()) ||
                                mentioned_.contains(std::to_string(relation.oid));
      if (relation.table || is_mentioned != afresh || (only_own && name.source != store_source)) continue;
      chosen.push_back(&relation);
      names.push_back(name);
    }
    if (names.empty()) continue;
    auto tables = inventory_->describe(names, afresh);
    for (size_t i = 0; i < chosen.size(); ++i) chosen[i]->table = std::move(tables.at(i));
  }
  return relations;
}

}  // namespace aques::sql::pg
