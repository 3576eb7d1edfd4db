#include <algorithm>
#include <format>
#include <utility>

#include "agents/gui/gui.hpp"
#include "agents/gui/wire/inventory.hpp"
#include "agents/gui/wire/limits.hpp"
#include "agents/gui/wire/session.hpp"

namespace aques::wire {
namespace {

using sql::pg::Form;
using sql::pg::Oid;
using std::chrono::steady_clock;
using Kind = Command::Kind;

std::vector<sql::pg::Field> fields_of(const sql::ResultColumns& columns) {
  std::vector<sql::pg::Field> fields(columns.size());
  std::ranges::transform(columns, fields.begin(), sql::pg::field_of);
  return fields;
}

/// A type as PREPARE names it.
Oid type_named(std::string name) {
  if (name == "unknown") return Oid::unspecified;
  const bool is_array = name.ends_with("[]");
  if (is_array) name.resize(name.size() - 2);
  if (name == "int") name = "int4";
  if (name == "decimal") name = "numeric";
  if (name == "float" || name == "double") name = "float8";
  for (const auto& type : sql::pg::types()) {
    if (name == type.name || name == type.sql_name) return is_array ? type.array : type.oid;
  }
  throw Refusal(code::not_supported, std::format("a parameter of type \"{}\" is not supported", name),
                "declare it as text, and cast it in the query");
}

}  // namespace

Session::Statement& Session::executed_by(const Command& command) const {
  Statement& statement = *statement_named(command.name);
  if (statement.command.kind == Kind::execute)
    throw Refusal(code::not_supported, "EXECUTE cannot run a statement that is itself an EXECUTE");
  return statement;
}

std::optional<Session::Columns> Session::examine(Statement& statement) {
  const Command& command = statement.command;
  if (command.kind == Kind::execute) return examine(executed_by(command));
  if (command.kind == Kind::fetch) return cursor_named(command.name)->columns;
  auto& types = statement.parameter_types;
  std::optional<Result> result;
  const bool has_open_types = std::ranges::contains(types, Oid::unspecified);
  if (command.kind == Kind::query || command.kind == Kind::declare || (command.kind == Kind::write && has_open_types)) {
    std::vector<sql::Parameter> parameters;
    parameters.reserve(types.size());
    for (const Oid type : types) parameters.emplace_back(sql::pg::engine_type(type));
    start(result, command, std::move(parameters), true);
    result->finish();
  }
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i] != Oid::unspecified) continue;
    const bool is_found = result && i < result->header().parameters.size();
    types[i] = is_found ? sql::pg::field_of({.type = result->header().parameters[i]}).type : Oid::text;
  }
  return command.kind == Kind::query ? std::optional(fields_of(result->header().columns)) : std::nullopt;
}

const Session::Columns* Session::open(Portal& portal) {
  if (portal.statement->command.kind == Kind::execute) substitute_prepared(portal);
  const auto& [command, types, announced, bytes] = *portal.statement;
  if (command.kind == Kind::fetch) return &cursor_named(command.name)->columns;
  if (command.kind != Kind::query) return nullptr;
  if (!portal.result) {
    start(portal.result, command, portal.parameters, false);
    portal.columns = announced ? *announced : fields_of(portal.result->header().columns);
    if (portal.columns.size() != portal.result->header().columns.size()) {
      portal.result.reset();
      throw Refusal(code::not_supported, "cached plan must not change result type", "prepare the statement again");
    }
  }
  return &portal.columns;
}

std::shared_ptr<Session::Portal> Session::cursor_named(const std::string& name) {
  auto cursor = portal_named(name);
  if (cursor->statement->command.kind != Kind::query) throw Refusal(code::wrong_state, "that portal has no rows");
  open(*cursor);
  return cursor;
}

void Session::execute(Portal& portal, uint64_t most_rows) {
  transaction_.admit(portal.statement->command);
  open(portal);
  const Command& command = portal.statement->command;
  if (command.kind == Kind::empty) return channel_.send('I');
  if (command.kind == Kind::query) {
    const uint64_t count = send_rows(portal, most_rows, &portal.forms);
    if (count == most_rows) return channel_.send('s');
    return channel_.send('C', command.tag == "SELECT" ? std::format("SELECT {}", count) : command.tag);
  }
  if (std::exchange(portal.has_run, true)) throw Refusal(code::wrong_state, "the portal has already run");
  channel_.send('C', run_command(portal));
}

