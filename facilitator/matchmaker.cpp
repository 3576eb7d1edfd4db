#include "facilitator/matchmaker.hpp"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>

#include "dialog/notice.hpp"
#include "dialog/relay.hpp"
#include "kqml/json.hpp"
#include "kqml/pattern.hpp"
#include "router/log.hpp"

namespace aques {
namespace {

constexpr std::string_view profiles_protocol = "profiles";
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

/// Whether an agent can take another message. If not, the initiator hears so, or else the log.
bool check_room(Dialog& dialog, std::string_view agent) {
  if (dialog.backlog_bytes(agent) <= max_subscriber_backlog_bytes) return true;
  log_debug(fallen_behind(agent).what());
  dialog.send(sorry, fallen_behind(agent));
  return false;
}

/// Passes on a message that wants no reply.
void deliver(Dialog& dialog, std::string_view agent, const Message& message) {
  if (check_room(dialog, agent)) dialog.pass_on(agent, message, false);
}

void require_local(const Message& message) {
  if (!message.sender().contains('@')) return;
  throw Failure(std::format("an agent sends {} to the facilitator of its own node", message.performative().name()),
                "that one tells its peers, if the agent is exported to them");
}

Expression read_description(const Message& message) {
  require_local(message);
  if (message.bytes().size() > max_description_bytes) {
    throw Failure(
        std::format("the content of {} is longer than {} bytes", message.performative().name(), max_description_bytes));
  }
  return parse_expression(message.bytes());
}

bool within_limits(const std::vector<Expression>& descriptions) {
  std::size_t size = 0;
  for (const Expression& description : descriptions) size += to_text(description).size();
  return descriptions.size() <= max_descriptions && size <= max_descriptions_bytes;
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
      {brokering, from_child(anything), &M::pass_up,              either(stay, finish)},
      {brokering, from_child(sorry),    &M::pass_up,              either(stay, finish)},
      {brokering, from_child(error),    &M::pass_up,              either(stay, finish)},
      {brokering, child_ended,          &finish_when_all_have,    either(stay, finish)},
  });

  static constexpr auto link_watch = protocol<M, Subscription>("link-watch", {
      {start,    on_begin,        &M::watch_links, watching},
      {watching, from_self(tell), &M::follow_peer, stay},
      {watching, cancel,          no_action,       finish},
  });

  static constexpr auto profiles_asking = protocol<M, Following>(profiles_protocol, {
      {start,     on_begin,          &M::ask_peer,       following},
      {following, from_child(tell),  &M::learn_profiles, stay},
      {following, from_child(sorry), &M::forget_peer,    finish},
  });

  static constexpr auto profiles_answering = protocol<M, Subscription>(profiles_protocol, {
      {start,   stream_all,      &M::lead_peer,     leading},
      {leading, from_self(tell), &M::send_profiles, stay},
      {leading, cancel,          no_action,         finish},
  });

  static constexpr auto served = serves(matchmaking, profiles_answering, link_watch);
  static constexpr auto issued = serves(profiles_asking);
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
  if (profiles_.erase(lower_case(agent)) > 0) changed(agent);
}

void Matchmaker::changed(std::string_view agent) const {
  if (exported(agent)) profile_changes_.publish(tell);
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
  require_local(message);
  forget(message.sender());
  acknowledge(dialog, message);
}

void Matchmaker::describe(Dialog& dialog, const Message& message, Descriptions kind) {
  Expression description = read_description(message);
  // The agent may have left, and been forgotten, while its message was on the way.
  if (dictionary_.find(message.sender()) == nullptr) return;
  std::vector<Expression>& known = profile(message.sender()).*kind;
  if (!std::ranges::contains(known, description)) {
    known.push_back(std::move(description));
    if (!within_limits(known)) {
      known.pop_back();
      throw Failure(std::format("an agent may {} {} times, with {} bytes in all", message.performative().name(),
                                max_descriptions, max_descriptions_bytes));
    }
    changed(message.sender());
  }
  acknowledge(dialog, message);
}

void Matchmaker::add_advertisement(Dialog& dialog, const Message& message) {
  describe(dialog, message, &Profile::advertisements);
}

void Matchmaker::add_subscription(Dialog& dialog, const Message& message) {
  describe(dialog, message, &Profile::subscriptions);
}

void Matchmaker::remove_advertisement(Dialog& dialog, const Message& message) {
  const Expression description = read_description(message);
  const auto same = [&](const Expression& known) { return matches(known, description) && matches(description, known); };
  const auto found = profiles_.find(lower_case(message.sender()));
  if (found == profiles_.end() || std::erase_if(found->second.advertisements, same) == 0) {
    throw Failure("there is no such advertisement");
  }
  changed(message.sender());
  acknowledge(dialog, message);
}

