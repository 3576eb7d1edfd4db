#include <algorithm>
#include <format>
#include <iostream>

#include "cli/admin.hpp"
#include "cli/commands/commands.hpp"
#include "cli/csv_continuation.hpp"
#include "cli/delivery.hpp"
#include "cli/errors.hpp"
#include "cli/interrupt.hpp"
#include "cli/result_printer.hpp"
#include "sql/output/text_table.hpp"

namespace aques::cli {
namespace {

/// How much of a query's SQL the list shows.
constexpr size_t shown_sql_characters = 60;

struct Arguments : NodeArguments, DeliveryArguments {
  std::string id;
  std::string keeper;
  int64_t from_row = 0;
  std::string resumed_file;
};

std::string in_one_short_line(const std::string& sql) {
  std::string line;
  size_t characters = 0;
  for (const char c : sql) {
    const bool is_space = c == ' ' || c == '\t' || c == '\r' || c == '\n';
    if (is_space && (line.empty() || line.back() == ' ')) continue;
    if ((c & 0xc0) != 0x80 && ++characters > shown_sql_characters) return line + "...";
    line += is_space ? ' ' : c;
  }
  return line;
}

std::string time_text(int64_t ms) {
  return std::format("{:%F %TZ}", std::chrono::sys_seconds(std::chrono::seconds(ms / 1000)));
}

void list(const Arguments& arguments) {
  Federation federation = join_node(arguments.folder);
  sql::TextTable table({"id", "state", "rows", "bytes", "started", "expires", "query", "failure"});
  for (const auto& result : agents::list_results(agents::add_gui(federation, true), {}, arguments.keeper)) {
    table.add({result.id, nlohmann::json(result.state).get<std::string>(), std::to_string(result.rows),
               std::to_string(result.bytes), time_text(result.started_ms), time_text(result.expires_ms),
               in_one_short_line(result.sql),
               result.failure.is_null() ? "" : in_one_short_line(Failure::parse(result.failure.dump()).what())});
  }
  std::cout << table.take();
}

void fetch(const Arguments& arguments) {
  const bool resumes = !arguments.resumed_file.empty();
  const sql::Format format = choose_format(arguments);
  if (arguments.from_row < 0) throw WrongCall("--from cannot be negative");
  if (resumes && (arguments.from_row > 0 || !arguments.output.empty() ||
                  (!arguments.format.empty() && format != sql::Format::csv))) {
    throw WrongCall("--resume completes a CSV file, and takes no --from, -o or other --format");
  }
  protocols::Fetch order = choose_profile(arguments).fetch(arguments.id);

  const Interrupt interrupt(cancel_grace);
  Federation federation = join_node(arguments.folder);
  const AgentHandle gui = agents::add_gui(federation, true);
  if (resumes) {
    CsvContinuation continuation(arguments.resumed_file);
    order.from_row = continuation.rows();
    return show_kept(gui, arguments.folder, order, continuation, interrupt.token());
  }
  try {
    ResultPrinter printer(format, arguments.output);
    order.from_row = arguments.from_row;
    show_kept(gui, arguments.folder, order, printer, interrupt.token());
  } catch (const ClosedPipe&) {
    return;
  }
}

void remove(const Arguments& arguments) {
  Federation federation = join_node(arguments.folder);
  agents::remove_result(agents::add_gui(federation, true), arguments.id);
  std::cout << "cancelled result " << arguments.id << '\n';
}

}  // namespace

void add_result_command(CLI::App& program) {
  const std::string examples =
      "  id=$(aques query --node ~/office --detach \"SELECT * FROM sales.orders\")\n"
      "  aques result fetch ~/office $id -o orders.parquet\n"
      "  aques result fetch ~/office $id --resume orders.csv";
  CLI::App& result = *program.add_subcommand("result", "List, fetch or cancel the results that a node keeps");
  result.require_subcommand(1)->footer("EXAMPLES:\n" + examples);
  const auto add_id = [](const Command<Arguments>& command) {
    command.app.add_option("ID", command.arguments.id, "The result's id")->required()->type_name("");
  };

  const auto listing = add_node_command(result, "list", "List your results", "  aques result list ~/office", list);
  listing.app.add_option("--keeper", listing.arguments.keeper, "Those that this peer keeps")->type_name("PEER");

  const auto fetching = add_node_command(result, "fetch", "Get a result, as its rows come", examples, fetch);
  add_id(fetching);
  add_delivery_options(fetching.app, fetching.arguments);
  fetching.app.add_option("--from", fetching.arguments.from_row, "Leave out this many rows")->type_name("ROWS");
  fetching.app.add_option("--resume", fetching.arguments.resumed_file, "Add the rows that this CSV file still lacks")
      ->type_name("FILE");

  add_id(add_node_command(result, "cancel", "Stop a result's query, and remove the result",
                          "  aques result cancel ~/office 5f0c2a91be07", remove));
}

}  // namespace aques::cli