std::string Session::run_command(Portal& portal) {
  const Command& command = portal.statement->command;
  switch (command.kind) {
    case Kind::write: return run_write(portal);
    case Kind::begin: begin_transaction(command); break;
    case Kind::commit:
    case Kind::rollback: return end_transaction(command);
    case Kind::savepoint: transaction_.save(command.name); break;
    case Kind::release: transaction_.release(command.name); break;
    case Kind::rollback_to: roll_back_to(command.name); break;
    case Kind::set: assign(command); break;
    case Kind::reset_all: variables_.reset_all(); break;
    case Kind::prepare: prepare(command); break;
    case Kind::declare: declare(portal); break;
    case Kind::discard_all:
      if (transaction_.is_open())
        throw Refusal(code::in_transaction, "DISCARD ALL cannot run inside a transaction block");
      variables_.reset_all();
      portals_.clear();
      [[fallthrough]];
    case Kind::deallocate:
      if (!command.name.empty()) statement_named(command.name), drop_statement(command.name);
      while (command.name.empty() && !statements_.empty()) drop_statement(std::string(statements_.begin()->first));
      break;
    case Kind::close:
      if (!command.name.empty()) portal_named(command.name), portals_.erase(command.name);
      if (command.name.empty()) portals_.clear();
      break;
    case Kind::fetch:
    case Kind::move: return std::format("{} {}", command.tag, advance(command, portal.forms));
    default: break;
  }
  return command.tag;
}

std::string Session::run_write(Portal& portal) {
  const bool may_write = visitor_.login.principal == Principal::administrator();  // Others get the node's own refusal.
  if (may_write && transaction_.is_open()) {
    throw Refusal(code::in_transaction,
                  "a write cannot run inside a transaction block, since it could not be rolled back",
                  "turn on autocommit: each write is committed at once");
  }
  if (variables_.is_read_only()) throw Refusal(code::read_only, "cannot write in a read-only session");
  std::optional<Result> result;
  uint64_t rows = 0;
  try {
    start(result, portal.statement->command, portal.parameters, false);
    rows = result->finish();
  } catch (Refusal& refusal) {
    if (std::string_view(refusal.code) == code::cancelled)
      refusal.hint = "a write that was ending just then may have been committed";
    throw;
  }
  has_written_ = true;
  const std::string& verb = result->header().command;
  if (verb == "INSERT") return std::format("INSERT 0 {}", rows);
  return verb == "CREATE TABLE" && rows > 0 ? std::format("SELECT {}", rows) : verb;
}

void Session::begin_transaction(const Command& command) {
  // In PostgreSQL the block would take in the statements before it.
  if (has_written_) {
    throw Refusal(code::not_supported, "the writes before this BEGIN could not be rolled back with its block",
                  "put a COMMIT after the writes, or send them by themselves");
  }
  transaction_.begin();
  assign(command);
}

void Session::roll_back_to(const std::string& savepoint) {
  const uint64_t saves = transaction_.roll_back_to(savepoint);
  std::erase_if(portals_, [&](const auto& entry) { return entry.second->saves_before >= saves; });
}

std::string Session::end_transaction(const Command& command) {
  if (!transaction_.is_open()) {
    if (command.kind == Kind::rollback && has_written_) {
      throw Refusal(code::not_supported, "the writes before this ROLLBACK cannot be undone");
    }
    channel_.report("WARNING", {code::no_transaction, "there is no transaction in progress"});
    has_written_ = false;
  }
  const bool is_committed = transaction_.end(command.kind == Kind::commit);
  for (const auto& [name, portal] : portals_) portal->is_committed |= portal->is_held && is_committed;
  std::erase_if(portals_, [](const auto& entry) { return !entry.second->is_committed; });
  if (command.chains) transaction_.begin();
  return is_committed ? "COMMIT" : "ROLLBACK";
}

void Session::assign(const Command& command) {
  for (const auto& [name, value] : command.assignments) {
    if (name.ends_with("transaction_isolation") && value && !value->starts_with("read ")) {
      channel_.report("WARNING",
                      {code::warning, "the isolation level stays read committed: each query reads its own snapshot"});
    } else {
      transaction_.set(name, value, command.is_local);
    }
  }
}

void Session::declare(const Portal& portal) {
  Command query = portal.statement->command;
  if (!query.is_held && !transaction_.is_open()) {
    throw Refusal(code::no_transaction, "DECLARE CURSOR can only be used in transaction blocks");
  }
  query.kind = Kind::query;
  query.tag = "SELECT";
  const auto cursor = std::make_shared<Portal>(std::make_shared<Statement>(query), portal.parameters);
  if (query.is_binary) cursor->forms = {Form::binary};
  cursor->is_held = query.is_held;
  cursor->is_committed = !transaction_.is_open();
  open(*cursor);
  add_portal(query.name, cursor);
}

uint64_t Session::advance(const Command& command, const std::vector<Form>& forms) {
  const auto cursor = cursor_named(command.name);
  const auto* wanted = command.kind == Kind::fetch ? &forms : nullptr;
  if (!command.is_absolute) return send_rows(*cursor, command.rows, wanted);
  const uint64_t position = cursor->result->position();
  if (command.rows == position && command.kind == Kind::move) return position > 0 ? 1 : 0;
  if (command.rows <= position) throw Refusal(code::wrong_state, "cursor can only scan forward");
  send_rows(*cursor, command.rows - position - 1, nullptr);
  return send_rows(*cursor, 1, wanted);
}

void Session::prepare(const Command& command) {
  Command inner = parse_commands(command.sql).at(0);
  if (inner.kind != Kind::query && inner.kind != Kind::write) throw Refusal(code::syntax, "PREPARE takes a query");
  inner.offset.reset();
  std::vector<Oid> types(command.parameter_types.size());
  std::ranges::transform(command.parameter_types, types.begin(), type_named);
  add_statement(command.name, std::move(inner), std::move(types));
}

