#include "sources/common/errors.hpp"

#include <duckdb/common/types/blob.hpp>
#include <duckdb/common/types/value.hpp>

#include <format>

namespace aques::sources {
namespace {

constexpr size_t shown_value_bytes = 80;

std::string shown(const std::string& value) {
  std::string start = value.substr(0, shown_value_bytes);
  if (!duckdb::Value::StringIsValid(start)) start = duckdb::Blob::ToString(start);
  return value.size() > shown_value_bytes ? start + "..." : start;
}

}  // namespace

sql::Error source_error(const std::string& source, std::string_view message, std::string hint) {
  std::string line;
  for (const char letter : message) {
    if (letter != '\n' && letter != '\t') {
      line += letter;
    } else if (!line.ends_with(' ')) {
      line += ' ';
    }
  }
  if (line.ends_with(' ')) line.pop_back();
  return sql::Error(std::format("source \"{}\": {}", source, line), std::move(hint));
}

void check(const std::stop_token& stop) {
  if (stop.stop_requested()) throw sql::Error("the query was cancelled");
}

sql::Error busy_error(const std::string& source, size_t connections, std::chrono::seconds waited) {
  return source_error(
      source, std::format("other queries have held all of its connections ({}) for {} s", connections, waited.count()),
      "end the queries whose results are not being read, or raise the source's option connections or wait_timeout");
}

sql::Error unreadable_error(const std::string& source, const sql::ResultColumn& column, const Unreadable& problem) {
  const bool known = column.origin.starts_with(source + ".");
  return source_error(
      source,
      std::format("cannot read the value '{}' of {} as {}", shown(problem.value),
                  known ? column.origin : "a computed column", column.type),
      std::format("give the source the option type.{}={}",
                  known ? column.origin.substr(source.size() + 1) : "TABLE.COLUMN", problem.better_type));
}

sql::Error unsupported_override(const sql::TableName& table, const std::string& column, const std::string& type) {
  return source_error(table.source, std::format("it cannot give {}.{} the type {}", table.text(), column, type),
                      "read the column as VARCHAR, and cast it in the query");
}

}  // namespace aques::sources
