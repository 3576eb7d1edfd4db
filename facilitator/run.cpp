#include "facilitator/run.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <iostream>

#include "facilitator/federation.hpp"

namespace aques {

int run(std::string_view name, PlugIn plug_in, int argc, char** argv, const AgentOptions& options) {
  const char* folder = std::getenv("AQUES_NODE");
  if (const char* given = std::getenv("AQUES_AGENT")) name = given;
  bool wrong_call = false;
  for (int i = 1; i < argc; ++i) {
    const std::string_view argument = argv[i];
    if (argument == "--name" && i + 1 < argc) {
      name = argv[++i];
    } else {
      wrong_call = wrong_call || argument.starts_with('-');
      folder = argv[i];
    }
  }
  if (wrong_call || folder == nullptr) {
    std::cerr << "usage: " << argv[0] << " DIR [--name NAME]\n"
              << "Joins the node that is running in DIR, as the agent \"" << name << "\".\n";
    return 2;
  }

  // Threads inherit the mask, so the signals reach only the wait below.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  try {
    std::atomic<bool> lost = false;
    Federation federation = Federation::join(folder, [&lost] {
      lost = true;
      kill(getpid(), SIGHUP);
    });
    federation.add(name, std::move(plug_in), options);
    int signal = 0;
    sigwait(&signals, &signal);
    if (lost) throw Failure("the node has stopped");
    return 0;
  } catch (...) {
    const Failure failure = Failure::current();
    std::cerr << "error: " << failure.what() << '\n';
    if (!failure.hint().empty()) std::cerr << "hint: " << failure.hint() << '\n';
    return 1;
  }
}

}  // namespace aques
