#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "agents/task_manager/actions.hpp"
#include "agents/task_manager/lessons.hpp"
#include "protocols/failures.hpp"
#include "protocols/learn.hpp"
#include "sql/error.hpp"
#include "sql/execute/root.hpp"
#include "sql/output/json_rows.hpp"
#include "sql/output/printable.hpp"

namespace aques::agents {
namespace {

using namespace protocols;
using namespace execute_states;
using FragmentState = sql::Observation::State;

constexpr unsigned max_text_port_queries = 4;
constexpr auto progress_interval = std::chrono::milliseconds(250);
/// The rows that one query's fragments may hold in memory together, before the root reads them.
constexpr uint64_t max_buffer_bytes = uint64_t{96} << 20;

sql::ResultColumns columns_of(const sql::Plan& plan) {
  return plan.mode == sql::Mode::rows ? plan.columns : sql::ResultColumns{{"plan", "VARCHAR"}};
}

/// Posts what `produce` makes, page by page against credit, in the form that the client asked for.
template <class Produce>
void deliver(Worker& worker, const sql::Engine& engine, const TaskManager::Query& query, Produce produce) {
  std::optional<sql::JsonRows> json;
  if (query.request.rows == "json") json.emplace(engine, columns_of(query.run.plan));
  const uint64_t rows = produce([&](std::string page) {
    if (json) page = json->convert(page);
    if (json && page == "[]") return;
    if (!worker.take_credit()) throw sql::Error("cancelled");
    worker.post(tell, take(std::move(page), json ? json_language : page_language));
  });
  worker.post(eos, Totals{rows});
}

/// While it lives, the dialog hears of room in each input.
class RoomWatch {
 public:
  RoomWatch(const std::vector<std::shared_ptr<sql::Input>>& inputs, const Worker& worker) : inputs_(inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i]->on_room([worker, i] { worker.post(room, i); });
  }
  RoomWatch(const RoomWatch&) = delete;
  RoomWatch& operator=(const RoomWatch&) = delete;
  ~RoomWatch() {
    for (const auto& input : inputs_) input->on_room(nullptr);
  }

 private:
  const std::vector<std::shared_ptr<sql::Input>>& inputs_;
};

/// The count would tell of rows that a view hides, so a guarded query has none.
uint64_t bytes_read(const TaskManager::Query& query) {
  uint64_t bytes = 0;
  for (const auto& task : query.run.tasks) bytes += task.bytes;
  return query.is_guarded ? 0 : bytes;
}

void fail_with(Dialog& dialog, const TaskManager::Query& query, const Failure& failure) {
  if (!query.is_guarded) return dialog.fail(failure);
  spdlog::warn("in a view: {}", sql::printable(failure.what()));
  const Failure vague = failure_behind_view();
  dialog.fail(Failure(vague.what(), vague.hint(), failure.details()));
}

/// Once the root has started no fragment starts again, so a slow reader need keep no connection that it is done with.
void release_finished(Dialog& dialog, Run& run) {
  for (size_t site = 0; site < run.reservations.size(); ++site) {
    if (run.is_done_with(site)) dialog.cancel(std::exchange(run.reservations[site].child, Child::none));
  }
}

}  // namespace

TaskManager::TaskManager(const sql::Engine& engine, TaskManagerSettings settings)
    : engine_(engine),
      settings_(std::move(settings)),
      admission_(settings_.max_queries),
      text_admission_(std::clamp(settings_.max_queries / 2, 1U, max_text_port_queries)) {}

void TaskManager::admit(Dialog& dialog, const Message& message, Query& query) {
  if (dialog.from_outside()) throw Failure("a node runs no plan but its own", "send SQL to the facilitator");
  auto planned = message.content<Planned>();
  query.request = std::move(planned.request);
  query.plans = std::move(planned.plans);
  query.is_guarded = planned.is_guarded;
  query.started = dialog.now();
  dialog.after(progress_interval, tick);

  // A peer's fragment was admitted with its query, and holds connections that waiting here would keep from others.
  const bool is_fragment = !query.request.snapshot.empty();
  const bool is_text = dialog.principal().kind == Principal::Kind::text_port;
  if (!is_fragment && !is_text) query.ticket = admission_.try_enter();
  if (is_fragment || query.ticket) return survey(dialog, message, query);
  work(dialog, [this, &query, is_text](Worker& worker) {
    if (is_text) query.text_ticket = text_admission_.enter(worker.stop_token());
    query.ticket = admission_.enter(worker.stop_token());
    worker.post(ready);
  });
}

