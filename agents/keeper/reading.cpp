#include "agents/keeper/reading.hpp"

#include <format>

#include "protocols/json.hpp"
#include "protocols/keep.hpp"
#include "sql/pages/compression.hpp"

namespace aques::agents::keeping {
namespace {

using namespace protocols;
using Status = Result::Status;

class Reading {
 public:
  Reading(const Result& result, const Fetch& order, const Worker& worker)
      : result_(result), order_(order), worker_(worker) {}

  void run() {
    if (order_.when_whole) result_.tell_writer(reader_left);  // Nobody will pace it.
    Status status = wait([&](const Status& now) { return now.has_header && !order_.when_whole; });
    const Header header = result_.header();
    if (!header.command.empty()) status = wait([](const Status&) { return false; });  // Its totals are its answer.
    check_start(status);
    worker_.post(reply, header);
    uint64_t sent = 0;
    while (sent < order_.max_rows) {
      const uint64_t row = order_.from_row + sent;
      result_.tell_writer(wanted, row);
      status = wait([&](const Status& now) { return now.rows > row; });
      check_start(status);
      if (status.rows == row) break;
      sql::Batches batches = result_.read(row, order_.max_rows - sent);
      sent += batches.rows;
      sql::send_as_pages(std::move(batches.bytes), [&](std::string page) { post(std::move(page)); });
    }
    if (header.command.empty()) status.totals.rows = sent;
    worker_.post(eos, status.totals);
  }

 private:
  /// Returns once `is_enough` holds or the result is whole, and reports progress meanwhile.
  Status wait(const std::function<bool(const Status&)>& is_enough) {
    for (;;) {
      const Status status = result_.wait(is_enough, worker_.stop_token());
      if (worker_.stop_token().stop_requested()) throw Failure("cancelled");
      if (status.is_whole || is_enough(status)) return status;
      const bool is_news = status.progress.bytes_read != reported_.bytes_read ||
                           status.progress.fragments != reported_.fragments ||
                           status.progress.fragments_done != reported_.fragments_done;
      reported_ = status.progress;
      if (is_news && !order_.when_whole) worker_.post(progress, reported_);
    }
  }

  void check_start(const Status& status) const {
    if (!status.is_whole || order_.from_row <= status.rows) return;
    throw Failure(std::format("cannot go on after row {}: the result has {} rows", order_.from_row, status.rows));
  }

  void post(std::string page) const {
    if (order_.compressed) page = sql::compress_page(page);
    if (!worker_.take_credit()) throw Failure("cancelled");
    worker_.post(tell, take(std::move(page), order_.compressed ? compressed_page_language : page_language));
  }

  const Result& result_;
  const Fetch& order_;
  const Worker& worker_;
  Progress reported_;
};

}  // namespace

void post_rows(const Result& result, const Fetch& order, const Worker& worker) { Reading(result, order, worker).run(); }

}  // namespace aques::agents::keeping
