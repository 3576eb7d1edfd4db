#include "agents/gui/gui.hpp"

#include "protocols/client.hpp"
#include "protocols/failures.hpp"
#include "protocols/keep.hpp"
#include "sql/pages/compression.hpp"

namespace aques::agents {
namespace {

using namespace protocols;

constexpr std::chrono::milliseconds tick_interval{200};

struct Gui {
  struct Asking {
    Message question;
    Child answerer = Child::none;
  };

  static void ask(Dialog& dialog, const Message&, Asking& asking) {
    const Message question = std::move(asking.question);
    asking.answerer = dialog.ask(question.receiver(), question.protocol(), question.performative(), question);
  }
  static void deliver(Dialog& dialog, const Message& message) { dialog.send(message.performative(), message); }
  static void pass_credit(Dialog& dialog, const Message& message, Asking& asking) {
    dialog.send(asking.answerer, credit, message);
  }
};

/// A client knows nothing of the agent that was missing.
Failure in_clients_words(const Failure& failure) {
  const std::string_view cause = failure.what();
  const bool leads_no_queries_yet = cause.starts_with("agent \"facilitator\" does not expect");
  if (!leads_no_queries_yet && !(is_gone(failure) && cause.contains("agent \""))) return failure;
  return Failure(std::string("the node is starting or stopping: ") + failure.what(), "try again once it is ready");
}

void show(const Conversation& conversation, ResultView& view, const std::stop_token& stop) {
  const std::stop_callback cancel_on_stop(stop, [&] { conversation.cancel(); });
  Progress latest;
  while (!conversation.ended()) {
    if (const std::optional<Message> message = conversation.receive(tick_interval)) {
      const Performative performative = message->performative();
      if (performative == sorry || performative == error) throw in_clients_words(message->failure());
      if (performative == eos) return view.end(message->content<Totals>());
      if (performative == tell) {
        if (message->language() == compressed_page_language) {
          view.add(sql::expand_page(message->bytes()));
        } else {
          view.add(message->bytes());
        }
        conversation.send(credit);
      } else if (performative == reply) {
        view.begin(message->content<Header>());
      } else {
        latest = message->content<Progress>();
      }
    }
    view.tick(latest);
  }
  throw Failure("the node stopped before the query ended");
}

/// A result's id, taken apart.
struct Place {
  explicit Place(const std::string& whole_id) : id(whole_id.substr(0, whole_id.find('@'))) {
    if (id.size() < whole_id.size()) peer = whole_id.substr(id.size() + 1);
  }
  std::string id;
  std::string peer;
};

Conversation claim(const AgentHandle& gui, Performative performative, const Place& place, const Principal& principal) {
  return gui.ask(keeper_for(principal, place.peer), results_protocol, performative, place.id, principal);
}

KeptResult read_result(const Message& message, const std::string& peer) {
  auto result = message.content<KeptResult>();
  result.id = located(result.id, peer);
  return result;
}

}  // namespace

AgentHandle add_gui(Federation& federation, bool numbered) {
  return federation.add("gui", std::make_shared<Gui>(), {.placement = Placement::router_thread, .numbered = numbered});
}

std::vector<Protocol> gui_tables() { return {client_querying<Gui>}; }

void run_query(const AgentHandle& gui, const Evaluate& query, ResultView& view, const std::stop_token& stop,
               const Principal& principal) {
  show(open_query(gui, query, principal), view, stop);
}

Conversation open_query(const AgentHandle& gui, const Evaluate& query, const Principal& principal) {
  return gui.issue(client_querying<Gui>, {Message({.performative = evaluate, .receiver = facilitator_name}, query)},
                   principal);
}

std::string keep_query(const AgentHandle& gui, const Keep& order, const std::stop_token& stop,
                       const Principal& principal) {
  const Conversation conversation = gui.ask(keeper_name, keep_protocol, achieve, order, principal);
  const std::stop_callback cancel_on_stop(stop, [&] { conversation.cancel(); });
  try {
    return conversation.answer().content<std::string>();
  } catch (const Failure& failure) {
    throw in_clients_words(failure);
  }
}

void fetch_result(const AgentHandle& gui, Fetch order, ResultView& view, const std::stop_token& stop,
                  const Principal& principal) {
  const Place place(order.id);
  const std::string keeper = keeper_for(principal, place.peer);
  order.id = place.id;
  const Message question({.performative = stream_all, .receiver = keeper, .protocol = fetch_protocol}, order);
  show(gui.issue(client_querying<Gui>, {question}, principal), view, stop);
}

std::vector<KeptResult> list_results(const AgentHandle& gui, const Principal& principal, const std::string& keeper) {
  const Conversation conversation = claim(gui, ask_all, Place(located("", keeper)), principal);
  std::vector<KeptResult> results;
  for (Message message = conversation.answer(); message.performative() == tell; message = conversation.answer()) {
    results.push_back(read_result(message, keeper));
  }
  return results;
}

KeptResult describe_result(const AgentHandle& gui, const std::string& id, const Principal& principal) {
  const Place place(id);
  return read_result(claim(gui, ask_one, place, principal).answer(), place.peer);
}

void stop_result(const AgentHandle& gui, const std::string& id, const Principal& principal) {
  claim(gui, halt, Place(id), principal).wait();
}

void remove_result(const AgentHandle& gui, const std::string& id, const Principal& principal) {
  claim(gui, discard, Place(id), principal).wait();
}

}  // namespace aques::agents
