#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <optional>

#include "protocols/query_contents.hpp"
#include "router/conversation.hpp"
#include "shm/descriptor.hpp"
#include "sql/postgres_wire/data_rows.hpp"

namespace aques::wire {

/// Called now and then during a wait for the node. It throws to end the wait.
using Watch = std::function<void()>;

/// The next message of `conversation`. Throws Failure if that is a `sorry`.
Message await(const Conversation& conversation, const Watch& watch);

/// One query's rows, taken from the node as fast as the client takes them. Dropping it cancels the query.
class Result {
 public:
  /// Waits for the header.
  Result(Conversation conversation, const sql::Engine& engine, Watch watch);

  const protocols::Header& header() const { return header_; }
  /// Appends up to `most` rows, and returns how many: 0 only at the end.
  uint64_t write(std::string& out, uint64_t most, const sql::pg::RowShape& shape);
  /// Waits for the end, drops the rows that are left, and returns the node's count.
  uint64_t finish();
  /// The rows written so far.
  uint64_t position() const { return position_; }

  bool is_running() const { return !total_ && !failure_; }
  /// Moves the next page, if one comes soon, to a file in `folder`, so that the query can end and free its sources.
  void spool(const std::filesystem::path& folder);
  uint64_t spooled_bytes() const { return spool_end_; }

 private:
  bool add_page();
  /// Notes a message that follows the header. True if it is a page.
  bool note(const Message& message);

  Conversation conversation_;
  const sql::Engine& engine_;
  Watch watch_;
  protocols::Header header_;
  std::optional<sql::pg::DataRows> rows_;
  uint64_t position_ = 0;
  unsigned owed_credits_ = 0;
  std::optional<uint64_t> total_;
  std::exception_ptr failure_;  // It came while spooling, and follows the spooled rows.

  Descriptor spool_;
  std::deque<size_t> spooled_pages_;
  uint64_t spool_start_ = 0;
  uint64_t spool_end_ = 0;
};

}  // namespace aques::wire
