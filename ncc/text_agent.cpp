#include "ncc/text_agent.hpp"

#include <algorithm>
#include <format>

#include "dialog/manager.hpp"
#include "dialog/relay.hpp"
#include "facilitator/matchmaking.hpp"
#include "ncc/limits.hpp"

namespace aques {
namespace {

constexpr State asking{"asking"}, answering{"answering"};

bool is_among(Performative performative, std::initializer_list<Performative> list) {
  return std::ranges::contains(list, performative);
}

bool is_housekeeping(Performative performative) {
  return is_among(performative, {register_name, unregister, advertise, unadvertise, subscribe, broadcast});
}

bool is_for_facilitator(Performative performative) {
  return is_housekeeping(performative) ||
         is_among(performative, {recommend_one, recommend_all, broker_one, broker_all, recruit_one, recruit_all,
                                 forward, transport_address});
}

std::optional<Expression> label_of(const Message& message, std::string_view name) {
  const Expression parameters = parse_expression("(" + std::string(message.parameters()) + ")");
  const Expression* label = parameters.find(name);
  return label == nullptr || label->is("nil") ? std::nullopt : std::optional(*label);
}

Failure has_stopped(const Dialog& dialog) { return Failure(std::format("agent \"{}\" has stopped", dialog.agent())); }

/// The message as text, without the labels of whatever conversation its content came from.
Expression unlabelled(const Message& message) {
  Expression text = to_expression(message);
  for (std::size_t i = text.items.size(); i >= 3; i -= 2) {
    const auto pair = text.items.begin() + static_cast<std::ptrdiff_t>(i - 2);
    if (pair->is(":reply-with") || pair->is(":in-reply-to")) text.items.erase(pair, pair + 2);
  }
  return text;
}

}  // namespace

// clang-format off
struct TextAgent::Tables {
  using T = TextAgent;

  static constexpr auto client_asks = protocol<T, Exchange>("text-client-asks", {
      {start,  on_begin,             &T::take_from_client,  either(finish, asking)},
      {asking, from_self(anything),  &T::pass_to_agent,     either(stay, finish)},
      {asking, from_self(cancel),    no_action,             finish},
      {asking, from_child(anything), &T::write_reply,       either(stay, finish)},
      {asking, from_child(sorry),    &T::write_reply,       either(stay, finish)},
      {asking, from_child(error),    &T::write_reply,       either(stay, finish)},
      {asking, child_ended,          &finish_when_all_have, either(stay, finish)},
  });

  static constexpr auto client_answers = protocol<T, Exchange>(any_protocol, {
      {start,     anything,            &T::write_question, either(answering, finish)},
      {start,     sorry,               &T::write_question, either(answering, finish)},
      {start,     error,               &T::write_question, either(answering, finish)},
      {start,     cancel,              &T::write_question, either(answering, finish)},
      {answering, anything,            &T::write_more,     stay},
      {answering, cancel,              &T::write_cancel,   finish},
      {answering, from_self(anything), &T::pass_answer,    either(stay, finish)},
      {answering, from_self(sorry),    &T::pass_answer,    finish},
      {answering, from_self(error),    &T::pass_answer,    finish},
  });

