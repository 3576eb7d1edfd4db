#include <csignal>
#include <iostream>

#include "cli/commands/commands.hpp"
#include "cli/errors.hpp"
#include "cli/log.hpp"

namespace aques::cli {
namespace {

void describe_program(CLI::App& program) {
  program.set_version_flag("--version", "aques " AQUES_VERSION);
  program.require_subcommand(0, 1);
  program.get_formatter()->enable_footer_formatting(false);
  program.get_formatter()->column_width(32);
  program.footer(
      "EXAMPLES:\n"
      "  aques query -s sales=sales.csv \"SELECT count(*) FROM sales\"\n"
      "  aques query --help");
  add_query_command(program);
  add_result_command(program);
  add_shell_command(program);
  add_init_command(program);
  add_source_command(program);
  add_id_command(program);
  add_peer_command(program);
  add_key_command(program);
  add_user_command(program);
  add_serve_command(program);
  add_status_command(program);
  add_trace_command(program);
  add_send_command(program);
  add_protocols_command(program);
}

/// Says what is wrong with a command line, and whose help explains it.
WrongCall explain(const CLI::App& program, const CLI::ParseError& failure) {
  std::string words = program.get_name();
  const CLI::App* command = &program;
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    words += " " + command->get_name();
  }
  std::string message = failure.what();
  if (const auto extras = command->remaining(); !extras.empty()) {
    // Only a plain word is repeated: a URL could hold a password.
    const std::string word = extras.front().substr(0, extras.front().find_first_of("=:"));
    const bool wants_command = !command->get_subcommands({}).empty() && !word.starts_with('-');
    message = (wants_command ? "unknown command \"" : "unexpected argument \"") + word + "\"";
  }
  return WrongCall(message, "see `" + words + " --help`");
}

int run(int argc, char** argv) {
  CLI::App program("One SQL query over databases and files at many sites.", "aques");
  try {
    describe_program(program);
    program.parse(argc, argv);
    if (!program.get_subcommands().empty()) return 0;
    std::cerr << program.help();
    return status_wrong_call;
  } catch (const CLI::RuntimeError& reported) {
    return reported.get_exit_code();
  } catch (const CLI::Success& request) {
    return program.exit(request);
  } catch (const CLI::ParseError& failure) {
    std::cerr << describe(explain(program, failure));
    return status_wrong_call;
  } catch (const WrongCall& failure) {
    std::cerr << describe(failure);
    return status_wrong_call;
  } catch (const std::exception& failure) {
    std::cerr << describe(failure);
    return status_failed;
  }
}

}  // namespace
}  // namespace aques::cli

int main(int argc, char** argv) {
  // A reader or a server that has gone shows as a failed write, not as a signal.
  std::signal(SIGPIPE, SIG_IGN);
  aques::cli::start_log(false);
  return aques::cli::run(argc, argv);
}
