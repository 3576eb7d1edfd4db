#include "dialog/manager.hpp"

#include <algorithm>
#include <format>

#include "kqml/expression.hpp"
#include "kqml/text.hpp"

namespace aques {
namespace {

using Initiator = DialogRecord::Initiator;

bool is_failure(Performative performative) { return performative == sorry || performative == error; }

// Conversations of an agent that returns under the same name must not pass for those of its earlier life.
std::uint64_t first_serial(std::string_view name, Clock::time_point now) {
  return ((hash_word(name) ^ static_cast<std::uint64_t>(now.time_since_epoch().count())) * 0x9e3779b97f4a7c15) >> 22;
}

bool concerns(const Departure& departure, const Partner& partner) {
  const std::string_view gone = departure.address;
  const std::string_view address = partner.address;
  if (address.empty()) return false;
  if (gone.empty()) return true;
  if (departure.id != AgentId::none && partner.agent != AgentId::none) return departure.id == partner.agent;
  if (gone == "@") return address.contains('@');
  if (gone.starts_with('@')) return same_word(address.substr(std::min(address.find('@'), address.size())), gone);
  return same_word(address, gone);
}

}  // namespace

DialogManager::DialogManager(std::string name, Host& host, std::shared_ptr<Mailbox> mailbox)
    : name_(std::move(name)),
      host_(host),
      mailbox_(std::move(mailbox)),
      dialogs_(0),
      children_(first_serial(name_, host.now())) {}

void DialogManager::serve(std::shared_ptr<void> object, const std::type_info& type, std::span<const Protocol> protocols,
                          Exports exports) {
  services_.push_back({std::move(object), &type, {protocols.begin(), protocols.end()}, exports});
  for (const Protocol& protocol : protocols) {
    if (find_row(protocol.rows, start, on_begin) != nullptr) begin(protocol, {nullptr, nullptr}, {}, nullptr);
  }
  settle();
}

DialogId DialogManager::issue(const Protocol& protocol, DialogData data, Principal principal,
                              std::shared_ptr<Listener> listener) {
  try {
    DialogRecord& dialog = begin(protocol, std::move(data), std::move(principal), nullptr);
    dialog.initiator = Initiator::thread;
    dialog.listener = std::move(listener);
    return dialog.id;
  } catch (...) {
    listener->hear(Message({.performative = sorry, .sender = name_}, Failure::current()));
    listener->close();
    return DialogId::none;
  }
}

void DialogManager::answer(const Message& message) {
  const Flags flags = message.envelope().flags;
  if (flags.opens) {
    open_dialog(message);
  } else if (flags.answers) {
    hear_child(message);
  } else if (flags.notice) {
    hear_notice(message);
  } else {
    continue_dialog(message);
  }
  host_.acted();
}

void DialogManager::answer(DialogId id, Origin origin, const Message& message) {
  DialogRecord* dialog = dialogs_.find(id);
  if (dialog != nullptr && !dialog->ended) advance(*dialog, origin, message);
  host_.acted();
}

void DialogManager::detach(DialogId id) {
  if (DialogRecord* dialog = dialogs_.find(id)) close_initiator(*dialog);
}

bool DialogManager::settle() {
  const std::size_t count = local_.size();
  for (std::size_t i = 0; i < count; ++i) {
    const Local local = std::move(local_.front());
    local_.pop_front();
    local.dialog == DialogId::none ? answer(local.message) : answer(local.dialog, Origin::self, local.message);
  }
  return count > 0;
}

void DialogManager::open_dialog(const Message& message) {
  const Envelope& envelope = message.envelope();
  if (stopping_) return refuse(message, sorry, Failure::gone(std::format("agent \"{}\" is stopping", name_)));
  if (dialogs_.full()) return refuse(message, sorry, Failure(std::format("agent \"{}\" has too many dialogs", name_)));

  const std::string_view wanted = message.protocol();
  for (const Service& service : services_) {
    if (envelope.flags.outside && !service.exports.admit(envelope.principal_kind)) continue;
    for (const Protocol& protocol : service.protocols) {
      if (!wanted.empty() && !same_bytes(protocol.name, wanted) && !same_word(protocol.name, wanted) &&
          protocol.name != any_protocol)
        continue;
      const Transition* row = find_row(protocol.rows, start, message.performative());
      if (row == nullptr) continue;

      DialogRecord& dialog = dialogs_.open();
      dialog.protocol = protocol;
      dialog.agent = service.object.get();
      dialog.principal.kind = envelope.principal_kind;
      dialog.principal.mark = envelope.principal_mark;
      assign_name(dialog.principal.name, envelope.name(Envelope::principal));
      dialog.initiator = envelope.flags.last ? Initiator::none : Initiator::agent;
      assign_name(dialog.partner.address, message.sender());
      dialog.partner.agent = envelope.sender_id;
      dialog.partner.outside = envelope.flags.outside;
      dialog.conversation = envelope.conversation;
      dialog.fewest_bytes = envelope.flags.fewest_bytes;
      return take_row(dialog, *row, message, Child::none);
    }
  }
  if (is_failure(message.performative())) return;
  const std::string under = wanted.empty() ? "" : std::format(" under the protocol \"{}\"", wanted);
  refuse(message, error,
         Failure(std::format("agent \"{}\" does not expect {}{}", name_, message.performative().name(), under)));
}

void DialogManager::refuse(const Message& opening, Performative performative, const Failure& failure) {
  if (!awaits_answer(opening)) return host_.report(opening.protocol(), failure);
  Heading heading = bounce_heading(opening);
  heading.performative = performative;
  heading.sender = name_;
  host_.send(heading, failure);
}

void DialogManager::continue_dialog(const Message& message) {
  const Envelope& envelope = message.envelope();
  const bool outside = envelope.flags.outside;
  const auto found =
      by_initiator_.find(initiator_key(envelope.conversation, envelope.sender_id, outside, message.sender()));
  if (found == by_initiator_.end()) return;
  DialogRecord& dialog = *found->second;
  if (outside && !same_word(dialog.partner.address, message.sender())) return;
  if (envelope.flags.last) close_initiator(dialog);
  advance(dialog, Origin::initiator, message);
}

void DialogManager::hear_child(const Message& message) {
  const Envelope& envelope = message.envelope();
  ChildRecord* child = children_.find(envelope.conversation);
  if (child == nullptr) return;
  if (envelope.flags.outside && !same_word(child->partner.address, message.sender())) return;
  if (envelope.flags.notice && message.performative() == redirect_notice) return redirect(message);
  child->partner.agent = envelope.sender_id;
  advance(*child->parent, Origin::child, message, child);
}

void DialogManager::hear_notice(const Message& message) {
  if (message.performative() == gone_notice) part_from(Departure::parse(message.bytes()));
}

// The question goes out again with this dialog's rights, so an outsider may point only at agents of its own node.
void DialogManager::redirect(const Message& message) {
  ChildRecord& old = *children_.find(message.conversation());
  DialogRecord& dialog = *old.parent;
  const Child child = old.child;
  const bool proxy = old.proxy;
  close_child(old);
  try {
    const Envelope& envelope = message.envelope();
    const std::string node = envelope.flags.outside ? "@" + std::string(envelope.name(Envelope::principal)) : "";
    const Expression list = parse_expression(message.bytes());
    if (list.items.size() < 2) throw Failure("a redirection names no agent");
    const Message question = to_message(list.items[0]);
    for (const Expression& agent : std::span(list.items).subspan(1)) {
      if (!node.empty() && agent.text.contains('@')) throw Failure("a peer cannot recruit agents of other nodes");
      ask(dialog, agent.text + node, question.protocol(), question.performative(), question, proxy).child = child;
    }
  } catch (...) {
    fail(dialog, Failure::current());
  }
}

// A partner gets a last word too, which reaches it only if it is not the one that has gone after all.
void DialogManager::part_from(const Departure& departure) {
  const Failure failure = Failure::gone(departure.reason);
  const std::vector<DialogId> dialogs = dialogs_.ids();
  for (const ConversationId id : children_.ids()) {
    ChildRecord* child = children_.find(id);
    if (child == nullptr || !concerns(departure, child->partner)) continue;
    if (!departure.address.empty() && child->partner.agent == AgentId::none && id > departure.latest) continue;
    send_down(*child, cancel, {}, {.last = true});
    Heading notice = heading(*child->parent, sorry);
    notice.sender = child->partner.address;
    advance(*child->parent, Origin::child, Message(notice, failure), child);
  }
  for (const DialogId id : dialogs) {
    DialogRecord* dialog = dialogs_.find(id);
    if (dialog == nullptr || dialog->initiator != Initiator::agent || !concerns(departure, dialog->partner)) continue;
    send_up(*dialog, sorry, failure, {.last = true});
    advance(*dialog, Origin::initiator, own_message(*dialog, cancel));
  }
}

void DialogManager::advance(DialogRecord& dialog, Origin origin, const Message& message, ChildRecord* child) {
  const Child from = child != nullptr ? child->child : Child::none;
  if (child != nullptr && message.envelope().flags.last) close_child(*std::exchange(child, nullptr));
  const Transition* row = find_row(dialog.protocol.rows, *dialog.state, {message.performative(), origin});
  row != nullptr ? take_row(dialog, *row, message, from) : handle_unexpected(dialog, origin, message, child);
}

void DialogManager::take_row(DialogRecord& dialog, const Transition& row, const Message& message, Child child) {
  step_.row = &row;
  step_.target = row.successors.states().data();
  step_.child = child;
  step_.timeout.reset();
  try {
    Dialog view(*this, dialog);
    const auto index = static_cast<std::size_t>(&row - dialog.protocol.rows.data());
    dialog.protocol.act(dialog.protocol.actions, index, dialog.agent, view, message, dialog.data);
  } catch (...) {
    step_.failure = Failure::current();
  }
  if (step_.failure) return fail(dialog, *std::exchange(step_.failure, std::nullopt));
  if (*step_.target == finish) return end(dialog);

  if (*step_.target != stay) dialog.state = step_.target;
  if (dialog.initiator == Initiator::agent && dialog.key == 0) list(dialog);
  if (dialog.state_timer) timers_.erase(*std::exchange(dialog.state_timer, std::nullopt));
  const Clock::duration limit = step_.timeout.value_or(dialog.state->timeout());
  if (limit > Clock::duration::zero()) dialog.state_timer = timers_.emplace(host_.now() + limit, Timer{&dialog});
}

void DialogManager::handle_unexpected(DialogRecord& dialog, Origin origin, const Message& message, ChildRecord* child) {
  const Trigger trigger(message.performative(), origin);
  if (trigger == child_ended) return;
  if (is_failure(trigger.performative)) return fail(dialog, message);
  if (trigger == cancel) {
    send_up(dialog, sorry, Failure("cancelled"), {.last = true});
    return end(dialog);
  }
  const std::string where =
      std::format(R"(in the state "{}" of the protocol "{}")", dialog.state->name(), dialog.protocol.name);
  if (trigger == timeout) return fail(dialog, Failure(std::format("agent \"{}\" timed out {}", name_, where)));

  const Failure failure(std::format("agent \"{}\" does not expect {} {}", name_, trigger.performative.name(), where));
  if (child != nullptr) return send_down(*child, error, failure);
  if (origin == Origin::initiator && dialog.initiator != Initiator::none) return send_up(dialog, error, failure);
  fail(dialog, failure);
}

bool DialogManager::fire_timers() {
  if (timers_.empty()) return false;
  const Clock::time_point now = host_.now();
  // The count bounds the loop when an action keeps setting timers that are already due.
  bool fired = false;
  for (std::size_t left = timers_.size(); left > 0 && next_timer() <= now; --left) {
    const auto due = timers_.begin();
    DialogRecord& dialog = *due->second.dialog;
    if (due->second.message) {
      std::erase(dialog.timers, due);
    } else {
      dialog.state_timer.reset();
    }
    const Message message = due->second.message.value_or(own_message(dialog, timeout.performative));
    timers_.erase(due);
    answer(dialog.id, Origin::self, message);
    fired = true;
  }
  return fired;
}

void DialogManager::fail(DialogRecord& dialog, const Content& failure) {
  if (dialog.initiator == Initiator::none) host_.report(dialog.protocol.name, Failure::parse(failure.bytes()));
  try {
    send_up(dialog, sorry, failure, {.last = true});
  } catch (const Failure& too_large) {
    send_up(dialog, sorry, too_large, {.last = true});
  }
  end(dialog);
}

void DialogManager::end(DialogRecord& dialog) {
  const Initiator initiator = dialog.initiator;
  if (initiator == Initiator::agent && !dialog.answered) {
    send_up(dialog, sorry, Failure(std::format("agent \"{}\" {}", name_, no_answer_text)), {.last = true});
  } else if (initiator == Initiator::agent && !host_.mark_last(dialog.partner.address, dialog.conversation)) {
    send_up(dialog, child_ended.performative, {}, {.last = true, .notice = true});
  } else if (initiator == Initiator::parent) {
    const auto latest = std::find_if(local_.rbegin(), local_.rend(), [&](const Local& local) {
      return local.message.conversation() == dialog.conversation && local.message.envelope().flags.answers;
    });
    if (latest == local_.rend()) {
      send_up(dialog, child_ended.performative, {}, {.last = true, .notice = true});
    } else {
      Heading last = latest->message.heading();
      last.flags.last = true;
      latest->message = Message(last, latest->message);
    }
  }
  while (!dialog.children.empty()) cancel_child(*dialog.children.back());
  for (const auto timer : dialog.timers) timers_.erase(timer);
  dialog.timers.clear();
  if (dialog.state_timer) timers_.erase(*std::exchange(dialog.state_timer, std::nullopt));
  for (const auto& job : dialog.jobs) job->stop.request_stop();
  close_initiator(dialog);
  dialog.ended = true;
  retire(dialog);
}

void DialogManager::retire(DialogRecord& dialog) {
  if (!dialog.ended || !dialog.jobs.empty() || dialog.offspring > 0) return;
  dialog.data.reset();
  dialog.state = &start;
  dialog.answered = dialog.ended = false;
  dialogs_.close(dialog);
  if (DialogRecord* spawner = std::exchange(dialog.spawner, nullptr)) {
    --spawner->offspring;
    retire(*spawner);
  }
}

void DialogManager::isolate(const std::string& reason) {
  isolation_ = Failure(reason);
  part_from({.reason = reason});
}

void DialogManager::stop() {
  stopping_ = true;
  const Failure failure = Failure::gone(std::format("agent \"{}\" has stopped", name_));
  for (const DialogId id : dialogs_.ids()) {
    DialogRecord* dialog = dialogs_.find(id);
    if (dialog == nullptr || dialog->ended) continue;
    send_up(*dialog, sorry, failure, {.last = true});
    end(*dialog);
  }
  host_.acted();
}

}  // namespace aques
