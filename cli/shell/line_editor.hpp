#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/shell/signals.hpp"

namespace aques::cli {

/// Reads entries from the terminal with readline. An entry of several lines is edited, and remembered, as one.
/// Readline's state is the process's, so there can be only one.
class LineEditor {
 public:
  struct Language {
    /// Whether Enter ends this entry, rather than starting a new line in it.
    std::function<bool(std::string_view entry)> is_complete;
    /// What `word`, in `entry`, could be the start of.
    std::function<std::vector<std::string>(std::string_view entry, std::string_view word)> complete;
  };

  /// An empty `history_file` keeps no history between runs.
  LineEditor(ShellSignals& signals, Language language, std::filesystem::path history_file);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  /// Nothing after Ctrl-D. Ctrl-C gives an empty entry.
  std::optional<std::string> read(const std::string& prompt);

 private:
  /// Readline's callbacks take no argument through which to find their editor.
  static LineEditor*& current();
  static int enter(int count, int key);
  static void accept(char* line);
  static char** complete(const char* word, int start, int end);
  void load_history() const;
  void remember(std::string entry) const;

  ShellSignals& signals_;
  Language language_;
  std::filesystem::path history_file_;
  bool is_reading_ = false;
  std::optional<std::string> entry_;
  std::vector<std::string> candidates_;
};

}  // namespace aques::cli
