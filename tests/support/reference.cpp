#include "tests/support/reference.hpp"

#include <sqlite3.h>

#include <cmath>
#include <duckdb.hpp>
#include <optional>

namespace aques::testing {
namespace {

using Row = std::vector<std::optional<std::string>>;

/// An empty field is NULL unless it is quoted.
std::vector<Row> parse_csv(const std::string& csv) {
  std::vector<Row> rows;
  Row row(1);
  bool in_quotes = false;
  char previous = '\n';
  for (const char c : csv) {
    auto& field = row.back();
    if (!in_quotes && c == ',') {
      row.emplace_back();
    } else if (!in_quotes && c == '\n') {
      rows.push_back(std::exchange(row, Row(1)));
    } else {
      if (!field) field.emplace();
      if (c == '"') in_quotes = !in_quotes;
      if (c != '"' || (in_quotes && previous == '"')) *field += c;
    }
    previous = c;
  }
  return rows;
}

bool is_near(const std::string& text, double expected) {
  return std::abs(std::stod(text) - expected) <= 1e-9 * std::abs(expected);
}

}  // namespace

struct Reference::Database {
  duckdb::unique_ptr<duckdb::MaterializedQueryResult> query(const std::string& sql) {
    duckdb::unique_ptr<duckdb::MaterializedQueryResult> result;
    for (auto& statement : connection.ExtractStatements(sql)) {
      result = connection.Query(std::move(statement));
      if (result->HasError()) throw std::runtime_error(result->GetError());
    }
    return result;
  }

  std::optional<std::string> text(const duckdb::Value& value) const {
    if (value.IsNull()) return {};
    return value.CastAs(*connection.context, duckdb::LogicalType::VARCHAR).ToString();
  }

  duckdb::DuckDB instance{nullptr};
  duckdb::Connection connection{instance};
};

Reference::Reference() : database_(std::make_unique<Database>()) {}
Reference::~Reference() = default;

std::string Reference::execute(const std::string& sql) {
  const auto result = database_->query(sql);
  std::string text;
  for (size_t row = 0; row < result->RowCount(); ++row) {
    for (size_t column = 0; column < result->ColumnCount(); ++column) {
      text += (column == 0 ? "" : "|") + database_->text(result->GetValue(column, row)).value_or("NULL");
    }
    text += '\n';
  }
  return text;
}

std::string Reference::difference(const std::string& sql, const std::string& csv) {
  const auto expected = database_->query(sql);
  const std::vector<Row> rows = parse_csv(csv);
  if (rows.empty() || rows[0] != Row(expected->names.begin(), expected->names.end())) return "the header differs";
  if (rows.size() - 1 != expected->RowCount()) {
    return std::to_string(rows.size() - 1) + " rows instead of " + std::to_string(expected->RowCount());
  }
  for (size_t row = 1; row < rows.size(); ++row) {
    for (size_t column = 0; column < expected->ColumnCount(); ++column) {
      const duckdb::Value value = expected->GetValue(column, row - 1);
      const auto& actual = rows[row].at(column);
      if (actual == database_->text(value)) continue;
      if (actual && !value.IsNull() && value.type().IsFloating() && is_near(*actual, value.GetValue<double>()))
        continue;
      return "row " + std::to_string(row) + ", " + expected->names[column] + ": " + actual.value_or("NULL") +
             " instead of " + value.ToString();
    }
  }
  return {};
}

std::string Reference::dump(const std::string& table) {
  const std::string columns = execute(
      "SELECT string_agg(column_name || ' ' || replace(column_type, 'DOUBLE', 'DOUBLE PRECISION'), ', ') "
      "FROM (DESCRIBE " +
      table + ")");
  const std::string rows = execute(
      "SELECT string_agg('(' || concat_ws(',', *COLUMNS(*)) || ')', ',') FROM ("
      "SELECT coalesce('''' || replace(COLUMNS(*)::VARCHAR, '''', '''''') || '''', 'NULL') FROM " +
      table + ")");
  return "CREATE TABLE " + table + " (" + columns + "); INSERT INTO " + table + " VALUES " + rows;
}

void Reference::copy(const std::string& table, const Server& server, const std::string& database) {
  server.execute(database, dump(table));
}

void Reference::copy_to_sqlite(const std::string& table, const std::filesystem::path& file) {
  sqlite3* opened = nullptr;
  sqlite3_open(file.c_str(), &opened);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> database(opened, sqlite3_close);
  if (sqlite3_exec(opened, dump(table).c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw std::runtime_error(sqlite3_errmsg(opened));
  }
}

}  // namespace aques::testing
