#include <iostream>

#include "cli/admin.hpp"
#include "cli/commands/commands.hpp"
#include "cli/errors.hpp"
#include "facilitator/federation.hpp"
#include "facilitator/matchmaking.hpp"
#include "sql/output/printable.hpp"

namespace aques::cli {
namespace {

struct Arguments : NodeArguments {
  std::string message;
};

Message read_message(const std::string& text) {
  try {
    return to_message(parse_expression(text));
  } catch (const Failure& failure) {
    throw WrongCall(failure.what(), "see `aques send --help`");
  }
}

void send(const Arguments& arguments) {
  const Message message = read_message(arguments.message);
  const std::string_view receiver = message.receiver().empty() ? facilitator_name : message.receiver();
  Federation federation = join_node(arguments.folder);
  const Conversation conversation = federation.ask(receiver, message.protocol(), message.performative(), message);
  const std::optional<std::string> label = message.parameter("reply-with");
  while (const std::optional<Message> answer = conversation.receive()) {
    if (answer->performative() == sorry || answer->performative() == error) throw answer->failure();
    Expression text = to_expression(*answer);
    if (label && text.find("in-reply-to") == nullptr) text.add("in-reply-to", Expression::atom(*label));
    if (!(std::cout << sql::printable(to_text(text)) << '\n' << std::flush)) return;
    if (message.performative() == evaluate && answer->performative() == tell) conversation.send(credit);
  }
}

}  // namespace

void add_send_command(CLI::App& program) {
  const auto [app, arguments] =
      add_node_command(program, "send", "Send one KQML message to a running node, and print the replies",
                       "  aques send ~/office '(ask-one :receiver doubler :content 21)'\n"
                       "  aques send ~/office '(evaluate :language sql :content \"SELECT 42\")'",
                       send);
  app.add_option("MESSAGE", arguments.message, "Without :receiver, it goes to the facilitator")
      ->required()
      ->type_name("");
}

}  // namespace aques::cli
