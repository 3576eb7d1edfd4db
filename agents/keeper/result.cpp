// A result's file is: its label, as a line of JSON; its batches of rows; its ending, as JSON; and the ending's length,
// as a u64. It is called ID.partial until the ending is on the disk, and then ID.result.
#include "agents/keeper/result.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstring>
#include <format>
#include <fstream>

#include "agents/keeper/limits.hpp"
#include "protocols/json.hpp"
#include "protocols/keep.hpp"
#include "sql/pages/slice.hpp"

namespace aques::agents::keeping {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result::Mark, row, byte)

namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using namespace protocols;

constexpr unsigned file_version = 1;
constexpr std::string_view unfinished_extension = ".partial", ended_extension = ".result";
constexpr const char* ask_again = "run the query again";

}  // namespace

int64_t now_ms() {
  using namespace std::chrono;
  return duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count();
}

Result::Result(const fs::path& folder, const std::string& id, Label label, Quota& quota, Worker writer)
    : id_(id),
      label_(std::move(label)),
      quota_(quota),
      path_(folder / (id + std::string(unfinished_extension))),
      writer_(std::move(writer)) {
  const json fields{{"version", file_version},    {"owner_kind", label_.owner.kind},
                    {"owner", label_.owner.name}, {"grants", label_.grants},
                    {"sql", label_.sql},          {"started_ms", label_.started_ms}};
  const std::string line = fields.dump() + '\n';
  label_bytes_ = line.size();
  output_.emplace(ResultFile::create(path_));
  try {
    charge(label_bytes_);
    output_->append(line);
  } catch (const Failure& failure) {
    remove(failure);
    throw;
  }
}

Result::Result(fs::path file, Quota& quota) : id_(file.stem()), quota_(quota), path_(std::move(file)) {
  std::string line;
  std::ifstream input(path_);
  std::getline(input, line);
  const auto fields = json::parse(line);
  if (fields.at("version") != file_version) throw Failure("it was written by another version of AQuES");
  label_ = {
      {fields.at("owner_kind"), fields.at("owner")}, fields.at("grants"), fields.at("sql"), fields.at("started_ms")};
  label_bytes_ = line.size() + 1;

  using std::chrono::file_clock, std::chrono::milliseconds;
  const auto written = fs::last_write_time(path_);
  ended_ms_ = now_ms() - std::chrono::duration_cast<milliseconds>(file_clock::now() - written).count();
  if (path_.extension() == ended_extension) {
    load_ending();
  } else {
    drop_rows(Failure("the keeper's node stopped before the query ended", ask_again));
    fs::resize_file(path_, label_bytes_);
    fs::last_write_time(path_, written);
  }
  set_charge(fs::file_size(path_));
}

bool Result::is_result_file(const fs::path& file) {
  return file.extension() == unfinished_extension || file.extension() == ended_extension;
}

void Result::load_ending() {
  try {
    const auto file = ResultFile::open(path_);
    const uint64_t after_label = fs::file_size(path_) - label_bytes_;
    uint64_t length = 0;
    if (after_label < sizeof length) throw Failure("it has no ending");
    const uint64_t before_length = after_label - sizeof length;
    std::memcpy(&length, file.read(label_bytes_ + before_length, sizeof length).data(), sizeof length);
    if (length > before_length) throw Failure("it has no ending");
    row_bytes_ = before_length - length;

    const auto fields = json::parse(file.read(label_bytes_ + row_bytes_, length));
    if (fields.at("row_bytes") != row_bytes_) throw Failure("its size has changed");
    fields.at("ended_ms").get_to(ended_ms_);
    if (fields.contains("failure")) return drop_rows(Failure::parse(fields.at("failure").get<std::string>()));
    if (fields.at("contents_version") != contents_version) {
      return drop_rows(Failure("the result was kept by another version of AQuES", ask_again));
    }
    fields.at("header").get_to(header_);
    fields.at("marks").get_to(marks_);
    status_ = {.has_header = true, .is_whole = true, .progress = fields.at("progress"), .totals = fields.at("totals")};
    fields.at("rows").get_to(status_.rows);
  } catch (const std::exception& damage) {
    spdlog::warn("{} is damaged: {}", path_.string(), damage.what());
    drop_rows(Failure("the result's file is damaged", ask_again));
  }
}

