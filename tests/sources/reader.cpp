#include "tests/sources/reader.hpp"

#include <duckdb/common/string_util.hpp>
#include <duckdb/common/types/data_chunk.hpp>

#include <algorithm>

#include "sql/dialects/dialect.hpp"
#include "sql/types.hpp"

namespace aques::testing {

using duckdb::StringUtil;

Reader::Reader(const std::string& url, Settings options)
    : source(sources::make_source({.name = "s", .url = url, .options = std::move(options)}, {})) {}

std::string Reader::tables() {
  duckdb::vector<std::string> names;
  for (const auto& name : source->list({})) names.push_back(name.text().substr(2));
  return StringUtil::Join(names, " ");
}

sql::Table Reader::describe(const std::string& name) {
  const size_t dot = name.find('.');
  return source->describe({"s", dot == std::string::npos ? "" : name.substr(0, dot), name.substr(dot + 1)}, {});
}

std::string Reader::columns(const std::string& name) {
  duckdb::vector<std::string> columns;
  for (const auto& column : describe(name).columns) columns.push_back(column.name + " " + column.type);
  return StringUtil::Join(columns, ", ");
}

std::string Reader::rows(const std::string& name) {
  const sql::Table table = describe(name);
  duckdb::vector<std::string> values;
  sql::ResultColumns columns;
  for (const auto& column : table.columns) {
    const std::string bare = "t." + sql::quoted(column.name, sql::dialect_named(table.dialect).identifier_quote);
    values.push_back(column.value.empty() ? bare : StringUtil::Replace(column.value, "{0}", bare));
    columns.push_back({column.name, column.type, table.name.text() + "." + column.name});
  }
  return scan(*open(name), "SELECT " + StringUtil::Join(values, ", ") + " FROM " + table.from + " t", columns);
}

std::unique_ptr<sources::Snapshot> Reader::open(const std::string& name, unsigned lanes) {
  const sql::Table table = describe(name);
  return source->open({{table.name, table.version}}, lanes, {});
}

std::string scan(sources::Snapshot& snapshot, const std::string& sql, const sql::ResultColumns& columns,
                 std::stop_token stop) {
  sql::PageReader pages;
  duckdb::DataChunk chunk;
  chunk.Initialize(duckdb::Allocator::DefaultAllocator(), sql::parse_types(columns));
  duckdb::vector<std::string> rows;
  const auto take = [&](const std::string& page) {
    for (pages.add(page); pages.read(chunk);) {
      for (duckdb::idx_t row = 0; row < chunk.size(); ++row) {
        duckdb::vector<std::string> values;
        for (const auto& column : chunk.data) values.push_back(column.GetValue(row).ToString());
        rows.push_back(StringUtil::Join(values, "|"));
      }
    }
  };
  const auto totals = snapshot.scan(sql, columns, take, std::move(stop));
  if (totals.rows != rows.size()) throw std::logic_error("the scan miscounted its rows");
  std::ranges::sort(rows);
  return StringUtil::Join(rows, ";");
}

std::string fails_with(const std::function<void()>& action, std::initializer_list<std::string_view> words) {
  try {
    action();
  } catch (const sql::Error& error) {
    std::string text = error.what() + ("\n" + error.hint);
    for (const auto word : words) CHECK_MESSAGE(text.contains(word), text, " lacks ", word);
    CHECK(std::ranges::count(text, '\n') == 1);
    return text;
  }
  FAIL_CHECK("no error, where one with ", *words.begin(), " was due");
  return {};
}

}  // namespace aques::testing
