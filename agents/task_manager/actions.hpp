#pragma once
// The task manager's actions: those of a query are in task_manager.cpp, and those of a fragment in streams.cpp.

#include "agents/task_manager/admission.hpp"
#include "agents/task_manager/explain.hpp"
#include "agents/task_manager/task_manager.hpp"
#include "protocols/execute.hpp"

namespace aques::agents {

class TaskManager {
 public:
  struct Query {
    Admission::Ticket ticket;
    protocols::Evaluate request;
    Run run;
    Clock::time_point started;
    std::vector<sql::Observation> observed;  ///< What the dynamic optimizer was last told.
    bool is_upset = false;                   ///< It should be told again.
    std::optional<Outcome> outcome;          ///< Of a query that is run only to be explained.
    std::optional<protocols::Progress> reported;
    Job root;
    size_t credits = 0;  ///< Those that came before `root`.
  };

  /// One part of one fragment, from its site to its input.
  struct Stream {
    Query* query = nullptr;  ///< The data of the parent dialog.
    size_t number = 0;
    sql::Part part;
    std::shared_ptr<sql::Input> rows;
    sql::Restricted sql;
    sql::BatchJoiner joiner;
    uint64_t rows_seen = 0;
    uint64_t bytes_seen = 0;
    unsigned credits_owed = 0;
    Child site = Child::none;
  };

  TaskManager(const sql::Engine& engine, TaskManagerSettings settings);

  void admit(Dialog& dialog, const Message& message, Query& query);
  void reserve_first(Dialog& dialog, const Message& message, Query& query) const;
  void reserve_next(Dialog& dialog, const Message& message, Query& query) const;
  void after_fragment(Dialog& dialog, const Message& message, Query& query) const;
  void after_full(Dialog& dialog, const Message& message, Query& query) const;
  void adopt_steps(Dialog& dialog, const Message& message, Query& query) const;
  static void note_end(Dialog& dialog, const Message& message, Query& query);
  static void note_full(Dialog& dialog, const Message& message, Query& query);
  static void pass_page(Dialog& dialog, const Message& message);
  static void resume(Dialog& dialog, const Message& message, Query& query);
  void end_of_result(Dialog& dialog, const Message& message, Query& query) const;
  static void add_credit(Dialog& dialog, const Message& message, Query& query);
  static void report(Dialog& dialog, const Message& message, Query& query);

  static void write_sql(Dialog& dialog, const Message& message, Stream& stream);
  static void send_fragment(Dialog& dialog, const Message& message, Stream& stream);
  static void check_header(Dialog& dialog, const Message& message, Stream& stream);
  static void take_page(Dialog& dialog, const Message& message, Stream& stream);
  static void check_total(Dialog& dialog, const Message& message, Stream& stream);
  static void blame_site(Dialog& dialog, const Message& message, Stream& stream);
  static void repay_credit(Dialog& dialog, const Message& message, Stream& stream);

 private:
  void reserve(Dialog& dialog, Query& query) const;
  void advance(Dialog& dialog, Query& query) const;
  void start_root(Dialog& dialog, Query& query) const;

  const sql::Engine& engine_;
  TaskManagerSettings settings_;
  Admission admission_;
};

}  // namespace aques::agents