std::string Result::ending(int64_t ended_ms) const {
  json fields{{"ended_ms", ended_ms}, {"row_bytes", row_bytes_}};
  if (failure_) {
    fields["failure"] = failure_->dump();
  } else {
    fields.update({{"contents_version", contents_version},
                   {"header", header_},
                   {"marks", marks_},
                   {"rows", status_.rows},
                   {"totals", status_.totals},
                   {"progress", status_.progress}});
  }
  std::string text = fields.dump();
  const uint64_t length = text.size();
  return text.append(reinterpret_cast<const char*>(&length), sizeof length);
}

void Result::begin(Header header) {
  const std::scoped_lock lock(mutex_);
  if (status_.has_header) return;
  header_ = std::move(header);
  status_.has_header = true;
  changed_.notify_all();
}

void Result::report(const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  status_.progress = progress;
}

void Result::append(std::string_view page) {
  write_or_fail([&] {
    Lock lock = lock_unless_failed();
    if (!status_.has_header) throw Failure("rows came before their header");
    charge(page.size());
    lock.unlock();
    const sql::Batches batches = joiner_.add(page);
    if (batches.bytes.empty()) return;
    output_->append(batches.bytes);

    lock = lock_unless_failed();
    if (marks_.empty() || row_bytes_ - marks_.back().byte >= min_run_bytes)
      marks_.push_back({status_.rows, row_bytes_});
    status_.rows += batches.rows;
    row_bytes_ += batches.bytes.size();
    changed_.notify_all();
  });
}

void Result::seal(const Totals& totals) {
  write_or_fail([&] {
    const int64_t ended_ms = now_ms();
    Lock lock = lock_unless_failed();
    // A statement such as INSERT counts the rows that it changed, and sends none.
    const uint64_t expected_rows = header_.command.empty() ? totals.rows : 0;
    if (!status_.has_header || status_.rows != expected_rows || joiner_.has_unread()) {
      throw Failure(std::format("the keeper was sent {} of the result's {} rows", status_.rows, expected_rows));
    }
    status_.progress.fragments_done = status_.progress.fragments;
    status_.totals = totals;
    is_sealing_ = true;
    const std::string text = ending(ended_ms);
    charge(text.size());
    const auto folder = ResultFile::open(path_.parent_path());
    lock.unlock();
    output_->append(text);
    output_->sync();

    lock = lock_unless_failed();
    rename_as_ended();
    lock.unlock();
    folder.sync();

    lock = lock_unless_failed();
    status_.is_whole = true;
    ended_ms_ = ended_ms;
    writer_.reset();
    output_.reset();
    changed_.notify_all();
  });
}

void Result::fail(const Failure& failure) noexcept {
  const std::scoped_lock lock(mutex_);
  record_failure(failure);
}

bool Result::stop(const Failure& why) {
  const std::scoped_lock lock(mutex_);
  if (!writer_) return false;
  if (is_sealing_) return true;
  writer_->post(unwanted);
  record_failure(why);
  return true;
}

void Result::record_failure(const Failure& failure) noexcept {
  try {
    const std::optional<ResultFile> output = std::move(output_);
    output_.reset();
    joiner_ = {};
    if (ended_ms_ != 0) return;
    ended_ms_ = now_ms();
    drop_rows(failure);
    const std::string text = ending(ended_ms_);
    output->truncate(label_bytes_);
    set_charge(label_bytes_ + text.size());
    output->append(text);
    rename_as_ended();
  } catch (const std::exception& second) {  // The file stays unfinished, and says so after a restart.
    spdlog::warn("result {}: {}", id_, second.what());
  }
}

void Result::write_or_fail(const std::function<void()>& write) {
  try {
    write();
  } catch (const std::exception&) {
    fail(Failure::current());
    throw;
  }
}

void Result::drop_rows(const Failure& failure) {
  failure_ = failure;
  header_ = {};
  status_ = {};
  marks_ = {};
  row_bytes_ = 0;
  writer_.reset();
  changed_.notify_all();
}

