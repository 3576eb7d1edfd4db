#include "agents/gui/gui.hpp"

#include "protocols/client.hpp"

namespace aques::agents {
namespace {

constexpr std::chrono::milliseconds tick_interval{200};

struct Gui {
  struct Asking {
    protocols::Evaluate query;
    Child facilitator = Child::none;
  };

  static void ask(Dialog& dialog, const Message&, Asking& asking) {
    asking.facilitator = dialog.ask(facilitator_name, evaluate, asking.query);
  }
  static void deliver(Dialog& dialog, const Message& message) { dialog.send(message.performative(), message); }
  static void pass_credit(Dialog& dialog, const Message& message, Asking& asking) {
    dialog.send(asking.facilitator, credit, message);
  }
};

}  // namespace

AgentHandle add_gui(Federation& federation, bool numbered) {
  return federation.add("gui", std::make_shared<Gui>(), {.placement = Placement::router_thread, .numbered = numbered});
}

std::vector<Protocol> gui_tables() { return {protocols::client_querying<Gui>}; }

void run_query(const AgentHandle& gui, const protocols::Evaluate& query, ResultView& view, const std::stop_token& stop,
               const Principal& principal) {
  const Conversation conversation = gui.issue(protocols::client_querying<Gui>, {query}, principal);
  const std::stop_callback cancel_on_stop(stop, [&] { conversation.cancel(); });
  protocols::Progress progress;
  while (!conversation.ended()) {
    if (const std::optional<Message> message = conversation.receive(tick_interval)) {
      const Performative performative = message->performative();
      if (performative == sorry || performative == error) throw message->failure();
      if (performative == eos) return view.end(message->content<protocols::Totals>());
      if (performative == tell) {
        view.add(message->bytes());
        conversation.send(credit);
      } else if (performative == reply) {
        view.begin(message->content<protocols::Header>());
      } else {
        progress = message->content<protocols::Progress>();
      }
    }
    view.tick(progress);
  }
  throw Failure("the node stopped before the query ended");
}

}  // namespace aques::agents
