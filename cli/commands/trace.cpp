#include <iostream>

#include "cli/admin.hpp"
#include "cli/commands/commands.hpp"
#include "cli/interrupt.hpp"
#include "facilitator/federation.hpp"

namespace aques::cli {
namespace {

struct Arguments : NodeArguments {
  std::vector<std::string> agents;
  std::string dialog;
  size_t width = 80;
  bool mermaid = false;
};

bool is_wanted(const Arguments& arguments, const TraceEvent& event) {
  const auto takes_part = [&](const std::string& agent) {
    return same_word(agent, event.sender) || same_word(agent, event.receiver);
  };
  return (arguments.agents.empty() || std::ranges::any_of(arguments.agents, takes_part)) &&
         (arguments.dialog.empty() || same_word(arguments.dialog, event.dialog_label()));
}

void trace(const Arguments& arguments) {
  const Interrupt interrupt(std::chrono::seconds(2));
  Federation federation = join_node(arguments.folder);
  const Conversation events = federation.ask(facilitator_name, trace_protocol, subscribe);
  events.answer();
  // The `eos` that ends the trace comes after every event before it.
  const std::stop_callback stop(interrupt.token(), [&] { events.send(discard); });
  std::cerr << "tracing " << arguments.folder << "; Ctrl-C ends it\n";
  if (arguments.mermaid) std::cout << "sequenceDiagram\n";
  while (std::cout.flush()) {
    const Message message = events.answer();
    if (message.performative() == eos) return;
    const TraceEvent event = TraceEvent::parse(message);
    if (!is_wanted(arguments, event)) continue;
    std::cout << (arguments.mermaid ? to_mermaid(event) : to_text(event, arguments.width)) << '\n';
  }
}

}  // namespace

void add_trace_command(CLI::App& program) {
  const auto [app, arguments] = add_node_command(program, "trace", "Show a running node's messages as they pass",
                                                 "  aques trace ~/office --agent parser --width 400\n"
                                                 "  aques trace ~/office --mermaid > conversation.mmd",
                                                 trace);
  app.add_option("--agent", arguments.agents, "Only messages from or to this agent")
      ->type_name("NAME")
      ->allow_extra_args(false);
  app.add_option("--dialog", arguments.dialog, "Only messages with this :dialog")->type_name("ID");
  app.add_option("--width", arguments.width, "Bytes to show of each content, up to 4096")->type_name("N");
  app.add_flag("--mermaid", arguments.mermaid, "As a Mermaid sequence diagram");
}

}  // namespace aques::cli