void TaskManager::survey(Dialog& dialog, const Message& /*message*/, Query& query) const {
  if (query.plans.size() == 1) return adopt_plan(dialog, query, 0);
  std::set<std::string> nodes{""};
  for (const sql::Plan& plan : query.plans) {
    for (const auto& use : plan.sources) nodes.insert(use.node);
  }
  dialog.ask(learner_agent, survey_protocol, ask_all, nodes);
}

void TaskManager::choose_plan(Dialog& dialog, const Message& message, Query& query) const {
  adopt_plan(dialog, query,
             sql::choose_placement(query.plans, message.content<sql::Conditions>(), query.request.fewest_bytes));
}

void TaskManager::adopt_plan(Dialog& dialog, Query& query, size_t number) const {
  sql::Plan& plan = query.plans.at(number);
  sort_uses(plan.sources, settings_.node);
  const uint64_t limit = settings_.memory.memory_limit_bytes;
  query.run = Run(std::move(plan),
                  limit == 0 ? max_buffer_bytes : std::min(max_buffer_bytes, limit / 4 / settings_.max_queries));
  query.run.placements = std::exchange(query.plans, {}).size();
  if (!query.request.snapshot.empty()) borrow_held(dialog, query);
  reserve(dialog, query);
}

void TaskManager::reserve_next(Dialog& dialog, const Message& message, Query& query) const {
  note_reserved(dialog, message, query.run.reservations);
  reserve(dialog, query);
}

void TaskManager::note_failure(Dialog& dialog, const Message& message, Query& query) {
  const auto site = std::ranges::find(query.run.reservations, dialog.child(), &Reservation::child);
  if (site == query.run.reservations.end()) return fail_query(dialog, message, query);
  if (!site->snapshot.empty()) return;  // A fragment that still needs the site will hear of it.
  const Failure failure = message.failure();
  fail_with(dialog, query, blame(site->use, failure, failure.details().value("source", site->use.source)));
}

void TaskManager::fail_query(Dialog& dialog, const Message& message, Query& query) {
  fail_with(dialog, query, message.failure());
}

void TaskManager::reserve(Dialog& dialog, Query& query) const {
  Run& run = query.run;
  const bool only_explains = run.plan.mode == sql::Mode::explain;
  if (!only_explains && reserve_one(dialog, run.reservations, query.request.hops)) return dialog.go(reserving);
  // Every table has now been seen to be as the plan has it.
  dialog.send(reply, Header{columns_of(run.plan), run.plan.mode != sql::Mode::rows});
  if (only_explains) return start_root(dialog, query);
  advance(dialog, query);
}

void TaskManager::advance(Dialog& dialog, Query& query) const {
  Run& run = query.run;
  if (std::exchange(query.is_upset, false) || run.waits_in_vain()) {
    query.observed = run.observations();
    dialog.ask(dynamic_optimizer_agent, replan_protocol, ask_one, Replan{run.plan.schedule, query.observed});
    return dialog.go(replanning);
  }
  for (size_t number = 0; number < run.tasks.size(); ++number) {
    const unsigned parts = run.parts_to_start(number);
    if (parts > 0) run.start(number, parts, dialog.now());
    for (unsigned part = 0; part < parts; ++part) {
      Task& task = run.tasks[number];
      task.streams.push_back(dialog.spawn(fragment_running<TaskManager>, {&query, number, {part, parts}, task.rows}));
    }
  }
  for (size_t number = 0; number < run.tasks.size(); ++number) {
    if (!run.is_in_the_way(number)) continue;
    Task& task = run.tasks[number];
    task.is_spilling = true;
    task.rows->spill_to(settings_.memory.spill_folder);
    for (const Child stream : task.streams) dialog.send(stream, room);
  }
  if (run.is_ready_for_root()) return start_root(dialog, query);
  dialog.go(gathering);
}

void TaskManager::note_end(Dialog& dialog, const Message& message, Query& query) {
  const auto number = message.content<size_t>();
  Task& task = query.run.tasks[number];
  std::erase(task.streams, dialog.child());
  if (!task.streams.empty()) return;
  task.state = FragmentState::finished;
  task.time = dialog.now() - task.started;
  task.rows->finish();
  if (query.root) release_finished(dialog, query.run);
  if (const auto lesson = lesson_from(query.run, number)) dialog.notify(learner_agent, learn_protocol, insert, *lesson);
  query.is_upset = query.is_upset || query.run.upsets_plan(number);
}

