#include "sources/duckdb/instance.hpp"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/main/connection.hpp>
#include <duckdb/main/database.hpp>

#include <format>

#include "sources/common/errors.hpp"
#include "sql/dialects/dialect.hpp"
#include "sql/query_guard.hpp"
#include "sql/repairs.hpp"
#include "sql/sandbox.hpp"
#include "sql/time_zone.hpp"
#include "sql/types.hpp"

namespace aques::sources {
namespace {

/// Starts the message of an error that `checked` raises. The value, origin and type follow, each after one of these.
constexpr char unreadable_mark = '\x1F';

[[noreturn]] void fail(const std::string& source, const duckdb::ErrorData& error, const std::stop_token& stop) {
  check(stop);
  const std::string& message = error.RawMessage();
  if (message.starts_with(unreadable_mark)) {
    const size_t type = message.rfind(unreadable_mark);
    const size_t origin = message.rfind(unreadable_mark, type - 1);
    throw unreadable_error(source,
                           {.type = message.substr(type + 1), .origin = message.substr(origin + 1, type - origin - 1)},
                           {message.substr(1, origin - 1)});
  }
  // The rest advises on DuckDB's options, which are not ours. Only the name of a CSV file is worth keeping.
  std::string cause = message;
  for (const char* advice : {"\nPossible", "\n\n", "\nThis can happen", " Try "})
    cause = cause.substr(0, cause.find(advice));
  constexpr std::string_view label = "\n  file = ";
  if (const size_t at = message.find(label); at != std::string::npos) {
    const size_t start = at + label.size();
    cause = message.substr(start, message.find('\n', start) - start) + ": " + cause;
  }
  throw source_error(source, cause);
}

/// The names of a file's own types mean nothing outside it.
duckdb::LogicalType without_aliases(const duckdb::LogicalType& type) {
  return duckdb::TypeVisitor::VisitReplace(type, [](const duckdb::LogicalType& part) {
    if (!part.HasAlias() || part.IsJSONType()) return part;
    duckdb::LogicalType bare = part.DeepCopy();
    bare.SetAlias("");
    return bare;
  });
}

}  // namespace

Instance::Instance(std::string source, std::string fence, sql::EngineSettings limits, std::string catalog)
    : source_(std::move(source)), fence_(std::move(fence)), limits_(std::move(limits)), catalog_(std::move(catalog)) {}

duckdb::DuckDB& Instance::database() {
  std::call_once(opened_, [this] {
    duckdb::DBConfig config;
    auto& options = config.options;
    sql::sandbox(config, limits_);
    options.enable_external_file_cache = false;  // It would hold memory while idle.
    if (fence_.ends_with('/')) {
      options.allowed_directories.insert({fence_, glob_for(fence_)});
    } else {
      options.allowed_paths = {fence_, glob_for(fence_), fence_ + ".wal"};
    }
    // DuckDB makes the folder when it needs it, but not those above.
    if (options.use_temporary_directory) std::filesystem::create_directories(limits_.spill_folder.parent_path());
    database_ = std::make_shared<duckdb::DuckDB>(nullptr, &config);
    sql::repair_all_plans(*database_);
  });
  return *database_;
}

duckdb::Connection Instance::connect() {
  duckdb::Connection connection(database());
  sql::use_time_zone(*connection.context, "UTC");  // A table must not depend on which node reads it.
  if (!catalog_.empty()) connection.Query("USE " + catalog_);
  return connection;
}

void Instance::command(const std::string& sql) {
  const auto result = duckdb::Connection(database()).Query(sql);
  if (result->HasError()) fail(source_, result->GetErrorObject(), {});
}

void Instance::stream(const std::string& sql, const std::function<void(duckdb::DataChunk&)>& consume,
                      const std::stop_token& stop, duckdb::Connection* on) {
  std::optional<duckdb::Connection> own;
  duckdb::Connection& connection = on ? *on : own.emplace(connect());
  const std::stop_callback interrupt(stop, [&] { connection.Interrupt(); });
  const sql::QueryGuard guard(*connection.context);
  const auto pending = connection.PendingQuery(sql, true);
  if (pending->HasError()) fail(source_, pending->GetErrorObject(), stop);
  check(stop);  // Starting a query clears an interrupt.
  const auto result = pending->Execute();
  duckdb::unique_ptr<duckdb::DataChunk> chunk;
  duckdb::ErrorData error;
  while (!result->HasError() && result->TryFetch(chunk, error) && chunk) consume(*chunk);
  if (result->HasError() || error.HasError())
    fail(source_, result->HasError() ? result->GetErrorObject() : error, stop);
}

ValueRows Instance::rows(const std::string& sql, const std::stop_token& stop, duckdb::Connection* on) {
  ValueRows rows;
  const auto keep = [&](duckdb::DataChunk& chunk) {
    for (duckdb::idx_t row = 0; row < chunk.size(); ++row) {
      auto& values = rows.emplace_back();
      for (const auto& column : chunk.data) values.push_back(column.GetValue(row));
    }
  };
  stream(sql, keep, stop, on);
  return rows;
}

std::vector<sql::Column> Instance::columns(const std::string& sql, const std::stop_token& stop,
                                           duckdb::Connection* on) {
  std::optional<duckdb::Connection> own;
  duckdb::Connection& connection = on ? *on : own.emplace(connect());
  const std::stop_callback interrupt(stop, [&] { connection.Interrupt(); });
  const auto statement = connection.Prepare(sql);
  if (statement->HasError()) fail(source_, statement->GetErrorObject(), stop);
  std::vector<sql::Column> columns;
  for (const auto& type : statement->GetTypes()) {
    auto& column = columns.emplace_back(statement->GetNames()[columns.size()], sql::type_text(without_aliases(type)));
    if (type.id() == duckdb::LogicalTypeId::VARCHAR && !duckdb::StringType::GetCollation(type).empty()) {
      column.value = "decode(encode({0}))";  // Text compares by bytes.
    }
  }
  return columns;
}

ScanTotals Instance::scan(const std::string& sql, const sql::ResultColumns& columns, const sql::PageSink& sink,
                          const std::stop_token& stop, duckdb::Connection* on) {
  const auto types = sql::parse_types(columns);
  uint64_t bytes = 0;
  sql::PageWriter writer([&](std::string page) {
    bytes += page.size();
    sink(std::move(page));
  });
  const auto write = [&](duckdb::DataChunk& chunk) {
    // Bound again, an expression may have a wider type than the plan gave it.
    duckdb::DataChunk typed;
    typed.InitializeEmpty(types);
    for (size_t i = 0; i < types.size(); ++i) {
      if (chunk.data.at(i).GetType() == types[i]) {
        typed.data[i].Reference(chunk.data[i]);
      } else {
        typed.data[i].Initialize();
        duckdb::VectorOperations::DefaultCast(chunk.data[i], typed.data[i], chunk.size());
      }
    }
    typed.SetCardinality(chunk);
    writer.write(typed);
  };
  stream(sql, write, stop, on);
  writer.flush();
  return {writer.rows(), bytes};
}

std::string literal(std::string_view text) { return sql::quoted(text, '\''); }

std::string glob_for(std::string_view path) {
  std::string glob;
  for (const char letter : path)
    glob += letter == '*' || letter == '?' || letter == '[' ? std::string{'[', letter, ']'} : std::string{letter};
  return glob;
}

std::string identifier(std::string_view name) { return sql::quoted(name, '"'); }

std::string checked(const std::string& stored, const std::string& converted, const sql::TableName& table,
                    const sql::Column& column) {
  return std::format("coalesce({1}, CASE WHEN {0} IS NOT NULL THEN error(concat('{2}', {0}, {3})) END)", stored,
                     converted, unreadable_mark,
                     literal(unreadable_mark + table.text() + "." + column.name + unreadable_mark + column.type));
}

}  // namespace aques::sources
