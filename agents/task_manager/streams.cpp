// A fragment goes to its source's dap as a scan, or to a peer's facilitator as a query. Both answer with pages.
#include <algorithm>

#include "agents/task_manager/actions.hpp"
#include "protocols/failures.hpp"
#include "protocols/source.hpp"

namespace aques::agents {
namespace {

using namespace protocols;

/// A link has a longer round trip than a dap, so more pages are let be on their way.
constexpr unsigned peer_credits = 8;

const sql::Fragment& fragment_of(const TaskManager::Stream& stream) {
  return stream.query->run.plan.fragments[stream.number];
}

Task& task_of(const TaskManager::Stream& stream) { return stream.query->run.tasks[stream.number]; }

std::string site_of(const sql::Fragment& fragment) {
  return fragment.node.empty() ? "source \"" + fragment.tables[0].name.source + "\"" : "peer \"" + fragment.node + "\"";
}

}  // namespace

void TaskManager::write_sql(Dialog& dialog, const Message& message, Stream& stream) {
  auto keys = stream.query->run.keys_for(stream.number);
  if (keys.empty()) {
    stream.sql = sql::restrict_fragment(fragment_of(stream), {}, stream.part);
    return send_fragment(dialog, message, stream);
  }
  work(dialog, [&stream, fragment = fragment_of(stream), keys = std::move(keys)](Worker& worker) {
    stream.sql = sql::restrict_fragment(fragment, keys, stream.part);
    worker.post(ready);
  });
}

void TaskManager::send_fragment(Dialog& dialog, const Message& /*message*/, Stream& stream) {
  const Run& run = stream.query->run;
  const sql::Fragment& fragment = fragment_of(stream);
  task_of(stream).keys = stream.sql.keys;
  const std::string& snapshot = run.reservation_of(stream.number).snapshot;
  const Evaluate& request = stream.query->request;

  std::string text = std::move(stream.sql.sql);
  if (fragment.node.empty()) {
    stream.site = dialog.ask(dap_agent(fragment.tables[0].name.source), scan_protocol, stream_all,
                             Scan{snapshot, std::move(text), fragment.columns, fragment.tables, default_credits});
  } else {
    stream.site = dialog.ask(std::string(facilitator_name) + "@" + fragment.node, query_protocol, evaluate,
                             Evaluate{.sql = std::move(text),
                                      .credits = peer_credits,
                                      .pushdown = request.pushdown,
                                      .fewest_bytes = request.fewest_bytes,
                                      .snapshot = snapshot,
                                      .hops = request.hops + 1});
  }
  dialog.go(execute_states::receiving);
}

void TaskManager::check_header(Dialog& /*dialog*/, const Message& message, Stream& stream) {
  const auto type = &sql::ResultColumn::type;
  if (!std::ranges::equal(message.content<Header>().columns, fragment_of(stream).columns, {}, type, type)) {
    throw Failure(site_of(fragment_of(stream)) + " answered with other types than were asked for");
  }
}

void TaskManager::take_page(Dialog& dialog, const Message& message, Stream& stream) {
  if (stream.credits_owed >= peer_credits) throw Failure(site_of(fragment_of(stream)) + " sent rows without credit");
  stream.bytes_seen += message.bytes().size();
  task_of(stream).bytes += message.bytes().size();
  sql::Batches batches = stream.joiner.add(message.bytes());
  stream.rows_seen += batches.rows;
  if (stream.rows->add(std::move(batches))) {
    dialog.send(stream.site, credit);
  } else if (stream.credits_owed++ == 0) {
    dialog.send(full, stream.number);
  }
}

void TaskManager::repay_credit(Dialog& dialog, const Message& /*message*/, Stream& stream) {
  if (stream.credits_owed > 0) dialog.send(stream.site, credit, std::exchange(stream.credits_owed, 0));
}

void TaskManager::check_total(Dialog& dialog, const Message& message, Stream& stream) {
  const auto totals = message.content<Totals>();
  if (totals.rows != stream.rows_seen || stream.joiner.has_unread()) {
    throw Failure(site_of(fragment_of(stream)) + " sent " + std::to_string(stream.rows_seen) + " of its " +
                  std::to_string(totals.rows) + " rows");
  }
  // What has moved is a peer's pages, or the source's own form of the rows.
  if (fragment_of(stream).node.empty()) task_of(stream).bytes += totals.source_bytes - stream.bytes_seen;
  dialog.send(eos, stream.number);
}

void TaskManager::blame_site(Dialog& dialog, const Message& message, Stream& stream) {
  const sql::SourceUse& site = stream.query->run.reservation_of(stream.number).use;
  dialog.fail(blame(site, message.failure(), fragment_of(stream).tables[0].name.source));
}

}  // namespace aques::agents
