#include "agents/coordinator/coordinator.hpp"

#include <format>

#include "agents/coordinator/ledger.hpp"
#include "protocols/store.hpp"

namespace aques::agents {
namespace {

using namespace protocols;

/// How often a query is planned, if its tables keep changing or its sites keep failing.
constexpr unsigned max_attempts = 5;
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
    Outages outages;
    bool writes = false;
    std::string header;  ///< As the client has it.
    Child task_manager = Child::none;
    Ledger::Line line;
  };

  explicit Coordinator(double timeout_seconds) : timeout_seconds_(timeout_seconds) {}

  void start_evaluate(Dialog& dialog, const Message& message, Query& query) {
    query.request = read_request(message);
    query.line = ledger_.open(dialog.principal(), query.request.sql);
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

  static void plan_write(Dialog& dialog, const Message& bound, Query& query) {
    query.writes = true;
    ask_optimizer(dialog, bound);
  }

  static void send_to_task_manager(Dialog& dialog, const Message& plan, Query& query) {
    if (query.writes) return send_to_store(dialog, plan, query);
    query.task_manager = dialog.ask(task_manager_agent, execute_protocol, stream_all, plan);
  }

  static void send_to_store(Dialog& dialog, const Message& plan, Query& query) {
    query.task_manager = Child::none;  // It sends no rows, and so needs no credit.
    dialog.ask(dap_agent(sql::store_source), write_protocol, achieve, plan);
  }

  static void retry_or_fail(Dialog& dialog, const Message& message, Query& query) {
    const Failure failure = message.failure();
    const std::string outage = failure.details().value("outage", "");
    const bool may_mend = outage.empty() ? is_stale(failure) : query.outages.emplace(outage, failure.what()).second;
    if (!may_mend || query.attempts == max_attempts) return fail_query(dialog, message, query);
    ask_parser(dialog, query, outage.empty());
    dialog.go(query_states::parsing);
  }

  static void fail_query(Dialog& dialog, const Message& message, Query& query) {
    const Failure failure = message.failure();
    nlohmann::json details = failure.details();
    details.erase("outage");  // It may name a source that the client must not know of.
    std::string causes = failure.what();
    for (const auto& [site, cause] : query.outages) {
      if (!causes.contains(cause)) causes += "; before that, " + cause;
    }
    end_with(dialog, query, Failure(causes, failure.hint(), details));
  }

  static void end_query(Dialog& dialog, const Message& message, Query& query) {
    query.line->totals = message.content<Totals>();
    query.line->failure.clear();
    dialog.send(eos, message);
  }

  static void pass_description(Dialog& dialog, const Message& header, Query& query) {
    query.line->failure.clear();
    dialog.send(reply, header);
    dialog.send(eos, Totals{});
  }

  static void pass_on(Dialog& dialog, const Message& message) { dialog.send(message.performative(), message); }

  static void open_stream(Dialog& dialog, const Message& header, Query& query) {
    if (query.header.empty()) {
      query.header = header.bytes();
      dialog.send(reply, header);
    } else if (query.header != header.bytes()) {
      return end_with(dialog, query, Failure("the query's columns changed while it ran", "run it again"));
    }
    dialog.send(query.task_manager, credit, query.request.credits);
  }

  static void keep_and_pass_credit(Dialog& dialog, const Message& message, Query& query) {
    keep_credit(dialog, message, query);
    pass_credit(dialog, message, query);
  }

  static void keep_credit(Dialog& /*dialog*/, const Message& message, Query& query) {
    query.request.credits += credits_in(message);
  }

  static void pass_credit(Dialog& dialog, const Message& message, Query& query) {
    dialog.send(query.task_manager, credit, message);
  }

  static void cancel_query(Dialog& dialog, const Message& /*message*/, Query& query) {
    end_with(dialog, query, Failure("the query was cancelled"));
  }

  static void time_out(Dialog& dialog, const Message& /*message*/, Query& query) {
    end_with(dialog, query,
             Failure(std::format("the query ran past its time limit of {} s", query.request.timeout_seconds)));
  }

  void report(Dialog& dialog, const Message& /*message*/) const {
    if (dialog.from_outside()) throw Failure("a node tells only its own users what it runs");
    dialog.send(tell, ledger_.activity_for(dialog.principal()));
  }

 private:
  static void ask_parser(Dialog& dialog, Query& query, bool afresh = false) {
    ++query.attempts;
    dialog.ask(parser_agent, parse_protocol, ask_one, Parse{query.request, afresh, query.outages});
  }

  static void end_with(Dialog& dialog, Query& query, const Failure& failure) {
    query.line->failure = failure.what();
    dialog.fail(failure);
  }

  Ledger ledger_;
  double timeout_seconds_;
};

}  // namespace

std::vector<Protocol> coordinator_tables() { return {query_leading<Coordinator>, activity_answering<Coordinator>}; }

PlugIn make_coordinator(double timeout_seconds) {
  return {std::make_shared<Coordinator>(timeout_seconds), coordinator_tables()};
}

}  // namespace aques::agents
