#include "agents/coordinator/coordinator.hpp"

#include <format>

#include "protocols/execute.hpp"
#include "protocols/failures.hpp"

namespace aques::agents {
namespace {

using namespace protocols;

/// How often a query is planned, if its tables keep changing meanwhile.
constexpr unsigned max_attempts = 3;
constexpr double max_timeout_seconds = 1e9;

Evaluate read_request(const Message& message) {
  if (message.language() != json_language) return {.sql = std::string(message.bytes()), .rows = "json"};
  const auto content = message.json();
  if (content.is_string()) return {.sql = content.get<std::string>(), .rows = "json"};
  auto request = content.get<Evaluate>();
  if (request.rows != "pages" && request.rows != "json") throw Failure(R"("rows" must be "pages" or "json")");
  return request;
}

class Coordinator {
 public:
  struct Query {
    Evaluate request;
    unsigned attempts = 0;
    Child task_manager = Child::none;
  };

  explicit Coordinator(double timeout_seconds) : timeout_seconds_(timeout_seconds) {}

  void start_evaluate(Dialog& dialog, const Message& message, Query& query) const {
    query.request = read_request(message);
    double& seconds = query.request.timeout_seconds;
    if (timeout_seconds_ > 0 && (seconds <= 0 || seconds > timeout_seconds_)) seconds = timeout_seconds_;
    if (seconds > 0) {
      const std::chrono::duration<double> limit(std::min(seconds, max_timeout_seconds));
      dialog.after(std::chrono::duration_cast<Clock::duration>(limit), time_is_up);
    }
    ask_parser(dialog, query);
  }

  static void ask_optimizer(Dialog& dialog, const Message& bound) {
    dialog.ask(optimizer_agent, optimize_protocol, ask_one, bound);
  }

  static void send_to_task_manager(Dialog& dialog, const Message& plan, Query& query) {
    query.task_manager = dialog.ask(task_manager_agent, execute_protocol, stream_all, plan);
  }

  static void retry_or_fail(Dialog& dialog, const Message& message, Query& query) {
    if (!is_stale(message.failure()) || query.attempts == max_attempts) return pass_on(dialog, message);
    ask_parser(dialog, query);
    dialog.go(query_states::parsing);
  }

  static void pass_on(Dialog& dialog, const Message& message) { dialog.send(message.performative(), message); }

  static void open_stream(Dialog& dialog, const Message& header, Query& query) {
    dialog.send(reply, header);
    dialog.send(query.task_manager, credit, query.request.credits);
  }

  static void keep_credit(Dialog& /*dialog*/, const Message& message, Query& query) {
    query.request.credits += credits_in(message);
  }

  static void pass_credit(Dialog& dialog, const Message& message, Query& query) {
    dialog.send(query.task_manager, credit, message);
  }

  static void cancel_query(Dialog& dialog, const Message& /*message*/) {
    dialog.fail(Failure("the query was cancelled"));
  }

  static void time_out(Dialog& dialog, const Message& /*message*/, Query& query) {
    dialog.fail(Failure(std::format("the query ran past its time limit of {} s", query.request.timeout_seconds)));
  }

 private:
  static void ask_parser(Dialog& dialog, Query& query) {
    dialog.ask(parser_agent, parse_protocol, ask_one, Parse{query.request, query.attempts++ > 0});
  }

  double timeout_seconds_;
};

}  // namespace

std::vector<Protocol> coordinator_tables() { return {query_leading<Coordinator>}; }

PlugIn make_coordinator(double timeout_seconds) {
  return {std::make_shared<Coordinator>(timeout_seconds), coordinator_tables()};
}

}  // namespace aques::agents
