#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "agents/keeper/result_file.hpp"
#include "dialog/worker.hpp"
#include "protocols/keep_contents.hpp"
#include "sql/pages/page.hpp"

namespace aques::agents::keeping {

/// The time of day, in milliseconds since 1970. Unlike a dialog's clock, it means the same after a restart.
int64_t now_ms();

/// The disk space that all results share.
struct Quota {
  std::atomic<uint64_t> limit_bytes = 0;
  std::atomic<uint64_t> used_bytes = 0;
};

/// One result and its file. One writer adds to it while any threads read it.
class Result {
 public:
  /// What is known from the start.
  struct Label {
    Principal owner;
    std::vector<std::string> grants;  ///< If the owner is a user: the sources that the query could read.
    std::string sql;
    int64_t started_ms = 0;
  };
  /// Where a run of whole batches starts, among the rows and their bytes.
  struct Mark {
    uint64_t row = 0;
    uint64_t byte = 0;
  };
  /// What readers wait for.
  struct Status {
    bool has_header = false;
    bool is_whole = false;
    uint64_t rows = 0;
    protocols::Progress progress;
    protocols::Totals totals;
  };

  /// Starts a result in `folder`. `writer` is the dialog that fills it.
  Result(const std::filesystem::path& folder, const std::string& id, Label label, Quota& quota, Worker writer);
  /// Takes up the file that an earlier run of the node left. Throws if it does not say whose it is.
  Result(std::filesystem::path file, Quota& quota);
  Result(const Result&) = delete;
  Result& operator=(const Result&) = delete;
  ~Result() = default;

  /// Whether the file is named as a result's is.
  static bool is_result_file(const std::filesystem::path& file);

  // For the writer. What throws has failed the result.
  void begin(protocols::Header header);
  void report(const protocols::Progress& progress);
  void append(std::string_view page);
  /// Makes the result whole, and returns once it would survive a loss of power.
  void seal(const protocols::Totals& totals);
  /// Drops the rows and keeps the reason, unless the result has ended.
  void fail(const Failure& failure) noexcept;

  // For anyone.
  const std::string& id() const { return id_; }
  const Label& label() const { return label_; }
  protocols::KeptResult describe(int64_t lifetime_ms) const;
  /// When it ended, or else when it started.
  int64_t last_change_ms() const;
  /// Posts to the writer's dialog, unless the result has ended.
  void tell_writer(Performative performative, const Content& content = {}) const;
  /// On the writer's thread: fails the result and stops its query, unless all its rows are here. False if it had ended.
  bool stop(const Failure& why);
  /// Deletes the file. The writer and any readers get `why`.
  void remove(const Failure& why);

  // For readers. Each throws the result's failure, if it has one.
  /// Waits until `is_enough` holds, the result is whole, or it is time to report progress.
  Status wait(const std::function<bool(const Status&)>& is_enough, const std::stop_token& stop) const;
  protocols::Header header() const;
  /// Some rows from `row` on, which must be stored: at least one, and at most `count`.
  sql::Batches read(uint64_t row, uint64_t count) const;
  /// About how many bytes are stored from `row` on.
  uint64_t bytes_from(uint64_t row) const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  void load_ending();
  std::string ending(int64_t ended_ms) const;
  void rename_as_ended();
  void charge(uint64_t bytes);
  void set_charge(uint64_t bytes);
  void write_or_fail(const std::function<void()>& write);
  void record_failure(const Failure& failure) noexcept;
  void drop_rows(const Failure& failure);
  Lock lock_unless_failed() const;
  std::vector<Mark>::const_iterator run_of(uint64_t row) const;

  std::string id_;
  Label label_;
  Quota& quota_;
  uint64_t label_bytes_ = 0;
  std::optional<ResultFile> output_;  // These two are the writer's alone.
  sql::BatchJoiner joiner_;

  mutable std::mutex mutex_;
  mutable std::condition_variable_any changed_;
  std::filesystem::path path_;
  std::optional<Worker> writer_;
  protocols::Header header_;
  Status status_;
  std::vector<Mark> marks_;
  uint64_t row_bytes_ = 0;
  uint64_t charged_bytes_ = 0;
  bool is_sealing_ = false;
  int64_t ended_ms_ = 0;
  std::optional<Failure> failure_;
};

}  // namespace aques::agents::keeping
