#include "cli/shell/line_editor.hpp"

#include <fcntl.h>
#include <poll.h>

#include <cstdio>  // Readline's headers need it first.
// clang-format off
#include <readline/history.h>
#include <readline/readline.h>
// clang-format on

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <utility>

namespace aques::cli {
namespace {

constexpr int max_history_entries = 2000;
/// Stands for a line break within an entry in the history file.
constexpr char stored_break = '\x01';

std::string_view buffer() { return {rl_line_buffer, static_cast<size_t>(rl_end)}; }

size_t line_start(size_t position) { return buffer().substr(0, position).rfind('\n') + 1; }

/// Puts the cursor in its column of the line that starts at `start`.
int move_to_line(size_t start) {
  const size_t end = std::min(buffer().find('\n', start), buffer().size());
  size_t point = std::min(start + (rl_point - line_start(rl_point)), end);
  while (point < end && (buffer()[point] & 0xc0) == 0x80) ++point;
  rl_point = static_cast<int>(point);
  return 0;
}

/// While the arrows leaf through the history, they do not stop at each line of an entry.
bool is_leafing() { return rl_point == rl_end && current_history() != nullptr && current_history()->line == buffer(); }

int go_up(int count, int key) {
  const size_t start = line_start(rl_point);
  return start == 0 || is_leafing() ? rl_get_previous_history(count, key) : move_to_line(line_start(start - 1));
}

int go_down(int count, int key) {
  const size_t end = buffer().find('\n', rl_point);
  return end == std::string_view::npos ? rl_get_next_history(count, key) : move_to_line(end + 1);
}

}  // namespace

LineEditor*& LineEditor::current() {
  static LineEditor* editor = nullptr;
  return editor;
}

LineEditor::LineEditor(ShellSignals& signals, Language language, std::filesystem::path history_file)
    : signals_(signals), language_(std::move(language)), history_file_(std::move(history_file)) {
  current() = this;
  rl_readline_name = "aques";
  rl_catch_signals = rl_catch_sigwinch = 0;
  rl_change_environment = 0;  // Other threads read it.
  rl_attempted_completion_function = complete;
  rl_completer_word_break_characters = " \t\n,;()=<>+*/|";
  rl_variable_bind("completion-ignore-case", "on");
  rl_initialize();
  for (const char key : {'\r', '\n'}) rl_bind_key(key, enter);
  for (const char* keys : {"\\e[A", "\\eOA"}) rl_bind_keyseq(keys, go_up);
  for (const char* keys : {"\\e[B", "\\eOB"}) rl_bind_keyseq(keys, go_down);
  stifle_history(max_history_entries);
  load_history();
}

LineEditor::~LineEditor() {
  rl_callback_handler_remove();
  current() = nullptr;
}

std::optional<std::string> LineEditor::read(const std::string& prompt) {
  rl_reset_screen_size();
  rl_callback_handler_install(prompt.c_str(), accept);
  for (is_reading_ = true; is_reading_;) {
    std::array<pollfd, 2> events{{{STDIN_FILENO, POLLIN}, {signals_.descriptor(), POLLIN}}};
    ::poll(events.data(), events.size(), -1);
    const int signal = signals_.take();
    if (signal == SIGWINCH) {
      rl_resize_terminal();
    } else if (signal != 0) {
      rl_callback_sigcleanup();
      rl_point = rl_end;
      rl_redisplay();
      rl_callback_handler_remove();
      std::puts("^C");
      return signals_.must_exit() ? std::nullopt : std::optional<std::string>("");
    } else if (events[0].revents != 0) {
      rl_callback_read_char();
    }
  }
  if (entry_ && entry_->find_first_not_of(" \t\n") != std::string::npos) remember(*entry_);
  return std::exchange(entry_, {});
}

int LineEditor::enter(int count, int key) {
  if (current()->language_.is_complete(buffer())) return rl_newline(count, key);
  rl_insert_text("\n");
  return 0;
}

void LineEditor::accept(char* line) {
  if (line != nullptr) current()->entry_ = line;
  rl_free(line);
  current()->is_reading_ = false;
  rl_callback_handler_remove();
}

char** LineEditor::complete(const char* word, int /*start*/, int /*end*/) {
  rl_attempted_completion_over = 1;  // File names are no use here.
  auto& candidates = current()->candidates_ = current()->language_.complete(buffer(), word);
  if (candidates.size() == 1 && candidates[0].ends_with('.')) rl_completion_suppress_append = 1;
  return rl_completion_matches(word, [](const char* /*word*/, int given) {
    const auto& all = current()->candidates_;
    return std::cmp_less(given, all.size()) ? ::strdup(all[given].c_str()) : nullptr;
  });
}

void LineEditor::load_history() const {
  if (history_file_.empty()) return;
  std::error_code ignored;  // A shell without a history is still a shell.
  std::filesystem::create_directories(history_file_.parent_path(), ignored);
  ::close(::open(history_file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  history_truncate_file(history_file_.c_str(), max_history_entries);
  std::ifstream file(history_file_);
  for (std::string entry; std::getline(file, entry);) {
    std::ranges::replace(entry, stored_break, '\n');
    add_history(entry.c_str());
  }
}

void LineEditor::remember(std::string entry) const {
  const HIST_ENTRY* last = history_get(history_base + history_length - 1);
  if (last != nullptr && last->line == entry) return;
  add_history(entry.c_str());
  std::ranges::replace(entry, '\n', stored_break);
  if (!history_file_.empty()) std::ofstream(history_file_, std::ios::app) << entry + '\n';
}

}  // namespace aques::cli
