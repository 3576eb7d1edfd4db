#pragma once

#include <doctest/doctest.h>

#include <aques/agent.hpp>
#include <cstdlib>
#include <semaphore>
#include <thread>

namespace aques::test {

using namespace std::chrono_literals;

/// Long enough for a loaded machine under a sanitizer. Only a failing test waits that long.
inline constexpr auto patience = 60s;

/// Waits until the condition holds, and returns whether it did.
template <class Condition>
bool eventually(Condition condition) {
  for (const auto limit = Clock::now() + patience; Clock::now() < limit; std::this_thread::sleep_for(1ms)) {
    if (condition()) return true;
  }
  return false;
}

/// A new folder, removed with its contents.
struct Folder {
  Folder() {
    std::string pattern = std::filesystem::temp_directory_path() / "aques-test-XXXXXX";
    path = mkdtemp(pattern.data());
  }
  ~Folder() { std::filesystem::remove_all(path); }
  std::filesystem::path path;
};

/// The next message, which must come.
inline Message next_of(const Conversation& conversation) {
  std::optional<Message> message = conversation.receive(patience);
  REQUIRE(message.has_value());
  return std::move(*message);
}

/// A message's performative and content, or the message of its failure.
inline std::string describe(const Message& message) {
  const bool failed = message.performative() == sorry || message.performative() == error;
  const std::string content = failed ? message.failure().what() : std::string(message.bytes());
  return std::string(message.performative().name()) + (content.empty() ? "" : " ") + content;
}

inline std::string said(const Conversation& conversation) { return describe(next_of(conversation)); }

/// Counts from one to the content.
struct Counter {
  std::ranges::iota_view<int, int> count(const Message& question) const {
    return std::views::iota(1, question.content<int>() + 1);
  }
  static constexpr auto protocol = many_answers<Counter, &Counter::count>("count");
};

/// Answers `ask-one` with the same content.
struct Echo {
  static void answer(Dialog& dialog, const Message& message) { dialog.send(tell, message); }
  static void who(Dialog& dialog, const Message& message) {
    dialog.send(tell, bytes(std::string(message.sender()) + " for " + to_string(message.principal())));
  }

  static constexpr auto echoing = protocol<Echo>("echo", {{start, ask_one, &Echo::answer, finish}});
  static constexpr auto naming = protocol<Echo>("who", {{start, ask_one, &Echo::who, finish}});
  static constexpr auto protocols = serves(echoing, naming);
};

/// Says `ready`, and then stays in the dialog until that is cancelled.
struct Holder {
  void hold(Dialog& dialog, const Message&) {
    ++open;
    dialog.send(ready);
  }
  void release(Dialog&, const Message&) { --open; }

  std::atomic<int> open = 0;
  static constexpr State holding{"holding"};
  static constexpr auto protocol = aques::protocol<Holder>(
      "hold", {{start, ask_one, &Holder::hold, holding}, {holding, cancel, &Holder::release, finish}});
};

/// Asks the agent that the content names who is asking, and passes the answer on.
struct Proxy {
  static void ask(Dialog& dialog, const Message& message) { dialog.ask(message.bytes(), "who", ask_one); }

  static constexpr State asking{"asking"};
  static constexpr auto protocol = aques::protocol<Proxy>(
      "proxy", {{start, ask_one, &Proxy::ask, asking}, {asking, from_child(tell), &Echo::answer, finish}});
};

/// Blocks its thread until it is let go.
struct Staller {
  void stall(Dialog& dialog, const Message&) {
    dialog.send(tell);
    go.acquire();
  }
  std::binary_semaphore go{0};
  static constexpr auto stalling = aques::protocol<Staller>("stall", {{start, on_begin, &Staller::stall, finish}});
};

/// An agent that takes no message until `end`.
class Stall {
 public:
  Stall(Federation& federation, std::string_view name, std::span<const Protocol> tables,
        const AgentOptions& options = {})
      : agent_(federation.add(name, {staller_, tables}, options)) {
    begin();
  }
  Stall(const Stall&) = delete;
  Stall& operator=(const Stall&) = delete;
  ~Stall() { end(); }

  void begin() {
    agent_.issue(Staller::stalling).answer();
    stalled_ = true;
  }
  void end() {
    if (std::exchange(stalled_, false)) staller_->go.release();
  }
  const AgentHandle& agent() const { return agent_; }

 private:
  std::shared_ptr<Staller> staller_ = std::make_shared<Staller>();
  AgentHandle agent_;
  bool stalled_ = false;
};

/// Sends an agent many messages of one size, which want no reply.
struct Spam {
  std::string receiver;
  int count = 0;
  std::size_t size = 0;

  static void send(Dialog& dialog, const Message&, Spam& spam) {
    const std::string content(spam.size, 'x');
    for (int i = 0; i < spam.count; ++i) dialog.notify(spam.receiver, {}, tell, bytes(content, "text"));
  }
};
inline constexpr auto spamming = protocol<NoAgent, Spam>("spam", {{start, on_begin, &Spam::send, finish}});

/// Whether all shared memory has come back. The question about it holds one block.
inline bool all_memory_returns(Federation& federation) {
  return eventually([&] { return federation.status().blocks_in_use <= 1; });
}

}  // namespace aques::test
