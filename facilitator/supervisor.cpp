#include "facilitator/supervisor.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <format>
#include <thread>

#include "facilitator/dictionary.hpp"
#include "router/log.hpp"
#include "shm/descriptor.hpp"

namespace aques {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds first_pause{20};
constexpr std::size_t max_doublings = 7;

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const AgentProgram& program, const std::filesystem::path& folder) {
  std::vector<std::string> command = program.command;
  if (command[0].contains('/')) command[0] = folder / command[0];
  std::vector<std::string> environment{"AQUES_NODE=" + folder.string(), "AQUES_AGENT=" + program.name};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("AQUES_NODE=") && !text.starts_with("AQUES_AGENT=")) environment.emplace_back(text);
  }

  // The node blocks and ignores signals that the program needs. In a group of its own, it misses the terminal's Ctrl-C.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  for (const int signal : {SIGPIPE, SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t process = 0;
  const int problem = posix_spawnp(&process, command[0].c_str(), &files, &attributes, pointers_to(command).data(),
                                   pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  errno = problem;
  if (problem != 0) throw_errno(std::format("could not start \"{}\"", command[0]));
  return process;
}

}  // namespace

/// One program, and the thread that waits for it.
class Supervisor::Ward {
 public:
  Ward(AgentProgram program, std::filesystem::path folder)
      : program(std::move(program)), folder_(std::move(folder)), thread_([this] { keep_running(); }) {}

  ~Ward() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
    if (process_ != 0) kill(-process_, SIGTERM);
    if (!changed_.wait_for(lock, termination_grace, [this] { return process_ == 0; })) kill(-process_, SIGKILL);
  }

  const AgentProgram program;
  std::atomic<bool> given_up = false;

 private:
  void keep_running() {
    std::deque<Clock::time_point> failures;
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      const std::string problem = run_once(lock);
      if (stopping_ || problem.empty()) return;
      failures.push_back(Clock::now());
      while (failures.back() - failures.front() > restart_window) failures.pop_front();
      const bool again = failures.size() <= program.restarts;
      log_warning(std::format("agent program \"{}\" {}; {}", program.name, problem,
                              again ? "starting it again" : "giving up on it"));
      given_up = !again;
      if (!again) return;
      changed_.wait_for(lock, first_pause * (1 << std::min(failures.size() - 1, max_doublings)),
                        [this] { return stopping_; });
    }
  }

  /// Returns what went wrong, or nothing.
  std::string run_once(std::unique_lock<std::mutex>& lock) {
    try {
      process_ = spawn(program, folder_);
    } catch (const Failure& failure) {
      return failure.what();
    }
    const pid_t process = process_;
    lock.unlock();
    // It stays a zombie until the lock is held, so its id cannot be another's when it is signalled.
    siginfo_t end{};
    TEMP_FAILURE_RETRY(waitid(P_PID, static_cast<id_t>(process), &end, WEXITED | WNOWAIT));
    lock.lock();
    waitpid(process, nullptr, 0);
    process_ = 0;
    changed_.notify_all();
    if (end.si_code != CLD_EXITED) return std::format("was killed by signal {}", end.si_status);
    return end.si_status == 0 ? "" : std::format("exited with status {}", end.si_status);
  }

  std::filesystem::path folder_;
  std::mutex mutex_;
  std::condition_variable changed_;
  pid_t process_ = 0;
  bool stopping_ = false;
  std::jthread thread_;
};

Supervisor::Supervisor(const std::filesystem::path& node_folder) : folder_(std::filesystem::absolute(node_folder)) {}

Supervisor::~Supervisor() = default;

void Supervisor::set_programs(const std::vector<AgentProgram>& programs) {
  for (const AgentProgram& program : programs) {
    check_name(program.name, "an agent");
    if (program.command.empty()) throw Failure(std::format("agent program \"{}\" has no command", program.name));
  }
  const std::scoped_lock lock(mutex_);
  std::erase_if(wards_, [&](const auto& ward) { return !std::ranges::contains(programs, ward->program); });
  for (const AgentProgram& program : programs) {
    if (!std::ranges::contains(wards_, program, &Ward::program))
      wards_.push_back(std::make_unique<Ward>(program, folder_));
  }
}

bool Supervisor::lists(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(wards_, [&](const auto& ward) { return same_word(ward->program.name, name); });
}

std::vector<std::string> Supervisor::given_up() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names;
  for (const auto& ward : wards_) {
    if (ward->given_up) names.push_back(ward->program.name);
  }
  return names;
}

}  // namespace aques
