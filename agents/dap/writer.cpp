#include "agents/dap/writer.hpp"

#include "protocols/catalog.hpp"

namespace aques::agents {

using namespace protocols;

namespace {

constexpr size_t buffer_bytes = size_t{16} << 20;

}  // namespace

void Writer::begin_write(Dialog& dialog, const Message& message, Change& change) const {
  if (dialog.principal().kind != Principal::Kind::administrator)
    throw Failure("only the administrator changes a node's tables");
  auto planned = message.content<Planned>();
  change.write = std::move(planned.write);
  change.rows = std::make_unique<sql::Input>(buffer_bytes);
  if (!change.write.takes_rows) return commit(dialog, message, change);
  change.rows->spill_to(spill_folder_);
  planned.request.rows = "pages";
  dialog.ask(task_manager_agent, execute_protocol, stream_all, planned);
}

void Writer::ask_for_rows(Dialog& dialog, const Message& /*message*/) {
  dialog.send(dialog.child(), credit, default_credits);
}

void Writer::collect(Dialog& dialog, const Message& message, Change& change) {
  change.rows->add(change.joiner.add(message.bytes()));
  dialog.send(dialog.child(), credit);
}

void Writer::commit(Dialog& dialog, const Message& message, Change& change) const {
  if (change.write.takes_rows) change.totals = message.content<Totals>();
  change.rows->finish();
  work(dialog, [this, &change](Worker& worker) {
    worker.post(tell, store_->write(change.write, *change.rows, worker.stop_token()));
  });
  dialog.go(store_states::committing);
}

void Writer::tell_registry(Dialog& dialog, const Message& message, Change& change) {
  change.totals.rows = message.content<uint64_t>();
  dialog.ask(registry_agent, configure_protocol, untell, change.write.command != "INSERT");
}

void Writer::confirm(Dialog& dialog, const Message& /*message*/, Change& change) {
  dialog.send(reply, Header{.command = change.write.command});
  dialog.send(eos, change.totals);
}

}  // namespace aques::agents
