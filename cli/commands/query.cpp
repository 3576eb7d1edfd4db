#include <iostream>

#include "cli/admin.hpp"
#include "cli/commands/site_options.hpp"
#include "cli/delivery.hpp"
#include "cli/errors.hpp"
#include "cli/interrupt.hpp"
#include "cli/node.hpp"
#include "cli/read_file.hpp"
#include "cli/result_printer.hpp"
#include "cli/source_arguments.hpp"

namespace aques::cli {
namespace {

struct Arguments : DeliveryArguments, SiteArguments {
  std::string sql;
  std::string sql_file;
  double timeout_seconds = 0;
  bool no_pushdown = false;
  bool detach = false;
  std::string keeper;
  std::optional<double> idle_seconds;
};

std::string read_sql(const Arguments& arguments) {
  if (arguments.sql_file.empty()) {
    if (arguments.sql.empty()) throw WrongCall("no query: give its SQL, or -f FILE", "see `aques query --help`");
    return arguments.sql;
  }
  if (!arguments.sql.empty()) throw WrongCall("give the query as SQL or with --file, not both");
  const std::string sql = arguments.sql_file == "-" ? std::string(std::istreambuf_iterator<char>(std::cin), {})
                                                    : read_file(arguments.sql_file);
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  return sql.substr(sql.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

/// The order for the keeper, if the client wants its result kept.
std::optional<protocols::Keep> choose_keeping(const Arguments& arguments, const Profile& profile,
                                              const protocols::Evaluate& query) {
  const bool is_asked = arguments.detach || !arguments.keeper.empty() || arguments.idle_seconds;
  if (!is_asked && !profile.keeps) return std::nullopt;
  if (arguments.node.empty()) {
    if (!is_asked && profile.fewest_bytes) return std::nullopt;  // The plan is all that there is to save bytes in.
    throw WrongCall("only a running node can keep a result", "give --node DIR");
  }
  if (arguments.detach && (!arguments.output.empty() || !arguments.format.empty() || arguments.idle_seconds)) {
    throw WrongCall("--detach prints only the result's id, and takes no -o, --format or --idle",
                    "give -o and --format to `aques result fetch`");
  }
  if (!(arguments.idle_seconds.value_or(0) >= 0)) throw WrongCall("--idle cannot be negative");
  return protocols::Keep{query, arguments.keeper,
                         arguments.detach ? 0 : arguments.idle_seconds.value_or(profile.idle_seconds)};
}

void query(const Arguments& arguments) {
  check_site(arguments);
  const sql::Format format = choose_format(arguments);
  const Profile profile = choose_profile(arguments);
  const Settings settings{.sources = parse_sources(arguments.sources, arguments.options)};
  for (const auto& source : settings.sources) {
    if (std::error_code missing; std::filesystem::equivalent(source.url, arguments.output, missing)) {
      throw WrongCall("-o would replace the source \"" + source.name + "\"", "write the result to another file");
    }
  }
  if (!(arguments.timeout_seconds >= 0)) throw WrongCall("--timeout cannot be negative");
  const protocols::Evaluate query{.sql = read_sql(arguments),
                                  .timeout_seconds = arguments.timeout_seconds,
                                  .pushdown = !arguments.no_pushdown,
                                  .time_zone = arguments.time_zone,
                                  .fewest_bytes = profile.fewest_bytes};
  const auto keeping = choose_keeping(arguments, profile, query);

  const Interrupt interrupt(cancel_grace);
  const auto ask = [&](const AgentHandle& gui) {
    ResultPrinter printer(format, arguments.output);
    if (!keeping) return agents::run_query(gui, query, printer, interrupt.token());
    const std::string id = agents::keep_query(gui, *keeping, interrupt.token());
    if (arguments.detach) {
      std::cout << id << '\n';
      return;
    }
    std::cerr << "keeping result " + id + '\n';
    show_kept(gui, arguments.node, profile.fetch(id), printer, interrupt.token());
    try {
      agents::remove_result(gui, id);
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the client has its rows, and the result will expire.
    }
  };
  try {
    if (arguments.node.empty()) {
      Node node(settings);
      ask(agents::add_gui(node.federation()));
    } else {
      Federation federation = join_node(arguments.node);
      ask(agents::add_gui(federation, true));
    }
  } catch (const ClosedPipe&) {
    return;
  } catch (const Failure& failure) {
    std::cerr << describe(failure, query.sql);
    throw CLI::RuntimeError(status_failed);
  }
}

}  // namespace

void add_query_command(CLI::App& program) {
  const auto [app, arguments] =
      add_command(program, "query", "Answer one SQL query",
                  R"(  aques query -s sales=sales.csv "SELECT region, sum(amount) FROM sales GROUP BY region"
  aques query -s crm=postgresql://me@db/crm -s shop=shop.sqlite -f report.sql -o report.parquet
  aques query -s log='logs/*.csv' --option log.date_format=%d/%m/%Y "DESCRIBE log"
  aques query --node ~/office "SHOW TABLES"
  aques query --node ~/office --detach -f report.sql
  aques query --node ~/office "EXPLAIN SELECT * FROM crm.customers WHERE id = 7")",
                  query);
  app.add_option("SQL", arguments.sql, "The query")->type_name("");
  app.add_option("-f,--file", arguments.sql_file, "Read the query from a file, or from standard input with -")
      ->type_name("FILE");
  add_site_options(app, arguments);
  add_delivery_options(app, arguments);
  app.add_option("--timeout", arguments.timeout_seconds, "Cancel the query after this long")->type_name("SECONDS");
  app.add_flag("--no-pushdown", arguments.no_pushdown, "Read whole columns and compute everything here");
  app.add_flag("--detach", arguments.detach, "Print an id for `aques result`, and leave the query running");
  app.add_option("--idle", arguments.idle_seconds, "Keep the result if this client leaves, or reads nothing this long")
      ->type_name("SECONDS");
  app.add_option("--keeper", arguments.keeper, "Keep the result at this peer")->type_name("PEER");
}

}  // namespace aques::cli
