#include "sources/store/notes.hpp"

#include <nlohmann/json.hpp>

namespace aques::sources {

using nlohmann::json;

std::string note_of(const sql::Write& write) {
  if (write.command != "CREATE VIEW") return write.is_borrowed ? json{{"borrowed", true}}.dump() : "";
  json note{{"view", write.sql}, {"reads", json::array()}};
  for (const auto& [name, columns] : write.pins) {
    json pin{{"source", name.source}, {"schema", name.schema}, {"table", name.table}};
    for (const auto& column : columns) pin["columns"].push_back({{"name", column.name}, {"type", column.type}});
    note["reads"].push_back(std::move(pin));
  }
  return note.dump();
}

void apply_note(const std::string& note, sql::Table& table) {
  if (note.empty()) return;
  const json fields = json::parse(note);
  table.is_borrowed = fields.value("borrowed", false);
  table.view = fields.value("view", "");
  for (const json& stored : fields.value("reads", json::array())) {
    sql::Pin& pin =
        table.pins.emplace_back(sql::TableName{stored.at("source"), stored.at("schema"), stored.at("table")});
    for (const json& column : stored.at("columns")) pin.columns.push_back({column.at("name"), column.at("type")});
  }
}

}  // namespace aques::sources
