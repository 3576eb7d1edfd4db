#include "tests/support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <ctime>
#include <fstream>
#include <thread>
#include <utility>

namespace aques::testing {
namespace {

using Pipe = std::array<int, 2>;

Pipe make_pipe(bool terminal = false) {
  Pipe ends{};
  const int result =
      terminal ? openpty(ends.data(), &ends[1], nullptr, nullptr, nullptr) : pipe2(ends.data(), O_CLOEXEC);
  if (result != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  return ends;
}

void append_pointers(std::vector<char*>& pointers, const Words& words) {
  for (const auto& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
}

void read_some(const pollfd& event, int& descriptor, std::string& text) {
  if (event.revents == 0) return;
  std::array<char, 65536> buffer;
  const ssize_t count = read(descriptor, buffer.data(), buffer.size());
  if (count > 0) {
    text.append(buffer.data(), count);
  } else {
    close(std::exchange(descriptor, -1));
  }
}

}  // namespace

Process::Process(const Words& command, const Launch& launch) {
  std::vector<char*> arguments;
  append_pointers(arguments, command);
  arguments.push_back(nullptr);
  std::vector<char*> environment;
  append_pointers(environment, launch.environment);
  for (char** inherited = environ; *inherited != nullptr; ++inherited) environment.push_back(*inherited);
  environment.push_back(nullptr);

  const Pipe in = make_pipe();
  const Pipe out = make_pipe();
  const Pipe err = make_pipe(launch.errors_to_terminal);
  std::ignore = write(in[1], launch.input.data(), launch.input.size());
  id_ = fork();
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(in[0], STDIN_FILENO);
    dup2(out[1], STDOUT_FILENO);
    dup2(err[1], STDERR_FILENO);
    if (launch.folder.empty() || chdir(launch.folder.c_str()) == 0) {
      execvpe(arguments[0], arguments.data(), environment.data());
    }
    _exit(127);
  }
  for (const int end : {in[0], in[1], out[1], err[1]}) close(end);
  out_ = out[0];
  err_ = err[0];
}

Process::~Process() {
  close(out_);
  close(err_);
  if (id_ <= 0) return;
  // Asked nicely, a node removes its shared memory.
  signal(SIGTERM);
  signal(SIGCONT);
  waitpid(id_, nullptr, 0);
}

const Outcome& Process::read_until(const std::function<bool(const Outcome&)>& is_enough) {
  while (!is_enough(outcome_) && (out_ >= 0 || err_ >= 0)) {
    std::array<pollfd, 2> events{{{out_, POLLIN}, {err_, POLLIN}}};
    if (poll(events.data(), events.size(), std::chrono::milliseconds(patience).count()) == 0) {
      throw std::runtime_error("the program has gone silent; its errors so far: " + outcome_.err);
    }
    read_some(events[0], out_, outcome_.out);
    read_some(events[1], err_, outcome_.err);
  }
  return outcome_;
}

void Process::close_output() { close(std::exchange(out_, -1)); }

void Process::signal(int number) const {
  if (id_ > 0) kill(id_, number);
}

Outcome Process::wait() {
  read_until([](const Outcome&) { return false; });
  int status = 0;
  if (id_ > 0 && waitpid(std::exchange(id_, 0), &status, 0) > 0) {
    outcome_.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return outcome_;
}

size_t Process::peak_bytes() const {
  std::ifstream status("/proc/" + std::to_string(id_) + "/status");
  for (std::string word; status >> word;) {
    if (size_t kilobytes = 0; word == "VmHWM:" && status >> kilobytes) return kilobytes << 10;
  }
  throw std::runtime_error("the program has ended");
}

std::chrono::milliseconds Process::cpu_time() const {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(id_, &clock) != 0 || clock_gettime(clock, &time) != 0) {
    throw std::runtime_error("the program has ended");
  }
  return std::chrono::milliseconds(time.tv_sec * 1000 + time.tv_nsec / 1'000'000);
}

bool eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

}  // namespace aques::testing
