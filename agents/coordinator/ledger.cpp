#include "agents/coordinator/ledger.hpp"

#include <spdlog/spdlog.h>

#include "sql/output/printable.hpp"

namespace aques::agents {
namespace {

constexpr size_t shown_sql_bytes = 200;

std::string start_of(std::string_view sql) {
  if (sql.size() <= shown_sql_bytes) return std::string(sql);
  size_t length = shown_sql_bytes;
  while (length > 0 && (sql[length] & 0xc0) == 0x80) --length;  // Not within a character.
  return std::string(sql.substr(0, length)) + "...";
}

double seconds_since(Clock::time_point then) { return std::chrono::duration<double>(Clock::now() - then).count(); }

}  // namespace

Ledger::Line Ledger::open(const Principal& asker, std::string_view sql) {
  const auto entry = running_.insert(running_.end(), {++opened_, asker, start_of(sql), Clock::now()});
  return {&*entry, [this, entry](Entry*) { close(entry); }};
}

void Ledger::close(std::list<Entry>::iterator entry) {
  const double seconds = seconds_since(entry->started);
  ++(entry->failure.empty() ? counts_.answered : counts_.failed);
  counts_.rows += entry->totals.rows;
  counts_.source_bytes += entry->totals.source_bytes;
  counts_.seconds += seconds;
  if (spdlog::should_log(spdlog::level::info)) {
    const std::string outcome = entry->failure.empty() ? std::to_string(entry->totals.rows) + " rows"
                                                       : "failed (" + start_of(entry->failure) + ")";
    spdlog::info("query {} by {}: {} in {:.3f} s: {}", entry->number, to_string(entry->asker), sql::printable(outcome),
                 seconds, sql::printable(entry->sql));
  }
  running_.erase(entry);
}

protocols::Activity Ledger::activity_for(const Principal& asker) const {
  const bool sees_all = asker.kind == Principal::Kind::administrator;
  protocols::Activity activity = sees_all ? counts_ : protocols::Activity();
  for (const Entry& entry : running_) {
    if (sees_all || entry.asker == asker)
      activity.running.push_back(
          {entry.number, to_string(entry.asker), sql::printable(entry.sql), seconds_since(entry.started)});
  }
  return activity;
}

}  // namespace aques::agents