  static constexpr auto all = serves(client_answers, client_asks);
};
// clang-format on

std::span<const Protocol> TextAgent::protocols() { return tables().first(1); }

std::span<const Protocol> TextAgent::tables() { return Tables::all; }

void TextAgent::hear(const AgentHandle& agent, Utterance utterance) {
  agent.issue(Tables::client_asks, {.first = std::move(utterance)}, Principal::text_port()).detach();
}

Expression complaint(Performative performative, const Failure& failure, std::string_view sender,
                     const Expression* in_reply_to) {
  Expression text{.items = {Expression::word(performative.name())}};
  text.add("sender", Expression::atom(sender));
  if (in_reply_to != nullptr) text.add("in-reply-to", *in_reply_to);
  text.add("comment", Expression::string(failure.what()));
  if (!failure.hint().empty()) text.add("hint", Expression::string(failure.hint()));
  return text;
}

void TextAgent::list(Dialog& dialog, Exchange& exchange) {
  if (by_label_.size() == max_text_dialogs) {
    throw Failure(std::format("a text client may have {} conversations open", max_text_dialogs));
  }
  exchange.label = std::format("aques-{}", ++labels_);
  by_label_.emplace(exchange.label, Listing{dialog.self(), &exchange});
  ++conversations_;
  exchange.listed = {nullptr, [this, label = exchange.label](void*) {
                       by_label_.erase(label);
                       --conversations_;
                     }};
}

void TextAgent::end_input(Dialog& dialog) {
  input_ended_ = true;
  for (const auto& [label, listing] : by_label_) {
    if (listing.exchange->inbound) listing.dialog.post(sorry, has_stopped(dialog));
  }
}

void TextAgent::complain(const Failure& failure, const Exchange& exchange) const {
  const std::optional<Expression>& label = exchange.clients_label;
  line_.write(complaint(sorry, failure, facilitator_name, label ? &*label : nullptr));
}

void TextAgent::note_reply() {
  if (unanswered_labels_ > 0) --unanswered_labels_;
}

const TextAgent::Listing* TextAgent::continued_by(const Message& message) const {
  std::optional<Expression> label = label_of(message, "in-reply-to");
  if (!label) return nullptr;
  // A client may also steer a conversation by its own label, which need not be unique.
  if (is_among(message.performative(), {next, rest, discard, cancel, credit})) {
    for (const auto& [ours, listing] : by_label_) {
      const std::optional<Expression>& theirs = listing.exchange->clients_label;
      if (theirs && same_word(to_text(*theirs), to_text(*label))) return &listing;
    }
  }
  std::ranges::transform(label->text, label->text.begin(), fold_case);
  const auto found = by_label_.find(label->text);
  return found == by_label_.end() ? nullptr : &found->second;
}

void TextAgent::take_from_client(Dialog& dialog, const Message&, Exchange& exchange) {
  const Utterance utterance = std::move(exchange.first);
  if (!utterance.message) return end_input(dialog);
  const Message& message = *utterance.message;
  if (const Listing* listing = continued_by(message)) return listing->dialog.post(message.performative(), message);
  exchange.clients_label = label_of(message, "reply-with");
  try {
    open(dialog, message, exchange);
  } catch (const Failure& failure) {
    complain(failure, exchange);
  }
}

void TextAgent::open(Dialog& dialog, const Message& message, Exchange& exchange) {
  const Performative verb = message.performative();
  std::string_view receiver = message.receiver();
  const bool is_query = verb == evaluate && same_word(message.language(), "sql");
  const bool news = receiver.empty() && !is_for_facilitator(verb) && !is_query;
  if (receiver.empty()) receiver = facilitator_name;
  if (dialog.backlog_bytes(receiver) > max_text_backlog_bytes) throw fallen_behind(receiver);
  // Text clients answer each other by their own labels, and a complaint never earns another.
  if (!news && (line_.is_text_client(receiver) || verb == sorry || verb == error)) {
    if (exchange.clients_label) ++unanswered_labels_;
    return dialog.notify(receiver, message.protocol(), verb, message);
  }
  if (verb == sorry || verb == error)
    return dialog.notify(receiver, {}, publish, enclose(verb, message.protocol(), message));

  list(dialog, exchange);
  exchange.child = news ? dialog.ask(receiver, publish, enclose(verb, message.protocol(), message))
                        : dialog.ask(receiver, message.protocol(), verb, message);
  exchange.unacknowledged = same_word(receiver, facilitator_name) && is_housekeeping(verb) && !exchange.clients_label;
  exchange.needs_credit = verb == evaluate && same_word(receiver, facilitator_name) && !news;
  // The facilitator may pass it to a text client, whose reply comes outside this dialog.
  exchange.awaits_reply = exchange.clients_label && same_word(receiver, facilitator_name);
  if (exchange.awaits_reply) ++unanswered_labels_;
  dialog.go(asking);
}

void TextAgent::pass_to_agent(Dialog& dialog, const Message& message, Exchange& exchange) {
  if (auto label = label_of(message, "reply-with")) exchange.clients_label = std::move(label);
  // A result is paced by what its client reads. Credit of the client's own would let it pile up here.
  if (exchange.needs_credit && message.performative() == credit) return;
  if (dialog.backlog_bytes(exchange.child) > max_text_backlog_bytes) {
    // The conversation cannot go on with a message missing.
    complain(Failure("the receiver has fallen too far behind"), exchange);
    return dialog.go(finish);
  }
  dialog.send(exchange.child, message.performative(), message);
}

void TextAgent::write_reply(Dialog& dialog, const Message& message, Exchange& exchange) {
  finish_when_all_have(dialog, message);
  if (std::exchange(exchange.awaits_reply, false)) note_reply();
  const Performative verb = message.performative();
  const Expression* label = exchange.clients_label ? &*exchange.clients_label : nullptr;
  if (verb == sorry || verb == error) {
    const Failure failure = message.failure();
    // A text client often tells without wanting an answer, and knows an unknown receiver by `error`.
    if (label == nullptr && std::string_view(failure.what()).ends_with(no_answer_text)) return;
    const bool unknown = message.envelope().flags.notice;
    return line_.write(
        complaint(unknown ? error : verb, failure, unknown ? facilitator_name : message.sender(), label));
  }
  if (exchange.unacknowledged) return;
  Expression text = unlabelled(message);
  if (label != nullptr) text.add("in-reply-to", *label);
  if (dialog.open_children() > 0) text.add("reply-with", Expression::word(exchange.label));
  line_.write(text);
  // No page comes while the client is behind, so this paces a result by the client's reading.
  if (exchange.needs_credit && verb == tell) dialog.send(exchange.child, credit, bytes("1", json_language));
}

void TextAgent::write_question(Dialog& dialog, const Message& message, Exchange& exchange) {
  if (!awaits_answer(message)) {
    line_.write(to_expression(message));
    if (label_of(message, "in-reply-to")) note_reply();
    return dialog.go(finish);
  }
  if (input_ended_) throw has_stopped(dialog);
  // What the client answers is its own word, not its asker's.
  dialog.act_for(Principal::text_port());
  list(dialog, exchange);
  exchange.inbound = true;
  exchange.single = !is_among(message.performative(), {stream_all, subscribe, standby});
  Expression text = unlabelled(message);
  text.add("reply-with", Expression::word(exchange.label));
  line_.write(text);
}

void TextAgent::write_more(Dialog&, const Message& message, Exchange& exchange) {
  Expression text = unlabelled(message);
  text.add("in-reply-to", exchange.clients_label.value_or(Expression::word(exchange.label)));
  text.add("reply-with", Expression::word(exchange.label));
  line_.write(text);
}

void TextAgent::write_cancel(Dialog& dialog, const Message& message, Exchange& exchange) {
  if (!exchange.single)
    write_more(dialog, Message({.performative = discard, .sender = message.sender()}, {}), exchange);
}

void TextAgent::pass_answer(Dialog& dialog, const Message& message, Exchange& exchange) {
  if (auto label = label_of(message, "reply-with")) exchange.clients_label = std::move(label);
  if (dialog.backlog_bytes(dialog.initiator()) > max_text_backlog_bytes) {
    complain(fallen_behind(dialog.initiator()), exchange);
    throw fallen_behind(dialog.initiator());
  }
  const Performative verb = message.performative();
  const std::optional<std::string> comment = message.parameter("comment");
  if ((verb == sorry || verb == error) && comment) {
    dialog.send(verb, Failure(*comment));
  } else {
    dialog.send(verb, message);
  }
  if (exchange.single || verb == eos) dialog.go(finish);
}

}  // namespace aques
