#pragma once
// The task manager's actions: those of a query are in task_manager.cpp, those of a fragment in streams.cpp, and those
// of a peer's snapshot in holds.cpp.

#include <random>

#include "agents/task_manager/admission.hpp"
#include "agents/task_manager/explain.hpp"
#include "agents/task_manager/task_manager.hpp"
#include "protocols/execute.hpp"

namespace aques::agents {

class TaskManager {
 public:
  struct Query {
    Admission::Ticket text_ticket;
    Admission::Ticket ticket;
    protocols::Evaluate request;
    std::vector<sql::Plan> plans;  ///< Until one is chosen.
    bool is_guarded = false;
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

  struct Held {
    protocols::Reserve order;
    Principal owner;
    Reservations reservations;
    /// For each site that the peer named a table of, by node and source: what the peer calls that table's source.
    std::map<std::pair<std::string, std::string>, std::string> sources;
  };
  using Hold = std::shared_ptr<Held>;

  TaskManager(const sql::Engine& engine, TaskManagerSettings settings);

  void admit(Dialog& dialog, const Message& message, Query& query);
  void survey(Dialog& dialog, const Message& message, Query& query) const;
  void choose_plan(Dialog& dialog, const Message& message, Query& query) const;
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
  static void note_failure(Dialog& dialog, const Message& message, Query& query);
  static void fail_query(Dialog& dialog, const Message& message, Query& query);

  static void look_up_held(Dialog& dialog, const Message& message, Hold& hold);
  void check_held(Dialog& dialog, const Message& message, Hold& hold);
  void hold_next(Dialog& dialog, const Message& message, Hold& hold);
  void miss_held(Dialog& dialog, const Message& message, Hold& hold);

  static void write_sql(Dialog& dialog, const Message& message, Stream& stream);
  static void send_fragment(Dialog& dialog, const Message& message, Stream& stream);
  static void check_header(Dialog& dialog, const Message& message, Stream& stream);
  static void take_page(Dialog& dialog, const Message& message, Stream& stream);
  static void check_total(Dialog& dialog, const Message& message, Stream& stream);
  static void blame_site(Dialog& dialog, const Message& message, Stream& stream);
  static void repay_credit(Dialog& dialog, const Message& message, Stream& stream);

 private:
  void adopt_plan(Dialog& dialog, Query& query, size_t number) const;
  void reserve(Dialog& dialog, Query& query) const;
  void go_on_holding(Dialog& dialog, const Hold& hold);
  /// Has a peer's fragment read from the snapshots that the peer holds.
  void borrow_held(const Dialog& dialog, Query& query) const;
  void advance(Dialog& dialog, Query& query) const;
  void start_root(Dialog& dialog, Query& query) const;

  const sql::Engine& engine_;
  TaskManagerSettings settings_;
  Admission admission_;
  Admission text_admission_;  // Anyone on the machine can use the text port, so it gets only a few of the places.
  /// A hold belongs to the dialog that opened it, and is lent by name to the fragments of the same peer.
  std::map<std::string, std::weak_ptr<Held>> holds_;
  std::mt19937_64 hold_names_{std::random_device()()};
};

}  // namespace aques::agents
