#include "facilitator/matchmaker.hpp"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>

#include "dialog/notice.hpp"
#include "dialog/relay.hpp"
#include "kqml/json.hpp"
#include "kqml/pattern.hpp"

namespace aques {
namespace {

constexpr std::string_view advertisements_protocol = "advertisements";
constexpr State brokering{"brokering"}, watching{"watching"}, following{"following"}, leading{"leading"};

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), fold_case);
  return lower;
}

/// Text clients get KQML, and other agents JSON.
void tell_either(Dialog& dialog, const Expression& kqml, const nlohmann::json& json) {
  const bool text = dialog.principal().kind == Principal::Kind::text_port;
  dialog.send(tell, text ? bytes(to_text(kqml), kqml_language) : bytes(dump_leniently(json), json_language));
}

void finish_if_nobody_answers(Dialog& dialog) {
  if (dialog.open_children() > 0) return;
  dialog.send(child_ended.performative);
  dialog.go(finish);
}

}  // namespace

// clang-format off
struct Matchmaker::Tables {
  using M = Matchmaker;

  static constexpr auto matchmaking = protocol<M, Brokerage>("matchmaking", {
      {start,     register_name,        &M::acknowledge,          finish},
      {start,     unregister,           &M::withdraw_all,         finish},
      {start,     advertise,            &M::add_advertisement,    finish},
      {start,     unadvertise,          &M::remove_advertisement, finish},
      {start,     subscribe,            &M::add_subscription,     finish},
      {start,     transport_address,    &M::tell_address,         finish},
      {start,     recommend_one,        &M::recommend_first,      finish},
      {start,     recommend_all,        &M::recommend_each,       finish},
      {start,     recruit_one,          &M::recruit_first,        finish},
      {start,     recruit_all,          &M::recruit_each,         finish},
      {start,     broadcast,            &M::send_to_all,          finish},
      {start,     broker_one,           &M::broker_first,         either(brokering, finish)},
      {start,     broker_all,           &M::broker_each,          either(brokering, finish)},
      {start,     forward,              &M::forward_to,           either(brokering, finish)},
      {start,     publish,              &M::send_to_subscribers,  either(brokering, finish)},
      {brokering, anything,             &M::pass_down,            stay},
      {brokering, from_child(anything), &relay_reply,             either(stay, finish)},
      {brokering, from_child(sorry),    &relay_reply,             either(stay, finish)},
      {brokering, from_child(error),    &relay_reply,             either(stay, finish)},
      {brokering, child_ended,          &finish_when_all_have,    either(stay, finish)},
  });

  static constexpr auto link_watch = protocol<M, Subscription>("link-watch", {
      {start,    on_begin,        &M::watch_links, watching},
      {watching, from_self(tell), &M::follow_peer, stay},
      {watching, cancel,          no_action,       finish},
  });

  static constexpr auto advertisements_asking = protocol<M, Following>(advertisements_protocol, {
      {start,     on_begin,          &M::ask_peer,             following},
      {following, from_child(tell),  &M::learn_advertisements, stay},
      {following, from_child(sorry), &M::forget_peer,          finish},
  });

  static constexpr auto advertisements_answering = protocol<M, Subscription>(advertisements_protocol, {
      {start,   stream_all,      &M::lead_peer,           leading},
      {leading, from_self(tell), &M::send_advertisements, stay},
      {leading, cancel,          no_action,               finish},
  });

  static constexpr auto served = serves(matchmaking, advertisements_answering, link_watch);
  static constexpr auto issued = serves(advertisements_asking);
};
// clang-format on

std::span<const Protocol> Matchmaker::protocols() { return Tables::served; }

std::span<const Protocol> Matchmaker::peer_protocols() { return Tables::issued; }

Matchmaker::Profile& Matchmaker::profile(std::string_view address) {
  Profile& found = profiles_[lower_case(address)];
  found.address = address;
  return found;
}

void Matchmaker::forget(std::string_view agent) {
  if (profiles_.erase(lower_case(agent)) > 0 && exported(agent)) advertisement_changes_.publish(tell);
}

bool Matchmaker::exported(std::string_view address) const {
  const DictionaryEntry* entry = dictionary_.find(address);
  return entry != nullptr && entry->exports.peers;
}

bool Matchmaker::reachable(const Dialog& dialog, std::string_view address) const {
  const DictionaryEntry* entry = dictionary_.find(address);
  return entry != nullptr && (!dialog.from_outside() || entry->exports.admit(dialog.principal().kind));
}

void Matchmaker::acknowledge(Dialog& dialog, const Message&) { dialog.send(tell); }

void Matchmaker::withdraw_all(Dialog& dialog, const Message& message) {
  if (!message.sender().contains('@')) forget(message.sender());
  acknowledge(dialog, message);
}

