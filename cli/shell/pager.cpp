#include "cli/shell/pager.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <iostream>
#include <ranges>

#include "cli/result_printer.hpp"
#include "sql/output/printable.hpp"

namespace aques::cli {
namespace {

constexpr const char* default_pager = "command -v less >/dev/null && exec less -FRSX; exec more";
constexpr int command_not_found = 127;

const char* pager_command() {
  const char* chosen = std::getenv("PAGER");
  return chosen == nullptr ? default_pager : chosen;
}

}  // namespace

Pager::Pager(bool may_page) : is_direct_(!may_page || ::isatty(STDOUT_FILENO) == 0 || *pager_command() == '\0') {}

Pager::~Pager() {
  std::cout << held_ << std::flush;
  pipe_ = {};
  int status = 0;
  if (process_ > 0 && ::waitpid(process_, &status, 0) > 0 && WEXITSTATUS(status) == command_not_found) {
    std::cerr << "error: the pager did not start\nhint: set PAGER, or type \\pager off\n";
  }
}

void Pager::write(std::string_view text) {
  if (is_direct_) return write_whole(STDOUT_FILENO, text);
  if (pipe_) return write_whole(pipe_.get(), text);
  held_ += text;
  if (fits()) return;
  start();
  write_whole(pipe_.get(), std::exchange(held_, {}));
}

bool Pager::fits() const {
  winsize screen{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) != 0 || screen.ws_row == 0) screen = {.ws_row = 24, .ws_col = 80};
  size_t lines = 1;  // For the time.
  for (const auto line : held_ | std::views::split('\n')) {
    if (++lines > screen.ws_row || sql::display_width(std::string_view(line)) > screen.ws_col) return false;
  }
  return true;
}

void Pager::start() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot start the pager");
  const Descriptor input(ends[0], "");
  pipe_ = Descriptor(ends[1], "");

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);  // To the empty one: it must hear Ctrl-C.
  const std::array<const char*, 4> words{"sh", "-c", pager_command(), nullptr};
  errno = ::posix_spawn(&process_, "/bin/sh", &files, &attributes, const_cast<char**>(words.data()), environ);
  const bool has_failed = errno != 0;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (has_failed) throw_errno("cannot start the pager");
}

}  // namespace aques::cli