void Matchmaker::tell_address(Dialog& dialog, const Message& message) {
  const std::string agent = parse_expression(message.bytes()).plain();
  if (!reachable(dialog, agent)) throw Failure(std::format("there is no agent \"{}\"", agent));
  std::string node = dictionary_.node_name();
  std::string address = "local";
  if (dictionary_.find(agent)->gateway) {
    node = agent.substr(agent.find('@') + 1);
    const std::vector<LinkStatus> links = monitor_.links();
    const auto link = std::ranges::find_if(links, [&](const auto& each) { return same_word(each.node, node); });
    if (link == links.end()) throw Failure(std::format("there is no peer \"{}\"", node));
    address = link->address;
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
  DescriptionTest fits = describes(text);
  std::vector<Profile*> found;
  for (auto& [key, each] : profiles_) {
    if (reachable(dialog, each.address) && std::ranges::any_of(each.*kind, std::ref(fits))) found.push_back(&each);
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
  if (!awaits_answer(message)) deliver(dialog, address, question);
  dialog.redirect(question, {&address, 1});
}

void Matchmaker::recruit_each(Dialog& dialog, const Message& message) {
  const Message question = enclosed(message);
  std::vector<std::string> addresses;
  for (const Profile* each : providers(dialog, question)) {
    addresses.push_back(each->address);
    if (!awaits_answer(message)) deliver(dialog, each->address, question);
  }
  dialog.redirect(question, addresses);
}

void Matchmaker::hand_over(Dialog& dialog, const Message& message, const Message& question, const Profile& agent,
                           Brokerage& brokerage) const {
  const auto is_text_client = [this](std::string_view address) {
    const DictionaryEntry* entry = dictionary_.find(address);
    return entry != nullptr && entry->status.placement == text_placement;
  };
  if (!check_room(dialog, agent.address)) return;
  // Text clients answer each other by their own labels.
  const bool has_own_label =
      is_text_client(agent.address) && is_text_client(message.sender()) && question.parameter("reply-with");
  const bool wants_reply = awaits_answer(message) && !has_own_label;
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
    deliver(dialog, name, news);
  }
  for (const LinkStatus& link : monitor_.links()) {
    if (link.up && !dialog.from_outside())
      dialog.notify(std::format("{}@{}", facilitator_name, link.node), {}, broadcast, message);
  }
  acknowledge(dialog, message);
}

void Matchmaker::pass_down(Dialog& dialog, const Message& message, Brokerage& brokerage) {
  for (const Child child : brokerage.children) {
    // The conversation cannot go on with a message missing.
    if (dialog.backlog_bytes(child) > max_subscriber_backlog_bytes)
      throw Failure("the receiver has fallen too far behind");
    dialog.send(child, message.performative(), message);
  }
}

void Matchmaker::pass_up(Dialog& dialog, const Message& message) {
  if (dialog.backlog_bytes(dialog.initiator()) > max_subscriber_backlog_bytes) throw fallen_behind(dialog.initiator());
  relay_reply(dialog, message);
}

void Matchmaker::watch_links(Dialog& dialog, const Message&, Subscription& subscription) {
  subscription = monitor_.link_changes().subscribe(dialog);
  for (const LinkStatus& link : monitor_.links()) {
    if (link.up) dialog.issue(Tables::profiles_asking, {link.node});
  }
}

void Matchmaker::follow_peer(Dialog& dialog, const Message& message) {
  const auto link = message.content<LinkStatus>();
  if (link.up) dialog.issue(Tables::profiles_asking, {link.node});
}

void Matchmaker::ask_peer(Dialog& dialog, const Message&, Following& following) {
  dialog.ask(std::format("{}@{}", facilitator_name, following.node), profiles_protocol, stream_all);
}

void Matchmaker::forget_peer(Dialog&, const Message&, Following& following) {
  const std::string suffix = lower_case("@" + following.node);
  std::erase_if(profiles_, [&](const auto& entry) { return entry.first.ends_with(suffix); });
}

// The content is a list with, for each agent, its name, a list of its advertisements and one of its subscriptions.
void Matchmaker::learn_profiles(Dialog& dialog, const Message& message, Following& following) {
  forget_peer(dialog, message, following);
  for (const Expression& agent : parse_expression(message.bytes()).items) {
    if (agent.items.size() != 3 || !within_limits(agent.items[1].items) || !within_limits(agent.items[2].items))
      continue;
    const std::string& name = agent.items[0].text;
    if (name.contains('@') || name.size() > max_word_bytes) continue;
    Profile& known = profile(name + "@" + following.node);
    known.advertisements = agent.items[1].items;
    known.subscriptions = agent.items[2].items;
  }
}

void Matchmaker::lead_peer(Dialog& dialog, const Message& message, Subscription& subscription) {
  if (dialog.principal().kind != Principal::Kind::peer) throw Failure("only a peer's facilitator asks for this");
  subscription = profile_changes_.subscribe(dialog);
  send_profiles(dialog, message);
}

void Matchmaker::send_profiles(Dialog& dialog, const Message&) {
  Expression agents;
  for (const auto& [key, each] : profiles_) {
    if (!exported(each.address)) continue;
    agents.items.push_back(
        {.items = {Expression::string(each.address), {.items = each.advertisements}, {.items = each.subscriptions}}});
  }
  dialog.send(tell, bytes(to_text(agents), kqml_language));
}

}  // namespace aques
