#pragma once
// A client that has logged in. session.cpp follows the protocol's messages, and session_commands.cpp runs statements.

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>

#include "agents/gui/wire/login.hpp"
#include "agents/gui/wire/result.hpp"
#include "agents/gui/wire/transaction.hpp"
#include "router/agent_handle.hpp"

namespace aques::wire {

/// What all sessions share.
struct Services {
  AgentHandle gui;
  const sql::Engine& engine;
  std::filesystem::path spool_folder;
  std::chrono::seconds idle_timeout;
};

/// How other threads reach a session.
struct Signals {
  std::atomic<bool> cancels = false;
  std::atomic<const char*> farewell = nullptr;  ///< Why it must end.
};

class Session {
 public:
  Session(Channel& channel, const Services& services, Signals& signals, Visitor visitor, CancelKey key);

  /// Returns when the client says goodbye. Throws Gone or Fatal.
  void run();

 private:
  using Fields = sql::pg::Fields;
  using Columns = std::vector<sql::pg::Field>;

  struct Statement {
    Command command;
    std::vector<sql::pg::Oid> parameter_types;
    std::optional<Columns> announced;  // What the client was last told of its columns, and may rely on.
    size_t bytes = 0;
  };
  /// A statement with values for its parameters. A cursor is one too.
  struct Portal {
    std::shared_ptr<Statement> statement;
    std::vector<sql::Parameter> parameters;
    std::vector<sql::pg::Form> forms;
    std::optional<Result> result;
    Columns columns;
    bool is_held = false;
    bool is_committed = false;
    bool has_run = false;
    uint64_t saves_before = 0;
  };

  // The protocol's messages.
  Request next_request();
  void handle(char type, Fields fields);
  void simple_query(Fields& fields);
  void parse(Fields& fields);
  void bind(Fields& fields);
  void describe(Fields& fields);
  void close(Fields& fields);
  void report(const std::exception& exception);
  void finish_exchange();
  void send_columns(const Columns* columns, const std::vector<sql::pg::Form>& forms);

  // Statements.
  void add_statement(const std::string& name, Command command, std::vector<sql::pg::Oid> types);
  void drop_statement(const std::string& name);
  const std::shared_ptr<Statement>& statement_named(const std::string& name) const;
  /// The one that an EXECUTE names.
  Statement& executed_by(const Command& command) const;
  std::shared_ptr<Portal> portal_named(const std::string& name) const;
  /// The portal, with its query started.
  std::shared_ptr<Portal> cursor_named(const std::string& name);
  void add_portal(const std::string& name, std::shared_ptr<Portal> portal);
  /// Finds the types of its parameters, and returns its columns, if it has any.
  std::optional<Columns> examine(Statement& statement);
  /// Starts its query if it has one, and returns the columns that it will send, or null.
  const Columns* open(Portal& portal);
  void execute(Portal& portal, uint64_t most_rows);
  std::string run_command(Portal& portal);
  std::string run_write(Portal& portal);
  void begin_transaction(const Command& command);
  void roll_back_to(const std::string& savepoint);
  std::string end_transaction(const Command& command);
  void assign(const Command& command);
  void declare(const Portal& portal);
  uint64_t advance(const Command& command, const std::vector<sql::pg::Form>& forms);
  void prepare(const Command& command);
  void substitute_prepared(Portal& portal);
  uint64_t send_rows(Portal& source, uint64_t most, const std::vector<sql::pg::Form>* forms);

  // The node.
  void start(std::optional<Result>& result, const Command& command, std::vector<sql::Parameter> parameters,
             bool describes);
  void translate(protocols::Evaluate& query);
  void check_signals() const;
  void watch();
  bool spool_cursors();

  Channel& channel_;
  const Services& services_;
  Signals& signals_;
  Visitor visitor_;
  CancelKey key_;
  Variables variables_;
  Transaction transaction_{variables_};
  std::map<std::string, std::shared_ptr<Statement>> statements_;
  size_t statement_bytes_ = 0;
  std::map<std::string, std::shared_ptr<Portal>> portals_;

  Deadline started_;                 // When the message or statement in hand began.
  const Result* awaited_ = nullptr;  // The result that the session is reading, if any.
  bool skips_to_sync_ = false;       // An extended query has failed.
  bool has_written_ = false;         // Since the last ReadyForQuery or COMMIT.
};

}  // namespace aques::wire