void TaskManager::note_full(Dialog& /*dialog*/, const Message& message, Query& query) {
  const auto number = message.content<size_t>();
  if (std::exchange(query.run.tasks[number].state, FragmentState::too_large) == FragmentState::too_large) return;
  query.is_upset = query.is_upset || query.run.upsets_plan(number);
}

void TaskManager::after_fragment(Dialog& dialog, const Message& message, Query& query) const {
  note_end(dialog, message, query);
  advance(dialog, query);
}

void TaskManager::after_full(Dialog& dialog, const Message& message, Query& query) const {
  note_full(dialog, message, query);
  advance(dialog, query);
}

void TaskManager::adopt_steps(Dialog& dialog, const Message& message, Query& query) const {
  for (const size_t number : query.run.adopt(message.content<std::vector<sql::Step>>(), query.observed)) {
    for (const Child stream : std::exchange(query.run.tasks[number].streams, {})) dialog.cancel(stream);
  }
  advance(dialog, query);
}

void TaskManager::start_root(Dialog& dialog, Query& query) const {
  const sql::Mode mode = query.run.plan.mode;
  if (mode == sql::Mode::explain || query.outcome) {
    query.root = work(dialog, [this, &query, text = explain(query.run, query.outcome)](Worker& worker) {
      deliver(worker, engine_, query, [&](const sql::PageSink& sink) { return sql::send_text(text, sink), 1; });
    });
  } else {
    std::vector<std::shared_ptr<sql::Input>> inputs;
    inputs.reserve(query.run.tasks.size());
    for (const auto& task : query.run.tasks) inputs.push_back(task.rows);
    query.root = work(dialog, [this, &query, mode, inputs = std::move(inputs)](Worker& worker) {
      const RoomWatch watch(inputs, worker);
      deliver(worker, engine_, query, [&](const sql::PageSink& sink) {
        return sql::run_root(
            engine_, query.run.plan, inputs, mode == sql::Mode::rows ? sink : [](const std::string&) {},
            worker.stop_token());
      });
    });
  }
  query.root.grant(query.credits);
  release_finished(dialog, query.run);
  dialog.go(delivering);
}

void TaskManager::pass_page(Dialog& dialog, const Message& message) { dialog.send(tell, message); }

void TaskManager::resume(Dialog& dialog, const Message& message, Query& query) {
  for (const Child stream : query.run.tasks[message.content<size_t>()].streams) dialog.send(stream, room);
}

void TaskManager::end_of_result(Dialog& dialog, const Message& message, Query& query) const {
  const uint64_t rows = message.content<Totals>().rows;
  if (query.run.plan.mode == sql::Mode::explain_analyze && !query.outcome) {
    query.outcome = Outcome{rows, dialog.now() - query.started};
    return start_root(dialog, query);
  }
  const bool tells_plan = query.request.with_plan && !query.is_guarded && query.run.plan.mode == sql::Mode::rows;
  dialog.send(eos, Totals{rows, bytes_read(query),
                          tells_plan ? explain_as_json(query.run, {rows, dialog.now() - query.started}) : ""});
}

void TaskManager::add_credit(Dialog& /*dialog*/, const Message& message, Query& query) {
  query.credits += credits_in(message);
  if (query.root) query.root.grant(credits_in(message));
}

void TaskManager::report(Dialog& dialog, const Message& /*message*/, Query& query) {
  const auto& tasks = query.run.tasks;
  const auto done = static_cast<unsigned>(std::ranges::count(tasks, FragmentState::finished, &Task::state));
  const Progress now{static_cast<unsigned>(tasks.size()), done, bytes_read(query)};
  // A client that reads nothing must not be sent reports without end.
  if (!query.reported || query.reported->bytes_read != now.bytes_read || query.reported->fragments_done != done)
    dialog.send(progress, now);
  query.reported = now;
  dialog.after(progress_interval, tick);
}

std::vector<Protocol> task_manager_tables() {
  return {execute_answering<TaskManager>, fragment_running<TaskManager>, hold_answering<TaskManager>};
}

PlugIn make_task_manager(const sql::Engine& engine, const TaskManagerSettings& settings) {
  return {std::make_shared<TaskManager>(engine, settings),
          serves(execute_answering<TaskManager>, hold_answering<TaskManager>)};
}

}  // namespace aques::agents
