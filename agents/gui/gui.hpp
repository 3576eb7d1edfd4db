#pragma once

#include <stop_token>

#include "facilitator/federation.hpp"
#include "protocols/keep_contents.hpp"

namespace aques::agents {

/// What shows a result to a client. It is called on the client's thread, where it may block, and throw to cancel.
class ResultView {
 public:
  virtual ~ResultView() = default;

  virtual void begin(const protocols::Header& header) = 0;
  virtual void add(std::string_view page) = 0;
  virtual void end(const protocols::Totals& totals) = 0;
  /// Called after every message, and a few times a second while none comes.
  virtual void tick(const protocols::Progress& latest) = 0;
};

/// Starts an agent that speaks for clients. One serves any number of them at once.
AgentHandle add_gui(Federation& federation, bool numbered = false);

/// The agent's tables, for printing.
std::vector<Protocol> gui_tables();

/// Has `gui` ask the query, and shows the result. Throws Failure if it fails, or is cancelled by `stop`.
void run_query(const AgentHandle& gui, const protocols::Evaluate& query, ResultView& view, const std::stop_token& stop,
               const Principal& principal = {});

/// The same, for a client that takes the messages at its own pace, and gives a `credit` for each page.
Conversation open_query(const AgentHandle& gui, const protocols::Evaluate& query, const Principal& principal);

// Results that outlive their clients. Each belongs to the principal that asked for it, and does not exist for any
// other. An id ends in `@PEER` if a peer keeps the result. All of these throw Failure.

/// Starts a query whose result is kept, and returns its id once it is planned. A wrong query throws, and leaves
/// nothing.
std::string keep_query(const AgentHandle& gui, const protocols::Keep& order, const std::stop_token& stop,
                       const Principal& principal = {});

/// Shows rows of a kept result, and waits for those that the query has yet to give. `stop` ends only this fetch.
void fetch_result(const AgentHandle& gui, protocols::Fetch order, ResultView& view, const std::stop_token& stop,
                  const Principal& principal = {});

/// The results that this node keeps, or else the peer `keeper`, newest first.
std::vector<protocols::KeptResult> list_results(const AgentHandle& gui, const Principal& principal = {},
                                                const std::string& keeper = {});

/// How far one result has come.
protocols::KeptResult describe_result(const AgentHandle& gui, const std::string& id, const Principal& principal = {});

/// Stops the result's query if it still runs. The result stays, without rows, as `cancelled`.
void stop_result(const AgentHandle& gui, const std::string& id, const Principal& principal = {});

/// Stops the result's query if it still runs, and removes the result.
void remove_result(const AgentHandle& gui, const std::string& id, const Principal& principal = {});

}  // namespace aques::agents