void Session::substitute_prepared(Portal& portal) {
  const Command& command = portal.statement->command;
  const Statement& prepared = executed_by(command);
  std::string row;
  Columns arguments;
  if (!command.sql.empty()) {
    std::optional<Result> result;
    start(result, command, {}, false);
    arguments = fields_of(result->header().columns);
    if (result->write(row, 1, {arguments, {}, variables_.zone()}) == 0) arguments.clear();
  }
  if (arguments.size() != prepared.parameter_types.size()) {
    throw Refusal(code::syntax, std::format("wrong number of parameters for prepared statement \"{}\"", command.name));
  }
  Fields values(row);
  if (!row.empty()) values.take(1 + sizeof(int32_t) + sizeof(int16_t));
  portal.parameters.clear();
  for (const Oid type : prepared.parameter_types) {
    portal.parameters.emplace_back(sql::pg::engine_type(type), std::optional<std::string>(values.value()));
  }
  portal.statement =
      std::make_shared<Statement>(prepared.command, prepared.parameter_types, portal.statement->announced);
}

/// Without `forms`, the rows are skipped.
uint64_t Session::send_rows(Portal& source, uint64_t most, const std::vector<Form>* forms) {
  const sql::pg::RowShape shape{source.columns, forms == nullptr ? source.forms : *forms, variables_.zone()};
  shape.check();
  awaited_ = &*source.result;
  uint64_t sent = 0;
  for (std::string skipped; sent < most; skipped.clear()) {
    const uint64_t count = source.result->write(forms == nullptr ? skipped : channel_.output(), most - sent, shape);
    if (count == 0) break;
    sent += count;
    channel_.relieve();
    check_signals();
  }
  return sent;
}

void Session::start(std::optional<Result>& result, const Command& command, std::vector<sql::Parameter> parameters,
                    bool describes) {
  protocols::Evaluate query{.sql = command.sql};
  query.parameters = std::move(parameters);
  query.describes = describes;
  query.time_zone = variables_.engine_zone();
  awaited_ = nullptr;
  if (command.needs_translation) translate(query);
  try {
    result.emplace(agents::open_query(services_.gui, query, visitor_.login.principal), services_.engine,
                   [this] { watch(); });
  } catch (const Failure& failure) {
    Refusal refusal = to_refusal(failure);
    if (!command.offset || command.needs_translation) refusal.position.reset();
    if (refusal.position)
      refusal.position = *command.offset + count_characters(command.sql.substr(0, *refusal.position));
    throw refusal;
  }
}

void Session::translate(protocols::Evaluate& query) {
  const access::Login& login = visitor_.login;
  const sql::pg::SessionFacts facts{login.user, visitor_.database, login.principal == Principal::administrator(),
                                    key_.process_id, variables_.values()};
  std::vector<std::optional<std::string>> values;
  values.reserve(query.parameters.size());
  for (const auto& parameter : query.parameters) values.push_back(parameter.value);
  RegistryInventory inventory(services_.gui, login.principal, [this] { watch(); });
  auto translation = sql::pg::translate(query.sql, values, facts, query.describes ? nullptr : &inventory);
  for (const auto& trouble : inventory.troubles()) channel_.report("WARNING", {code::warning, trouble});
  if (!query.describes) {
    for (const auto& [name, value, is_local] : translation.assignments) transaction_.set(name, value, is_local);
  }
  query.sql = std::move(translation.sql);
  for (auto& text : translation.facts) query.parameters.emplace_back("VARCHAR", std::move(text));
}

void Session::check_signals() const {
  if (signals_.farewell != nullptr) throw Gone();
  if (signals_.cancels.exchange(false)) throw Refusal(code::cancelled, "canceling statement due to user request");
  // The node's own time limit would also count the time that a cursor waits for its client.
  const std::chrono::duration<double> limit(variables_.timeout_seconds());
  if (limit.count() > 0 && steady_clock::now() - started_ > limit) {
    throw Refusal(code::cancelled, "canceling statement due to statement timeout");
  }
}

void Session::watch() {
  check_signals();
  if (channel_.socket().has_hung_up()) throw Gone();
  channel_.flush();
  // The query may be waiting for a connection that one of this session's own cursors holds.
  const Deadline now = steady_clock::now();
  if (now < started_ + cursor_patience) return;
  while (steady_clock::now() < now + 4 * watch_interval && spool_cursors()) {
  }
}

/// False if there is nothing to move, or no room.
bool Session::spool_cursors() {
  uint64_t bytes = 0;
  Result* running = nullptr;
  for (const auto& [name, portal] : portals_) {
    if (!portal->result) continue;
    bytes += portal->result->spooled_bytes();
    if (portal->result->is_running() && &*portal->result != awaited_) running = &*portal->result;
  }
  if (running == nullptr || bytes >= max_spool_bytes) return false;
  if (std::filesystem::space(services_.spool_folder.parent_path()).available < max_spool_bytes) return false;
  running->spool(services_.spool_folder);
  return true;
}

}  // namespace aques::wire
