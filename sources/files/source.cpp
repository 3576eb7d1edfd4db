#include <algorithm>
#include <format>

#include "sources/common/pool.hpp"
#include "sources/common/version.hpp"
#include "sources/files/reading.hpp"
#include "sources/kinds.hpp"

namespace aques::sources {
namespace files {
namespace {

using Readings = std::vector<std::shared_ptr<const Reading>>;

/// Fixes which files each table has. A file cannot be kept from changing, so a scan that overlaps a change fails.
class FilesSnapshot : public Snapshot {
 public:
  FilesSnapshot(std::shared_ptr<Instance> instance, Readings readings, unsigned lanes)
      : instance_(std::move(instance)), readings_(std::move(readings)), lanes_(lanes) {}

  unsigned lanes() const override { return lanes_; }

  ScanTotals scan(const std::string& sql, const sql::ResultColumns& columns, const sql::PageSink& sink,
                  std::stop_token stop) override {
    std::string tables;
    for (const auto& reading : readings_) {
      tables += std::format("{} {} AS NOT MATERIALIZED ({})", tables.empty() ? "WITH" : ",", reading->table.from,
                            reading->query);
    }
    const ScanTotals totals = instance_->scan(std::format("{} FROM ({}\n)", tables, sql), columns, sink, stop);
    for (const auto& reading : readings_) {
      for (const auto& file : reading->files) {
        if (file_stamp(instance_->source(), file.path) == file.stamp) continue;
        throw source_error(instance_->source(), file.path.string() + " changed while it was being read",
                           "run the query again");
      }
    }
    return totals;
  }

 private:
  std::shared_ptr<Instance> instance_;
  Readings readings_;
  unsigned lanes_;
};

class FilesSource : public Source {
 public:
  FilesSource(const SourceSettings& settings, const sql::EngineSettings& limits)
      : options_(settings, file_options),
        layout_(settings.url, options_),
        instance_(std::make_shared<Instance>(settings.name, layout_.fence(), limits)) {
    check_values(options_);
  }

  std::string location() const override { return layout_.path().string(); }

  std::vector<sql::TableName> list(std::stop_token /*stop*/) override {
    std::vector<sql::TableName> names;
    for (auto& table : layout_.tables()) names.push_back({options_.source(), "", std::move(table)});
    return names;
  }

  sql::Table describe(const sql::TableName& name, std::stop_token stop) override { return current(name, stop)->table; }

  std::unique_ptr<Snapshot> open(const std::vector<sql::TableVersion>& tables, unsigned lanes,
                                 std::stop_token stop) override {
    Readings readings;
    for (const auto& [name, version] : tables) {
      auto reading = current(name, stop);
      if (reading->table.version != version) throw sql::SchemaChanged(name.text());
      if (!std::ranges::contains(readings, reading)) readings.push_back(std::move(reading));
    }
    return std::make_unique<FilesSnapshot>(instance_, std::move(readings),
                                           std::clamp(lanes, 1U, options_.connections()));
  }

 private:
  /// The table's reading, which is worked out again only when its files have changed.
  std::shared_ptr<const Reading> current(const sql::TableName& name, const std::stop_token& stop) {
    Files files = layout_.files(name.table);
    std::unique_lock lock(mutex_);
    if (files.empty()) {
      readings_.erase(name.table);
      throw sql::SchemaChanged(name.text());
    }
    // Those who want the same table take turns, so that only the first reads it.
    auto turns = readings_.try_emplace(name.table, 1).first->second;
    lock.unlock();
    auto kept = turns.take(stop);
    if (!kept.item || (*kept)->files != files) {
      kept.item = std::make_unique<Kept>(
          std::make_shared<Reading>(plan_reading(*instance_, name, std::move(files), options_, stop)));
    }
    return *kept;
  }

  using Kept = std::shared_ptr<const Reading>;

  Options options_;
  Layout layout_;
  std::shared_ptr<Instance> instance_;
  std::mutex mutex_;
  std::map<std::string, Pool<Kept>> readings_;
};

}  // namespace
}  // namespace files

std::unique_ptr<Source> make_files(const SourceSettings& settings, const sql::EngineSettings& limits) {
  return std::make_unique<files::FilesSource>(settings, limits);
}

}  // namespace aques::sources