void Result::rename_as_ended() {
  const fs::path ended = fs::path(path_).replace_extension(ended_extension);
  std::error_code problem;
  fs::rename(path_, ended, problem);
  if (problem) throw Failure("the keeper cannot store the result: " + problem.message());
  path_ = ended;
}

void Result::charge(uint64_t bytes) {
  set_charge(charged_bytes_ + bytes);
  if (quota_.used_bytes <= quota_.limit_bytes) return;
  throw Failure(std::format("kept results have filled the keeper's quota of {} MB", quota_.limit_bytes >> 20),
                "remove some with `aques result cancel`, or raise result_quota_mb in the keeper's aques.json");
}

void Result::set_charge(uint64_t bytes) { quota_.used_bytes += bytes - std::exchange(charged_bytes_, bytes); }

KeptResult Result::describe(int64_t lifetime_ms) const {
  using enum KeptResult::State;
  const std::scoped_lock lock(mutex_);
  KeptResult::State state = status_.is_whole ? finished : running;
  if (failure_) state = failure_->details().contains("cancelled") ? cancelled : failed;
  return {.id = id_,
          .sql = label_.sql,
          .state = state,
          .rows = status_.rows,
          .bytes = row_bytes_,
          .progress = status_.progress,
          .header = header_,
          .totals = status_.totals,
          .started_ms = label_.started_ms,
          .ended_ms = ended_ms_,
          .expires_ms = std::max(label_.started_ms, ended_ms_) + lifetime_ms,
          .failure = failure_ ? json::parse(failure_->dump()) : json()};
}

int64_t Result::last_change_ms() const {
  const std::scoped_lock lock(mutex_);
  return std::max(label_.started_ms, ended_ms_);
}

void Result::tell_writer(Performative performative, const Content& content) const {
  const std::scoped_lock lock(mutex_);
  if (writer_) writer_->post(performative, content);
}

void Result::remove(const Failure& why) {
  const std::scoped_lock lock(mutex_);
  std::error_code problem;
  fs::remove(path_, problem);
  if (problem) spdlog::warn("cannot remove {}: {}", path_.string(), problem.message());
  if (writer_) writer_->post(unwanted);
  ended_ms_ = now_ms();
  drop_rows(why);
  set_charge(0);
}

Result::Lock Result::lock_unless_failed() const {
  Lock lock(mutex_);
  if (failure_) throw Failure(*failure_);
  return lock;
}

Result::Status Result::wait(const std::function<bool(const Status&)>& is_enough, const std::stop_token& stop) const {
  Lock lock(mutex_);
  changed_.wait_for(lock, stop, progress_interval, [&] { return ended_ms_ != 0 || is_enough(status_); });
  if (failure_) throw Failure(*failure_);
  return status_;
}

Header Result::header() const {
  const Lock lock = lock_unless_failed();
  return header_;
}

std::vector<Result::Mark>::const_iterator Result::run_of(uint64_t row) const {
  return std::ranges::upper_bound(marks_, row, {}, &Mark::row) - 1;
}

sql::Batches Result::read(uint64_t row, uint64_t count) const {
  Lock lock = lock_unless_failed();
  const auto run = run_of(row);
  const Mark from = *run;
  const Mark to = run + 1 == marks_.end() ? Mark{status_.rows, row_bytes_} : run[1];
  const auto file = ResultFile::open(path_);
  const sql::ResultColumns columns = header_.columns;
  lock.unlock();

  sql::Batches batches{.rows = to.row - from.row};
  std::optional<Failure> problem;
  try {
    batches.bytes = file.read(label_bytes_ + from.byte, to.byte - from.byte);
  } catch (const Failure& failure) {
    problem = failure;
  }
  // A result that has failed meanwhile has other bytes there, or none.
  lock_unless_failed().unlock();
  if (problem) throw Failure(*problem);
  batches = sql::slice(std::move(batches), columns, row - from.row, count);
  if (batches.rows == 0) throw Failure("the result's file is damaged", ask_again);
  return batches;
}

uint64_t Result::bytes_from(uint64_t row) const {
  const std::scoped_lock lock(mutex_);
  return row >= status_.rows ? 0 : row_bytes_ - run_of(row)->byte;
}

}  // namespace aques::agents::keeping