void Matchmaker::describe(Dialog& dialog, const Message& message, Descriptions kind) {
  const std::string_view verb = message.performative().name();
  if (message.sender().contains('@')) {
    throw Failure(std::format("an agent sends {} to the facilitator of its own node", verb));
  }
  if (message.bytes().size() > max_description_bytes) {
    throw Failure(std::format("the content of {} is longer than {} bytes", verb, max_description_bytes));
  }
  Expression description = parse_expression(message.bytes());
  // The agent may have left, and been forgotten, while its message was on the way.
  if (dictionary_.find(message.sender()) == nullptr) return;
  std::vector<Expression>& known = profile(message.sender()).*kind;
  if (!std::ranges::contains(known, description)) {
    if (known.size() == max_descriptions)
      throw Failure(std::format("an agent may {} {} times", verb, max_descriptions));
    known.push_back(std::move(description));
  }
  acknowledge(dialog, message);
}

void Matchmaker::add_advertisement(Dialog& dialog, const Message& message) {
  describe(dialog, message, &Profile::advertisements);
  if (exported(message.sender())) advertisement_changes_.publish(tell);
}

void Matchmaker::add_subscription(Dialog& dialog, const Message& message) {
  describe(dialog, message, &Profile::subscriptions);
}

void Matchmaker::remove_advertisement(Dialog& dialog, const Message& message) {
  const Expression description = parse_expression(message.bytes());
  const auto same = [&](const Expression& known) { return matches(known, description) && matches(description, known); };
  const auto found = profiles_.find(lower_case(message.sender()));
  if (found == profiles_.end() || std::erase_if(found->second.advertisements, same) == 0) {
    throw Failure("there is no such advertisement");
  }
  if (exported(message.sender())) advertisement_changes_.publish(tell);
  acknowledge(dialog, message);
}

void Matchmaker::tell_address(Dialog& dialog, const Message& message) {
  const std::string agent = parse_expression(message.bytes()).plain();
  if (!reachable(dialog, agent)) throw Failure(std::format("there is no agent \"{}\"", agent));
  std::string node = dictionary_.node_name();
  std::string address = "local";
  if (dictionary_.find(agent)->gateway) {
    node = agent.substr(agent.find('@') + 1);
    const auto& links = monitor_.links();
    const auto link = std::ranges::find_if(links, [&](const auto& each) { return same_word(each.first, node); });
    if (link == links.end()) throw Failure(std::format("there is no peer \"{}\"", node));
    address = link->second.address;
  }
  Expression kqml;
  kqml.add("node", Expression::atom(node));
  kqml.add("address", Expression::atom(address));
  tell_either(dialog, kqml, {{"node", node}, {"address", address}});
}

std::vector<Matchmaker::Profile*> Matchmaker::candidates(const Dialog& dialog, const Message& message,
                                                         Descriptions kind) {
  Heading heading = message.heading();
  heading.sender = dialog.initiator();
  const Expression text = to_expression(Message(heading, message));
  std::vector<Profile*> found;
  for (auto& [key, each] : profiles_) {
    const auto fits = [&](const Expression& description) { return describes(description, text); };
    if (std::ranges::any_of(each.*kind, fits) && reachable(dialog, each.address)) found.push_back(&each);
  }
  return found;
}

std::vector<Matchmaker::Profile*> Matchmaker::providers(const Dialog& dialog, const Message& question) {
  std::vector<Profile*> found = candidates(dialog, question, &Profile::advertisements);
  if (found.empty())
    throw Failure(std::format("no agent has advertised that it takes this {}", question.performative().name()));
  return found;
}

Matchmaker::Profile& Matchmaker::choose(const Dialog& dialog, const Message& question) {
  Profile& least_busy = *std::ranges::min(providers(dialog, question), {}, [](const Profile* each) {
    return std::pair(each->load.use_count(), each->last_chosen);
  });
  least_busy.last_chosen = ++choices_;
  return least_busy;
}

void Matchmaker::recommend_first(Dialog& dialog, const Message& message) {
  const std::string& address = choose(dialog, enclosed(message)).address;
  tell_either(dialog, Expression::atom(address), address);
}

void Matchmaker::recommend_each(Dialog& dialog, const Message& message) {
  Expression kqml;
  nlohmann::json json = nlohmann::json::array();
  for (const Profile* each : candidates(dialog, enclosed(message), &Profile::advertisements)) {
    kqml.items.push_back(Expression::atom(each->address));
    json.push_back(each->address);
  }
  tell_either(dialog, kqml, json);
}

void Matchmaker::recruit_first(Dialog& dialog, const Message& message) {
  const Message question = enclosed(message);
  const std::string& address = choose(dialog, question).address;
  if (!awaits_answer(message)) dialog.pass_on(address, question, false);
  dialog.redirect(question, {&address, 1});
}

void Matchmaker::recruit_each(Dialog& dialog, const Message& message) {
  const Message question = enclosed(message);
  std::vector<std::string> addresses;
  for (const Profile* each : providers(dialog, question)) {
    addresses.push_back(each->address);
    if (!awaits_answer(message)) dialog.pass_on(each->address, question, false);
  }
  dialog.redirect(question, addresses);
}

