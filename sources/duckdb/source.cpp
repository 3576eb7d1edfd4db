#include <algorithm>
#include <format>

#include "sources/common/errors.hpp"
#include "sources/common/options.hpp"
#include "sources/common/statistics.hpp"
#include "sources/common/version.hpp"
#include "sources/duckdb/instance.hpp"
#include "sources/kinds.hpp"
#include "sql/types.hpp"

namespace aques::sources {
namespace {

constexpr const char* default_schema = "main";

/// The database file, attached for as long as anyone holds it. An attached file cannot be written by another process:
/// that is a query's snapshot, and the reason to let go of it when idle.
class AttachedFile {
 public:
  AttachedFile(const SourceSettings& settings, const sql::EngineSettings& limits)
      : path(std::filesystem::weakly_canonical(std::filesystem::absolute(settings.url))),
        instance(settings.name, path, limits, "file") {}

  void lock() {
    const std::lock_guard guard(mutex_);
    if (holders_ == 0) {
      file_stamp(instance.source(), path);
      instance.command(std::format("ATTACH IF NOT EXISTS {} AS file (TYPE duckdb, READ_ONLY)", literal(path.string())));
    }
    ++holders_;
  }

  void unlock() {
    const std::lock_guard guard(mutex_);
    try {
      if (--holders_ == 0) instance.command("DETACH file");
    } catch (const sql::Error&) {
      return;  // The next query meets the same fault, and can report it.
    }
  }

  const std::filesystem::path path;
  Instance instance;

 private:
  std::mutex mutex_;
  unsigned holders_ = 0;
};

class DuckdbSnapshot : public Snapshot {
 public:
  DuckdbSnapshot(std::shared_ptr<AttachedFile> file, unsigned lanes)
      : file_(std::move(file)), hold_(*file_), lanes_(lanes) {}

  unsigned lanes() const override { return lanes_; }

  ScanTotals scan(const std::string& sql, const sql::ResultColumns& columns, const sql::PageSink& sink,
                  std::stop_token stop) override {
    return file_->instance.scan(sql, columns, sink, stop);
  }

 private:
  std::shared_ptr<AttachedFile> file_;
  std::lock_guard<AttachedFile> hold_;
  unsigned lanes_;
};

class DuckdbSource : public Source {
 public:
  DuckdbSource(const SourceSettings& settings, const sql::EngineSettings& limits)
      : options_(settings, {}), file_(std::make_shared<AttachedFile>(settings, limits)) {}

  std::string location() const override { return "DuckDB " + file_->path.string(); }

  std::vector<sql::TableName> list(std::stop_token stop) override {
    const std::lock_guard hold(*file_);
    std::vector<sql::TableName> names;
    for (const auto& row : file_->instance.rows(
             "SELECT table_schema, table_name FROM information_schema.tables WHERE table_catalog = 'file' ORDER BY ALL",
             stop)) {
      const std::string schema = row[0].ToString();
      names.push_back({options_.source(), schema == default_schema ? "" : schema, row[1].ToString()});
    }
    return names;
  }

  sql::Table describe(const sql::TableName& name, std::stop_token stop) override {
    const std::lock_guard hold(*file_);
    sql::Table table = define(name, stop);
    const auto size = file_->instance.rows(std::format("SELECT estimated_size FROM duckdb_tables() WHERE database_name "
                                                       "= 'file' AND schema_name = {} AND table_name = {}",
                                                       literal(schema_of(name)), literal(name.table)),
                                           stop);
    if (!size.empty()) {
      table.rows = size[0][0].GetValue<double>();
      add_statistics(table, stop);
    }
    return table;
  }

  std::unique_ptr<Snapshot> open(const std::vector<sql::TableVersion>& tables, unsigned lanes,
                                 std::stop_token stop) override {
    auto snapshot = std::make_unique<DuckdbSnapshot>(file_, std::clamp(lanes, 1U, options_.connections()));
    for (const auto& [name, version] : tables) {
      if (define(name, stop).version != version) throw sql::SchemaChanged(name.text());
    }
    return snapshot;
  }

 private:
  static std::string schema_of(const sql::TableName& name) {
    return name.schema.empty() ? default_schema : name.schema;
  }

  /// The table without its statistics.
  sql::Table define(const sql::TableName& name, const std::stop_token& stop) {
    sql::Table table{.name = name,
                     .dialect = "duckdb",
                     .from = "file." + identifier(schema_of(name)) + "." + identifier(name.table)};
    try {
      table.columns = file_->instance.columns("FROM " + table.from, stop);
    } catch (const sql::Error&) {
      if (!std::ranges::contains(list(stop), name)) throw sql::SchemaChanged(name.text());
      throw;
    }
    for (const auto& [position, type] : options_.overrides(name, names_of(table.columns))) {
      auto& column = table.columns[position];
      column.type = sql::type_text(type);
      column.value = checked("{0}", "TRY_CAST({0} AS " + column.type + ")", name, column);
    }
    table.version = version_of(table.columns);
    return table;
  }

  /// `stats` gives text such as `[Min: 1, Max: 9][Has Null: false, Has No Null: true][Approx Unique: 9]`.
  void add_statistics(sql::Table& table, const std::stop_token& stop) {
    const auto rows = file_->instance.rows("SELECT stats(COLUMNS(*)) FROM " + table.from + " LIMIT 1", stop);
    for (size_t i = 0; !rows.empty() && i < table.columns.size(); ++i) {
      const std::string text = rows[0][i].ToString();
      const auto field = [&](std::string_view label) -> std::string {
        const size_t at = text.rfind(label);
        if (at == std::string::npos) return {};
        return text.substr(at + label.size(), text.find_first_of(",]", at) - at - label.size());
      };
      table.columns[i].distinct = std::strtod(field("Approx Unique: ").c_str(), nullptr);
      set_range(table.columns[i], {field("Min: "), field("Max: ")});
    }
  }

  Options options_;
  std::shared_ptr<AttachedFile> file_;
};

}  // namespace

std::unique_ptr<Source> make_duckdb(const SourceSettings& settings, const sql::EngineSettings& limits) {
  return std::make_unique<DuckdbSource>(settings, limits);
}

}  // namespace aques::sources
