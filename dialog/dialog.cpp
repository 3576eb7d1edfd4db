// What an action can do, and the dialog manager's part in it.

#include "dialog/dialog.hpp"

#include <algorithm>
#include <format>

#include "dialog/manager.hpp"
#include "kqml/text.hpp"

namespace aques {

using Initiator = DialogRecord::Initiator;

DialogRecord& DialogManager::begin(const Protocol& protocol, DialogData data, Principal principal,
                                   const DialogRecord* parent) {
  if (stopping_) throw Failure(std::format("agent \"{}\" has stopped", name_));
  if (dialogs_.full()) throw Failure(std::format("agent \"{}\" has too many dialogs", name_));
  static constinit NoAgent nobody;
  void* agent = &nobody;
  if (parent != nullptr && *parent->protocol.agent_type == *protocol.agent_type) {
    agent = parent->agent;
  } else if (*protocol.agent_type != typeid(NoAgent*)) {
    const auto service =
        std::ranges::find_if(services_, [&](const Service& each) { return *each.type == *protocol.agent_type; });
    if (service == services_.end()) {
      throw Failure(std::format(R"(the table "{}" is for another type of agent than "{}")", protocol.name, name_));
    }
    agent = service->object.get();
  }
  const Message opening({.performative = on_begin.performative,
                         .sender = name_,
                         .receiver = name_,
                         .principal_kind = principal.kind,
                         .principal_name = principal.name},
                        {});
  DialogRecord& dialog = dialogs_.open();
  dialog.protocol = protocol;
  dialog.agent = agent;
  dialog.data = std::move(data);
  dialog.principal = std::move(principal);
  dialog.partner = {};
  dialog.fewest_bytes = parent != nullptr && parent->fewest_bytes;
  local_.push_back({opening, dialog.id});
  return dialog;
}

Heading DialogManager::heading(const DialogRecord& dialog, Performative performative) const {
  Heading head{.performative = performative,
               .sender = name_,
               .receiver = name_,
               .principal_kind = dialog.principal.kind,
               .principal_name = dialog.principal.name,
               .principal_mark = dialog.principal.mark};
  head.flags.fewest_bytes = dialog.fewest_bytes;
  return head;
}

Message DialogManager::own_message(const DialogRecord& dialog, Performative performative,
                                   const Content& content) const {
  return {heading(dialog, performative), content};
}

void DialogManager::send_up(DialogRecord& dialog, Performative performative, const Content& content, Flags flags) {
  if (dialog.initiator == Initiator::none) return;
  Heading head = heading(dialog, performative);
  head.conversation = dialog.conversation;
  head.flags = flags;
  head.flags.answers = true;
  head.flags.fewest_bytes = dialog.fewest_bytes;
  if (dialog.initiator == Initiator::agent) {
    head.receiver = dialog.partner.address;
    head.receiver_id = dialog.partner.agent;
    host_.send(head, content);
  } else if (dialog.initiator == Initiator::parent) {
    local_.push_back({Message(head, content)});
  } else {
    // A thread that relays through this agent should see who really answered.
    if (!content.sender().empty()) head.sender = content.sender();
    dialog.listener->hear(Message(head, content));
  }
  dialog.answered = true;
  if (flags.last) close_initiator(dialog);
}

void DialogManager::send_down(ChildRecord& child, Performative performative, const Content& content, Flags flags) {
  Heading head = heading(*child.parent, performative);
  head.conversation = child.id;
  head.flags = flags;
  head.flags.fewest_bytes = child.parent->fewest_bytes;
  if (child.spawned != DialogId::none) return local_.push_back({Message(head, content)});
  head.receiver = child.partner.address;
  head.receiver_id = child.partner.agent;
  if (child.proxy) speak_for_initiator(*child.parent, head);
  host_.send(head, content);
}

// Replies come back by agent id, whatever the name. A link knows only names, so there the agent speaks for itself.
void DialogManager::speak_for_initiator(const DialogRecord& dialog, Heading& head) {
  head.flags.outside = dialog.partner.outside;
  if (!dialog.partner.address.empty() && (head.flags.outside || !head.receiver.contains('@'))) {
    head.sender = dialog.partner.address;
  }
}

ChildRecord& DialogManager::ask(DialogRecord& dialog, std::string_view agent, std::string_view protocol,
                                Performative performative, const Content& content, bool proxy) {
  ChildRecord& child = open_child(dialog);
  child.proxy = proxy;
  agent = host_.shortest(agent);
  assign_name(child.partner.address, agent);
  Heading head = heading(dialog, performative);
  head.receiver = agent;
  head.protocol = protocol;
  head.conversation = child.id;
  head.flags.last = false;
  if (proxy) speak_for_initiator(dialog, head);
  try {
    if (isolation_) {
      local_.push_back({Message(bounce_heading(Message(head, {})), *isolation_)});
    } else {
      host_.send(head, content);
    }
  } catch (...) {
    close_child(child);
    throw;
  }
  return child;
}

ChildRecord& DialogManager::open_child(DialogRecord& dialog) {
  if (children_.full()) throw Failure(std::format("agent \"{}\" has too many open questions", name_));
  ChildRecord& child = children_.open();
  child.child = Child{std::to_underlying(child.id)};
  child.parent = &dialog;
  child.position = dialog.children.size();
  child.partner.agent = AgentId::none;
  child.spawned = DialogId::none;
  dialog.children.push_back(&child);
  return child;
}

void DialogManager::close_child(ChildRecord& child) {
  std::vector<ChildRecord*>& siblings = child.parent->children;
  siblings[child.position] = siblings.back();
  siblings[child.position]->position = child.position;
  siblings.pop_back();
  children_.close(child);
}

void DialogManager::cancel_child(ChildRecord& child) {
  if (child.spawned == DialogId::none) {
    send_down(child, cancel, {}, {.last = true});
  } else if (DialogRecord* spawned = dialogs_.find(child.spawned); spawned != nullptr && !spawned->ended) {
    close_initiator(*spawned);
    end(*spawned);
  }
  close_child(child);
}

std::vector<ChildRecord*> DialogManager::conversations_of(const DialogRecord& dialog, Child child) const {
  ChildRecord* direct = children_.find(ConversationId{std::to_underlying(child)});
  if (direct != nullptr && direct->parent == &dialog) return {direct};
  std::vector<ChildRecord*> redirected;
  std::ranges::copy_if(dialog.children, std::back_inserter(redirected),
                       [&](const ChildRecord* each) { return each->child == child; });
  return redirected;
}

void DialogManager::list(DialogRecord& dialog) {
  const Partner& partner = dialog.partner;
  const std::uint64_t key = initiator_key(dialog.conversation, partner.agent, partner.outside, partner.address);
  if (by_initiator_.emplace(key, &dialog).second) dialog.key = key;
}

void DialogManager::close_initiator(DialogRecord& dialog) {
  if (dialog.key != 0) by_initiator_.erase(std::exchange(dialog.key, 0));
  if (dialog.listener) std::exchange(dialog.listener, nullptr)->close();
  dialog.initiator = Initiator::none;
}

std::shared_ptr<JobState> DialogManager::make_job(const DialogRecord& dialog) const {
  return std::make_shared<JobState>(mailbox_, name_, dialog.id, dialog.principal, host_.has_threads());
}

void DialogManager::finish_job(const std::shared_ptr<JobState>& job, const std::optional<Failure>& failure) {
  DialogRecord& dialog = *dialogs_.find(job->dialog);
  std::erase(dialog.jobs, job);
  --running_jobs_;
  if (dialog.ended) {
    retire(dialog);
  } else if (failure && !job->stop.stop_requested()) {
    const bool fits = failure->dump().size() <= max_content_bytes;
    answer(dialog.id, Origin::self, own_message(dialog, sorry, fits ? *failure : Failure("a worker failed")));
  }
}

void Dialog::send(Performative performative, const Content& content) {
  // An outsider can grant itself any credit, and then not read.
  if (record_.partner.outside && manager_.host_.backlog_bytes(initiator()) > max_outsider_backlog_bytes) {
    throw fallen_behind(initiator());
  }
  manager_.send_up(record_, performative, content);
}

void Dialog::send(Child child, Performative performative, const Content& content) {
  for (ChildRecord* each : manager_.conversations_of(record_, child)) manager_.send_down(*each, performative, content);
}

Child Dialog::ask(std::string_view agent, std::string_view protocol, Performative performative,
                  const Content& content) {
  return manager_.ask(record_, agent, protocol, performative, content).child;
}

void Dialog::notify(std::string_view agent, std::string_view protocol, Performative performative,
                    const Content& content) {
  Heading head = manager_.heading(record_, performative);
  head.receiver = manager_.host_.shortest(agent);
  head.protocol = protocol;
  manager_.host_.send(head, content);
}

Child Dialog::open(const Protocol& protocol, DialogData data, bool as_child) {
  if (as_child && manager_.children_.full()) throw Failure(std::format("agent \"{}\" has too many dialogs", agent()));
  DialogRecord& dialog = manager_.begin(protocol, std::move(data), record_.principal, &record_);
  if (!as_child) return Child::none;
  ChildRecord& child = manager_.open_child(record_);
  child.partner.address.clear();
  child.spawned = dialog.id;
  dialog.spawner = &record_;
  ++record_.offspring;
  dialog.initiator = Initiator::parent;
  dialog.conversation = child.id;
  manager_.list(dialog);
  return child.child;
}

void Dialog::cancel(Child child) {
  for (ChildRecord* each : manager_.conversations_of(record_, child)) manager_.cancel_child(*each);
}

Child Dialog::pass_on(std::string_view agent, const Message& message, bool wants_reply) {
  if (wants_reply) return manager_.ask(record_, agent, message.protocol(), message.performative(), message, true).child;
  Heading head = manager_.heading(record_, message.performative());
  head.receiver = manager_.host_.shortest(agent);
  head.protocol = message.protocol();
  DialogManager::speak_for_initiator(record_, head);
  manager_.host_.send(head, message);
  return Child::none;
}

void Dialog::redirect(const Message& question, std::span<const std::string> agents) {
  Expression list{.items = {to_expression(question)}};
  for (const std::string& agent : agents) list.items.push_back(Expression::string(agent));
  manager_.send_up(record_, redirect_notice, bytes(to_text(list), kqml_language), {.last = true, .notice = true});
}

Child Dialog::child() const { return manager_.step_.child; }

std::size_t Dialog::open_children() const { return record_.children.size(); }

Job Dialog::work(std::move_only_function<void(Worker&)> task) {
  const std::shared_ptr<JobState> job = manager_.make_job(record_);
  manager_.host_.run([job, task = std::move(task)]() mutable {
    std::optional<Failure> failure;
    try {
      Worker worker(job);
      task(worker);
    } catch (...) {
      failure = Failure::current();
    }
    // What the task captured must be gone before the agent may stop.
    task = nullptr;
    job->mailbox->post(
        [job, failure = std::move(failure)](DialogManager& manager) { manager.finish_job(job, failure); });
  });
  record_.jobs.push_back(job);
  ++manager_.running_jobs_;
  return Job(job);
}

Worker Dialog::self() const { return Worker(manager_.make_job(record_)); }

void Dialog::after(Clock::duration delay, Performative performative, const Content& content) {
  Timer timer{&record_, manager_.own_message(record_, performative, content)};
  record_.timers.push_back(manager_.timers_.emplace(now() + delay, std::move(timer)));
}

void Dialog::set_timeout(Clock::duration limit) { manager_.step_.timeout = limit; }

void Dialog::go(const State& state) {
  DialogManager::Step& step = manager_.step_;
  if (state == finish) {
    step.target = &finish;
    return;
  }
  for (const State& successor : step.row->successors.states()) {
    if (successor == state || (successor == stay && state == *record_.state)) {
      step.target = &successor;
      return;
    }
  }
  throw Failure(
      std::format(R"(the row of the protocol "{}" does not lead to "{}")", record_.protocol.name, state.name()));
}

void Dialog::fail(const Failure& failure) { manager_.step_.failure = failure; }

const Principal& Dialog::principal() const { return record_.principal; }

void Dialog::act_for(Principal principal) {
  if (principal.name.size() > max_word_bytes) throw Failure("the name of a principal is too long");
  record_.principal = std::move(principal);
}

void Dialog::prefer_fewest_bytes() { record_.fewest_bytes = true; }

std::string_view Dialog::initiator() const { return record_.partner.address; }

std::string_view Dialog::agent() const { return manager_.name_; }

Clock::time_point Dialog::now() const { return manager_.host_.now(); }

std::size_t Dialog::backlog_bytes(std::string_view agent) const {
  return manager_.host_.backlog_bytes(manager_.host_.shortest(agent));
}

std::size_t Dialog::backlog_bytes(Child child) const {
  std::size_t most = 0;
  for (const ChildRecord* each : manager_.conversations_of(record_, child))
    most = std::max(most, backlog_bytes(each->partner.address));
  return most;
}

bool Dialog::from_outside() const { return record_.partner.outside; }

std::stop_token Worker::stop_token() const { return state_->stop.get_token(); }

void Worker::post(Performative performative, const Content& content) const {
  if (state_->stop.stop_requested()) return;
  Message message({.performative = performative,
                   .sender = state_->agent,
                   .receiver = state_->agent,
                   .principal_kind = state_->principal.kind,
                   .principal_name = state_->principal.name},
                  content);
  state_->mailbox->post([job = state_, message = std::move(message)](DialogManager& manager) {
    if (!job->stop.stop_requested()) manager.answer(job->dialog, Origin::self, message);
  });
}

bool Worker::take_credit() const {
  std::unique_lock lock(state_->mutex);
  if (!state_->may_wait && state_->credits == 0 && !state_->stop.stop_requested()) {
    throw Failure("a worker cannot wait for credit in a fixture", "grant enough before it starts");
  }
  state_->granted.wait(lock, stop_token(), [&] { return state_->credits > 0; });
  if (state_->stop.stop_requested()) return false;
  --state_->credits;
  return true;
}

void Job::grant(std::size_t credits) const {
  if (!state_) return;
  {
    const std::scoped_lock lock(state_->mutex);
    state_->credits += credits;
  }
  state_->granted.notify_all();
}

void Job::stop() const {
  if (state_) state_->stop.request_stop();
}

}  // namespace aques