void Matchmaker::hand_over(Dialog& dialog, const Message& message, const Message& question, const Profile& agent,
                           Brokerage& brokerage) const {
  const auto is_text_client = [this](std::string_view address) {
    const DictionaryEntry* entry = dictionary_.find(address);
    return entry != nullptr && entry->status.placement == text_placement;
  };
  if (dialog.backlog_bytes(agent.address) > max_subscriber_backlog_bytes) {
    return dialog.send(sorry, Failure(std::format("agent \"{}\" has fallen too far behind", agent.address)));
  }
  // Text clients answer each other by their own labels.
  const bool wants_reply =
      awaits_answer(message) && !(is_text_client(agent.address) && is_text_client(message.sender()));
  brokerage.children.push_back(dialog.pass_on(agent.address, question, wants_reply));
  brokerage.loads.push_back(agent.load);
}

void Matchmaker::broker_first(Dialog& dialog, const Message& message, Brokerage& brokerage) {
  const Message question = enclosed(message);
  hand_over(dialog, message, question, choose(dialog, question), brokerage);
  finish_if_nobody_answers(dialog);
}

void Matchmaker::broker_each(Dialog& dialog, const Message& message, Brokerage& brokerage) {
  const Message question = enclosed(message);
  for (const Profile* each : providers(dialog, question)) hand_over(dialog, message, question, *each, brokerage);
  finish_if_nobody_answers(dialog);
}

void Matchmaker::forward_to(Dialog& dialog, const Message& message, Brokerage& brokerage) {
  const std::optional<std::string> receiver = message.parameter("to");
  if (!receiver) throw Failure("forward needs :to, the agent that its content is for");
  hand_over(dialog, message, enclosed(message), {.address = *receiver}, brokerage);
  finish_if_nobody_answers(dialog);
}

void Matchmaker::send_to_subscribers(Dialog& dialog, const Message& message, Brokerage& brokerage) {
  const Message news = enclosed(message);
  for (const Profile* each : candidates(dialog, news, &Profile::subscriptions)) {
    hand_over(dialog, message, news, *each, brokerage);
  }
  finish_if_nobody_answers(dialog);
}

void Matchmaker::send_to_all(Dialog& dialog, const Message& message) {
  const Message news = enclosed(message);
  for (const DictionaryEntry* entry : dictionary_.entries()) {
    const std::string& name = entry->status.name;
    if (entry->gateway || name == facilitator_name || name == message.sender() || !reachable(dialog, name)) continue;
    if (dialog.backlog_bytes(name) <= max_subscriber_backlog_bytes) dialog.pass_on(name, news, false);
  }
  for (const auto& [node, link] : monitor_.links()) {
    if (link.up && !dialog.from_outside())
      dialog.notify(std::format("{}@{}", facilitator_name, node), {}, broadcast, message);
  }
  acknowledge(dialog, message);
}

void Matchmaker::pass_down(Dialog& dialog, const Message& message, Brokerage& brokerage) {
  for (const Child child : brokerage.children) dialog.send(child, message.performative(), message);
}

void Matchmaker::watch_links(Dialog& dialog, const Message&, Subscription& subscription) {
  subscription = monitor_.link_changes().subscribe(dialog);
  for (const auto& [node, link] : monitor_.links()) {
    if (link.up) dialog.issue(Tables::advertisements_asking, {node});
  }
}

void Matchmaker::follow_peer(Dialog& dialog, const Message& message) {
  const auto link = message.content<LinkStatus>();
  if (link.up) dialog.issue(Tables::advertisements_asking, {link.node});
}

void Matchmaker::ask_peer(Dialog& dialog, const Message&, Following& following) {
  dialog.ask(std::format("{}@{}", facilitator_name, following.node), advertisements_protocol, stream_all);
}

void Matchmaker::forget_peer(Dialog&, const Message&, Following& following) {
  const std::string suffix = lower_case("@" + following.node);
  std::erase_if(profiles_, [&](const auto& entry) { return entry.first.ends_with(suffix); });
}

// The content is a list with, for each agent, a list of its name and its advertisements.
void Matchmaker::learn_advertisements(Dialog& dialog, const Message& message, Following& following) {
  forget_peer(dialog, message, following);
  for (const Expression& agent : parse_expression(message.bytes()).items) {
    if (agent.items.empty() || agent.items.size() > max_descriptions + 1) continue;
    const std::string& name = agent.items[0].text;
    if (name.contains('@') || name.size() > max_word_bytes) continue;
    profile(name + "@" + following.node).advertisements.assign(agent.items.begin() + 1, agent.items.end());
  }
}

void Matchmaker::lead_peer(Dialog& dialog, const Message& message, Subscription& subscription) {
  if (dialog.principal().kind != Principal::Kind::peer) throw Failure("only a peer's facilitator asks for this");
  subscription = advertisement_changes_.subscribe(dialog);
  send_advertisements(dialog, message);
}

void Matchmaker::send_advertisements(Dialog& dialog, const Message&) {
  Expression agents;
  for (const auto& [key, each] : profiles_) {
    if (each.advertisements.empty() || !exported(each.address)) continue;
    Expression& agent = agents.items.emplace_back(Expression{.items = each.advertisements});
    agent.items.insert(agent.items.begin(), Expression::string(each.address));
  }
  dialog.send(tell, bytes(to_text(agents), kqml_language));
}

}  // namespace aques
