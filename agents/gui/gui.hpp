#pragma once

#include <stop_token>

#include "facilitator/federation.hpp"
#include "protocols/query_contents.hpp"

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

}  // namespace aques::agents
