#include <unistd.h>

#include <iostream>

#include "cli/admin.hpp"
#include "cli/commands/commands.hpp"
#include "cli/errors.hpp"
#include "cli/interrupt.hpp"
#include "cli/node.hpp"
#include "cli/read_file.hpp"
#include "cli/result_printer.hpp"
#include "cli/source_arguments.hpp"

namespace aques::cli {
namespace {

/// How long Ctrl-C waits for the sources to hear of it.
constexpr std::chrono::seconds cancel_grace{3};

struct Arguments {
  std::string sql;
  std::string sql_file;
  std::vector<std::string> sources;
  std::vector<std::string> options;
  std::string node;
  std::string format;
  std::string output;
  double timeout_seconds = 0;
  bool no_pushdown = false;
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

sql::Format choose_format(const Arguments& arguments) {
  const std::string extension = std::filesystem::path(arguments.output).extension();
  const std::string name = arguments.format.empty() ? extension : "." + arguments.format;
  if (same_word(name, ".csv")) return sql::Format::csv;
  if (same_word(name, ".json")) return sql::Format::json;
  if (same_word(name, ".parquet")) {
    if (arguments.output.empty() && ::isatty(STDOUT_FILENO) != 0) throw WrongCall("Parquet needs -o FILE, or a pipe");
    return sql::Format::parquet;
  }
  // A table under such a name would pass for what it is not.
  constexpr std::array foreign{".gz", ".jsonl", ".ndjson", ".tsv", ".xls", ".xlsx", ".zip", ".zst"};
  const bool is_foreign = std::ranges::any_of(foreign, [&](const char* other) { return same_word(name, other); });
  if (same_word(name, ".table") || (arguments.format.empty() && !is_foreign)) return sql::Format::table;
  throw WrongCall("cannot write the format \"" + name.substr(1) + "\"", "--format takes table, csv, json or parquet");
}

void query(const Arguments& arguments) {
  if (!arguments.node.empty() && !arguments.sources.empty()) {
    throw WrongCall("-s cannot be used with --node, which has its own sources", "add one with `aques source add`");
  }
  const sql::Format format = choose_format(arguments);
  const Settings settings{.sources = parse_sources(arguments.sources, arguments.options)};
  for (const auto& source : settings.sources) {
    if (std::error_code missing; std::filesystem::equivalent(source.url, arguments.output, missing)) {
      throw WrongCall("-o would replace the source \"" + source.name + "\"", "write the result to another file");
    }
  }
  if (!(arguments.timeout_seconds >= 0)) throw WrongCall("--timeout cannot be negative");
  const protocols::Evaluate query{
      .sql = read_sql(arguments), .timeout_seconds = arguments.timeout_seconds, .pushdown = !arguments.no_pushdown};

  const Interrupt interrupt(cancel_grace);
  const auto ask = [&](const AgentHandle& gui) {
    ResultPrinter printer(format, arguments.output);
    agents::run_query(gui, query, printer, interrupt.token());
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
  aques query --node ~/office "EXPLAIN SELECT * FROM crm.customers WHERE id = 7")",
                  query);
  app.add_option("SQL", arguments.sql, "The query")->type_name("");
  app.add_option("-f,--file", arguments.sql_file, "Read the query from a file, or from standard input with -")
      ->type_name("FILE");
  app.add_option("--node", arguments.node, "Ask the node that is running in this folder")->type_name("DIR");
  app.add_option("-s,--source", arguments.sources, "A database URL, or the path of a database, file, glob or folder")
      ->type_name("NAME=URL")
      ->allow_extra_args(false);
  app.add_option("--option", arguments.options, "An option of a source given with -s")
      ->type_name("NAME.KEY=VALUE")
      ->allow_extra_args(false);
  app.add_option("--format", arguments.format, "table, csv, json or parquet; by default as -o ends, or table")
      ->type_name("FORMAT");
  app.add_option("-o,--output", arguments.output, "Write the result to this file, whole or not at all")
      ->type_name("FILE");
  app.add_option("--timeout", arguments.timeout_seconds, "Cancel the query after this long")->type_name("SECONDS");
  app.add_flag("--no-pushdown", arguments.no_pushdown, "Read whole columns and compute everything here");
}

}  // namespace aques::cli
