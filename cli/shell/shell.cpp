#include "cli/shell/shell.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <format>
#include <iostream>

#include "agents/gui/gui.hpp"
#include "agents/gui/wire/inventory.hpp"
#include "cli/errors.hpp"
#include "cli/result_printer.hpp"
#include "cli/shell/completion.hpp"
#include "cli/shell/line_editor.hpp"
#include "cli/shell/pager.hpp"

namespace aques::cli {
namespace {

using std::chrono::steady_clock;

/// Completion goes on without the names that take longer to come.
constexpr std::chrono::seconds completion_patience{2};
constexpr std::string_view blanks = " \t\r\n";

constexpr std::string_view help =
    R"(End SQL with a semicolon. Tab completes, the arrows move through lines and history, and Ctrl-C cancels.
  \d                       list the tables
  \d TABLE                 list a table's columns
  \format table|csv|json   choose how rows are written
  \timing [on|off]         show how long each query takes
  \pager [on|off]          send what does not fit the screen to $PAGER
  \q                       quit, as Ctrl-D does
)";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

bool is_meta(std::string_view entry) {
  entry = trimmed(entry);
  return entry.starts_with('\\') || entry == "quit" || entry == "exit" || entry == "help";
}

bool is_complete(std::string_view entry) {
  const auto tokens = sql::pg::tokenize(entry);
  return tokens.empty() || tokens.back().is(";") || is_meta(entry);
}

std::filesystem::path history_file() {
  if (const char* state = std::getenv("XDG_STATE_HOME")) return std::filesystem::path(state) / "aques/history";
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::filesystem::path(home) / ".local/state/aques/history";
}

/// Shows one result, and watches for Ctrl-C meanwhile.
class Screen : public agents::ResultView {
 public:
  Screen(ShellSignals& signals, sql::Format format, bool may_page)
      : signals_(signals), format_(format), pager_(may_page) {}

  void begin(const protocols::Header& header) override {
    command_ = header.command;
    if (!command_.empty()) return;
    writer_.emplace(header.is_text ? sql::Format::text : format_, header.columns, [this](std::string_view text) {
      progress_.close();
      const auto before = steady_clock::now();
      pager_.write(text);
      started_ += steady_clock::now() - before;  // The reader's time is not the query's.
    });
  }
  void add(std::string_view page) override { writer_->add(page); }
  void end(const protocols::Totals& totals) override {
    progress_.close();
    if (writer_) return writer_->finish(totals.rows);
    pager_.write(totals.rows == 0 ? command_ + "\n" : std::format("{} {}\n", command_, totals.rows));
  }
  void tick(const protocols::Progress& latest) override {
    for (int signal = 0; (signal = signals_.take()) != 0;) {
      if (signal != SIGWINCH) throw sql::Error("the query was cancelled");
    }
    progress_.update(latest, writer_ ? writer_->rows() : 0);
  }

  std::chrono::duration<double, std::milli> elapsed() const { return steady_clock::now() - started_; }

 private:
  ShellSignals& signals_;
  sql::Format format_;
  Pager pager_;
  ProgressLine progress_;
  std::optional<sql::ResultWriter> writer_;
  std::string command_;
  steady_clock::time_point started_ = steady_clock::now();
};

class Shell {
 public:
  Shell(const AgentHandle& gui, ShellSignals& signals, std::string time_zone)
      : gui_(gui), signals_(signals), time_zone_(std::move(time_zone)) {}

  void converse(const std::string& name) {
    is_timed_ = is_paged_ = true;
    LineEditor editor(signals_, {is_complete, [this](auto entry, auto word) { return complete(entry, word); }},
                      history_file());
    std::cout << "End SQL with a semicolon. \\? shows help, and \\q quits.\n" << std::flush;
    while (!has_quit_ && !signals_.must_exit()) {
      const auto entry = editor.read(name + "> ");
      if (!entry) return void(std::cout << '\n');
      run(*entry);
      while (signals_.take() != 0) {  // A Ctrl-C in the pager was not meant for the next entry.
      }
    }
  }

  bool follow(std::istream& script) {
    std::string entry;
    for (std::string line; !has_quit_ && std::getline(script, line);) {
      const bool was_empty = entry.empty();
      entry += line + '\n';
      if ((was_empty || line.contains(';')) && is_complete(entry) && !run(std::exchange(entry, {}))) return false;
    }
    return run(entry);
  }

 private:
  /// Stops at the first statement that fails.
  bool run(std::string_view entry) {
    std::string sql;
    try {
      if (is_meta(entry)) return obey(trimmed(entry), sql), true;
      const auto tokens = sql::pg::tokenize(entry);
      for (const auto statement : sql::pg::split_statements(tokens)) ask(sql.assign(text_of(statement)));
      return true;
    } catch (const ClosedPipe&) {
      has_quit_ = !is_paged_ && ::isatty(STDOUT_FILENO) == 0;
      return true;
    } catch (const std::exception& failure) {
      std::cerr << describe(failure, sql);
      return false;
    }
  }

  void obey(std::string_view line, std::string& sql) {
    if (line.ends_with(';')) line.remove_suffix(1);
    const std::string word(line.substr(0, line.find_first_of(blanks)));
    const std::string argument(trimmed(line.substr(word.size())));
    const auto toggle = [&](bool& flag) {
      if (!argument.empty() && argument != "on" && argument != "off") throw sql::Error(word + " takes on or off");
      flag = argument.empty() ? !flag : argument == "on";
      std::cerr << word.substr(1) << (flag ? " is on\n" : " is off\n");
    };
    if (word == "\\q" || word == "quit" || word == "exit") return void(has_quit_ = true);
    if (word == "\\?" || word == "help") return void(std::cout << help << std::flush);
    if (word == "\\d" || word == "\\dt") return ask(sql = argument.empty() ? "SHOW TABLES" : "DESCRIBE " + argument);
    if (word == "\\timing") return toggle(is_timed_);
    if (word == "\\pager") return toggle(is_paged_);
    if (word != "\\format") throw sql::Error("there is no command " + word, "\\? lists them");
    if (argument != "table" && argument != "csv" && argument != "json")
      throw sql::Error("\\format takes table, csv or json");
    format_ = argument == "csv" ? sql::Format::csv : argument == "json" ? sql::Format::json : sql::Format::table;
  }

  void ask(const std::string& sql) {
    std::optional<Screen> screen(std::in_place, signals_, format_, is_paged_);
    agents::run_query(gui_, {.sql = sql, .time_zone = time_zone_}, *screen, {});
    const double milliseconds = screen->elapsed().count();
    screen.reset();
    if (is_timed_) std::cerr << std::format("Time: {:.1f} ms\n", milliseconds);
  }

  std::vector<std::string> complete(std::string_view entry, std::string_view word) const {
    wire::RegistryInventory inventory(gui_, {}, [deadline = steady_clock::now() + completion_patience] {
      if (steady_clock::now() > deadline) throw sql::Error("the catalog is slow");
    });
    try {
      return completions(inventory, entry, word);
    } catch (const std::exception&) {
      return {};
    }
  }

  const AgentHandle& gui_;
  ShellSignals& signals_;
  std::string time_zone_;
  sql::Format format_ = sql::Format::table;
  bool is_timed_ = false;
  bool is_paged_ = false;
  bool has_quit_ = false;
};

}  // namespace

bool run_shell(const AgentHandle& gui, ShellSignals& signals, const std::string& name, const std::string& time_zone) {
  Shell shell(gui, signals, time_zone);
  if (::isatty(STDIN_FILENO) == 0) return shell.follow(std::cin);
  shell.converse(name);
  return true;
}

}  // namespace aques::cli
