#include "tests/sql/lab.hpp"

#include <algorithm>
#include <duckdb.hpp>
#include <format>
#include <map>

#include "sql/bind/statement.hpp"
#include "sql/execute/restriction.hpp"
#include "sql/execute/root.hpp"
#include "sql/optimize/optimizer.hpp"
#include "sql/repairs.hpp"
#include "sql/types.hpp"

namespace aques::testing {
namespace {

void add_lines(duckdb::DataChunk& chunk, std::vector<std::string>& lines) {
  for (duckdb::idx_t row = 0; row < chunk.size(); ++row) {
    std::string& line = lines.emplace_back();
    for (auto& column : chunk.data) line += column.GetValue(row).ToString() + "|";
  }
}

std::string as_text(std::vector<std::string> lines, const std::string& sql) {
  const size_t order = duckdb::StringUtil::Upper(sql).rfind("ORDER BY");
  if (order == std::string::npos || sql.find(')', order) != std::string::npos) std::ranges::sort(lines);
  std::string text;
  for (const auto& line : lines) text += line + "\n";
  return text;
}

}  // namespace

struct Lab::Parts {
  duckdb::unique_ptr<duckdb::MaterializedQueryResult> run(const std::string& sql) {
    auto result = connection.Query(sql);
    if (result->HasError()) throw std::runtime_error(result->GetError());
    return result;
  }

  sql::Table describe(const sql::TableName& name) {
    sql::Table table{.name = name, .dialect = "duckdb", .from = name.source + "." + name.table, .version = "1"};
    table.rows = run("SELECT count(*) FROM " + table.from)->GetValue(0, 0).GetValue<double>();
    const auto shape = run("FROM " + table.from + " LIMIT 0");
    for (size_t i = 0; i < shape->names.size(); ++i) {
      const auto distinct = run(std::format("SELECT count(DISTINCT \"{}\") FROM {}", shape->names[i], table.from));
      table.columns.push_back({.name = shape->names[i],
                               .type = sql::type_text(shape->types[i]),
                               .distinct = distinct->GetValue(0, 0).GetValue<double>()});
    }
    return table;
  }

  /// Runs a fragment with every key that its finished neighbours can give, whatever that costs.
  std::shared_ptr<sql::Input> fetch(const sql::Plan& plan, size_t number,
                                    const std::vector<std::shared_ptr<sql::Input>>& inputs) {
    std::vector<sql::KeySource> keys;
    for (const auto& route : plan.schedule.routes) {
      if (route.to == number && inputs[route.from])
        keys.push_back({route, false, plan.fragments[route.from].columns, inputs[route.from]});
    }
    const auto result = run(sql::restrict_fragment(plan.fragments[number], keys, {}).sql);
    if (result->types != sql::parse_types(plan.fragments[number].columns))
      throw std::runtime_error("the fragment's types are not as planned");
    auto input = std::make_shared<sql::Input>(SIZE_MAX);
    sql::BatchJoiner joiner;
    sql::PageWriter writer([&](const std::string& page) { input->add(joiner.add(page)); });
    while (const auto chunk = result->Fetch()) writer.write(*chunk);
    writer.flush();
    input->finish();
    rows_moved += input->rows();
    return input;
  }

  duckdb::DuckDB database{nullptr};
  duckdb::Connection connection{database};
  sql::Engine engine{{}};
  sql::Optimizer optimizer{engine};
  std::vector<sql::Listed> listing;
  std::map<sql::TableName, sql::Table> tables;
  uint64_t rows_moved = 0;
};

Lab::Lab(const std::string& setup) : parts_(std::make_unique<Parts>()) {
  sql::repair_all_plans(parts_->database);  // As a DuckDB source does.
  parts_->run("CREATE SCHEMA a; CREATE SCHEMA b; CREATE SCHEMA c; SET search_path = 'a,b,c'");
  for (auto& statement : parts_->connection.ExtractStatements(setup)) {
    if (const auto result = parts_->connection.Query(std::move(statement)); result->HasError()) result->ThrowError();
  }
  const auto names = parts_->run("SELECT schema_name, table_name FROM duckdb_tables() WHERE schema_name <> 'main'");
  for (duckdb::idx_t row = 0; row < names->RowCount(); ++row) {
    const sql::TableName name{names->GetValue(0, row).ToString(), "", names->GetValue(1, row).ToString()};
    parts_->listing.push_back({name});
    parts_->tables[name] = parts_->describe(name);
  }
}

Lab::~Lab() = default;

sql::Plan Lab::plan(const std::string& sql) {
  const sql::Statement statement(sql);
  std::vector<sql::Table> tables;
  for (const auto& mention : statement.mentions()) {
    std::vector<sql::Listed> matches;
    sql::add_matches(mention, parts_->listing, matches);
    if (matches.empty()) throw std::runtime_error("no table " + sql::spelling(mention));
    tables.push_back(parts_->tables.at(sql::choose(mention, matches).name));
  }
  return parts_->optimizer.plan(statement.bind(parts_->engine, tables, parts_->listing), {}, true);
}

std::string Lab::answer(const std::string& sql) {
  const sql::Plan planned = plan(sql);
  std::vector<size_t> order(planned.fragments.size());
  std::ranges::generate(order, [next = size_t{0}]() mutable { return next++; });
  std::ranges::stable_sort(order, {}, [&](size_t number) { return planned.schedule.estimates[number].rows; });
  parts_->rows_moved = 0;
  std::vector<std::shared_ptr<sql::Input>> inputs(order.size());
  for (const size_t number : order) inputs[number] = parts_->fetch(planned, number, inputs);

  duckdb::DataChunk chunk;
  chunk.Initialize(duckdb::Allocator::DefaultAllocator(), sql::parse_types(planned.columns));
  sql::PageReader reader;
  std::vector<std::string> lines;
  const auto read = [&](const std::string& page) {
    for (reader.add(page); reader.read(chunk);) add_lines(chunk, lines);
  };
  sql::run_root(parts_->engine, planned, inputs, read, {});
  return as_text(lines, sql);
}

std::string Lab::expected(const std::string& sql) {
  const auto result = parts_->run(sql);
  std::vector<std::string> lines;
  while (const auto chunk = result->Fetch()) add_lines(*chunk, lines);
  return as_text(lines, sql);
}

uint64_t Lab::rows_moved() const { return parts_->rows_moved; }

}  // namespace aques::testing
