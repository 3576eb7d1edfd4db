#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "dialog/dialog.hpp"
#include "facilitator/status.hpp"
#include "facilitator/trace.hpp"
#include "router/agent_handle.hpp"
#include "router/plug_in.hpp"

namespace aques {

class Hub;

/// Keeps an observer at work. Once it is dropped, the observer is not called again.
using Observation = std::shared_ptr<void>;

/// This process's part in a federation of agents. Any thread may call it. Dropping it stops this process's agents,
/// last added first, and waits for their workers.
class Federation {
 public:
  /// Starts a federation that is private to this process.
  Federation();
  /// Starts the federation of a node's folder, which this user's other processes can join. Throws Failure if one is
  /// running there.
  static Federation serve(const std::filesystem::path& folder);
  /// Joins the federation of a node's folder. Throws Failure if none is running there. If that node stops, every open
  /// dialog here gets `sorry` or `cancel`, and then `on_lost` is called, on a thread of the runtime.
  static Federation join(const std::filesystem::path& folder, std::function<void()> on_lost = {});
  /// Whether a node is running in the folder.
  static bool is_served(const std::filesystem::path& folder);

  Federation(Federation&&) noexcept;
  Federation& operator=(Federation&&) noexcept;
  ~Federation();

  /// Starts an agent: `add("parser", std::make_shared<Parser>(catalog))`. It can be addressed at once. A name is up to
  /// 63 bytes without spaces, `@` or KQML's punctuation, and its case does not matter. Throws Failure if it is taken.
  AgentHandle add(std::string_view name, PlugIn plug_in, const AgentOptions& options = {});
  /// Stops an agent of this process, if it has one of that name, and waits for its workers. Its partners get `sorry`
  /// or `cancel`. Not for that agent's own actions or workers, nor for actions on the router's thread.
  void remove(std::string_view name);
  /// Makes the facilitator serve an object's protocols too. The actions run on the router's thread. Outsiders reach
  /// them only as `exports` allows. Not for a joined process.
  AgentHandle install(PlugIn plug_in, Exports exports = {});

  /// Asks an agent from an ordinary thread: `ask("doubler", "double", ask_one, 21).answer().content<int>()`.
  [[nodiscard]] Conversation ask(std::string_view agent, std::string_view protocol, Performative performative,
                                 const Content& content = {}, Principal principal = {});
  /// Lists the agents and links.
  FederationStatus status();
  /// Calls the observer for every message from now on, one call at a time. In the node's own process it runs on the
  /// router's thread, before the message is delivered, and must not block. Drop the result before the federation.
  [[nodiscard]] Observation observe(std::function<void(const TraceEvent&)> observer);

  /// For the NCC and the text port: the router's side. Throws in a joined process.
  Hub& hub();

 private:
  friend class Fixture;
  struct Parts;
  explicit Federation(std::unique_ptr<Parts> parts);
  std::unique_ptr<Parts> parts_;
};

/// The tables of the facilitator's own protocols.
std::span<const Protocol> facilitator_protocols();

}  // namespace aques
