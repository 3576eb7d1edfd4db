#include "agents/dap/dap.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <random>

#include "agents/dap/writer.hpp"
#include "protocols/catalog.hpp"
#include "sql/error.hpp"

namespace aques::agents {
namespace {

using namespace protocols;

constexpr unsigned max_lanes = 4;

/// A source's statistics may hold infinities, which JSON cannot.
void make_finite(sql::Table& table) {
  for (auto& column : table.columns) {
    if (!std::isfinite(column.high - column.low)) column.low = column.high = 0;
  }
}

class Dap {
 public:
  struct Held {
    std::unique_ptr<sources::Snapshot> snapshot;
    std::vector<sql::TableVersion> tables;
    Principal owner;
  };
  using Hold = std::shared_ptr<Held>;

  explicit Dap(std::shared_ptr<sources::Source> source) : source_(std::move(source)) {}

  void list_tables(Dialog& dialog, const Message& /*message*/) const {
    require(dialog, registry_agent);
    work(dialog, [this](Worker& worker) { worker.post(tell, source_->list(worker.stop_token())); });
  }

  void describe_table(Dialog& dialog, const Message& message) const {
    require(dialog, registry_agent);
    work(dialog, [this, name = message.content<sql::TableName>()](Worker& worker) {
      sql::Table table = source_->describe(name, worker.stop_token());
      make_finite(table);
      worker.post(tell, table);
    });
  }

  void open_snapshot(Dialog& dialog, const Message& message, Hold& hold) const {
    require(dialog, task_manager_agent);
    const auto order = message.content<Reserve>();
    hold = std::make_shared<Held>(nullptr, order.tables, dialog.principal());
    work(dialog, [this, hold, lanes = std::clamp(order.lanes, 1U, max_lanes)](Worker& worker) {
      hold->snapshot = source_->open(hold->tables, lanes, worker.stop_token());
      worker.post(ready);
    });
  }

  void hand_out(Dialog& dialog, const Message& /*message*/, Hold& hold) {
    std::erase_if(snapshots_, [](const auto& entry) { return entry.second.expired(); });
    const std::string name = std::format("{:016x}", names_());
    snapshots_[name] = hold;
    dialog.send(ready, Reserved{name, hold->snapshot->lanes()});
  }

  void scan(Dialog& dialog, const Message& message, Job& job) const {
    require(dialog, task_manager_agent);
    auto order = message.content<Scan>();
    const unsigned credits = order.credits;
    Hold hold = find(dialog, order);
    job = work(dialog, [hold = std::move(hold), order = std::move(order)](Worker& worker) {
      const auto send = [&](std::string page) {
        if (!worker.take_credit()) throw sql::Error("cancelled");
        worker.post(tell, take(std::move(page), page_language));
      };
      const auto totals = hold->snapshot->scan(order.sql, order.columns, send, worker.stop_token());
      worker.post(eos, Totals{totals.rows, totals.bytes});
    });
    job.grant(credits);
  }

  static void grant(Dialog& /*dialog*/, const Message& message, Job& job) { job.grant(credits_in(message)); }

  static void pass_on(Dialog& dialog, const Message& message) { dialog.send(message.performative(), message); }

 private:
  /// Others' words reach the source only through the agent that has checked them.
  static void require(const Dialog& dialog, std::string_view agent) {
    if (dialog.principal().kind == Principal::Kind::administrator || dialog.initiator() == agent) return;
    throw Failure(std::format("{} may not ask this of {}", to_string(dialog.principal()), dialog.agent()),
                  "send SQL to the facilitator");
  }

  Hold find(const Dialog& dialog, const Scan& order) const {
    const auto found = snapshots_.find(order.snapshot);
    Hold hold = found == snapshots_.end() ? nullptr : found->second.lock();
    if (!hold || hold->owner != dialog.principal()) throw snapshot_closed();
    for (const auto& table : order.tables) {
      const auto is_it = [&](const sql::TableVersion& held) {
        return held.name == table.name && held.version == table.version;
      };
      if (std::ranges::none_of(hold->tables, is_it))
        throw Failure(sql::SchemaChanged(table.name.text()).what(), "run the query again", {{"stale", true}});
    }
    return hold;
  }

  std::shared_ptr<sources::Source> source_;
  /// A snapshot belongs to the dialog that opened it, and is lent by name to the scans of the same principal.
  std::map<std::string, std::weak_ptr<Held>> snapshots_;
  std::mt19937_64 names_{std::random_device()()};
};

/// The dap of the node's own tables, which also changes them.
class StoreDap : public Dap, public Writer {
 public:
  StoreDap(const std::shared_ptr<sources::Store>& store, std::filesystem::path spill_folder)
      : Dap(store), Writer(store, std::move(spill_folder)) {}
};

}  // namespace

std::vector<Protocol> dap_tables() {
  return {describe_answering<StoreDap>, snapshot_answering<StoreDap>, scan_answering<StoreDap>,
          write_answering<StoreDap>};
}

PlugIn make_dap(std::shared_ptr<sources::Source> source) {
  return {std::make_shared<Dap>(std::move(source)),
          serves(describe_answering<Dap>, snapshot_answering<Dap>, scan_answering<Dap>)};
}

PlugIn make_store_dap(const std::shared_ptr<sources::Store>& store, const std::filesystem::path& spill_folder) {
  return {std::make_shared<StoreDap>(store, spill_folder), dap_tables()};
}

}  // namespace aques::agents
