#include "agents/gui/wire/session.hpp"

#include <format>
#include <utility>

#include "agents/gui/wire/limits.hpp"
#include "sql/postgres_wire/binary_forms.hpp"

namespace aques::wire {
namespace {

using sql::pg::Form;
using sql::pg::Oid;
using std::chrono::steady_clock;

std::string read_name(sql::pg::Fields& fields) {
  const std::string_view name = checked_text(fields.text());
  if (name.size() > max_variable_bytes) throw Refusal(code::past_limit, "a name is past the limit of its length");
  return std::string(name);
}

std::vector<Form> read_forms(sql::pg::Fields& fields) {
  std::vector<Form> forms(fields.next<uint16_t>());
  for (Form& form : forms) {
    const auto number = fields.next<uint16_t>();
    if (number > 1) throw Refusal(code::invalid_setting, std::format("unsupported format code: {}", number));
    form = static_cast<Form>(number);
  }
  return forms;
}

/// `S` for a statement or `P` for a portal, and its name.
std::pair<bool, std::string> read_target(sql::pg::Fields& fields) {
  const char kind = fields.next<char>();
  if (kind != 'S' && kind != 'P')
    throw Refusal(code::protocol_violation, "a message names neither a statement nor a portal");
  std::string name = read_name(fields);
  fields.finish();
  return {kind == 'S', std::move(name)};
}

}  // namespace

Session::Session(Channel& channel, const Services& services, Signals& signals, Visitor visitor, CancelKey key)
    : channel_(channel),
      services_(services),
      signals_(signals),
      visitor_(std::move(visitor)),
      key_(std::move(key)),
      variables_(visitor_.login.user, visitor_.login.principal == Principal::administrator(), visitor_.variables) {}

void Session::run() {
  channel_.send('R', int32_t{0});
  variables_.announce(channel_);
  channel_.send('K', key_.process_id, Raw{key_.secret});
  finish_exchange();
  for (Request request = next_request(); request.type != 'X'; request = next_request()) {
    if (skips_to_sync_ && request.type != 'S') continue;
    const bool is_simple = request.type == 'Q' || request.type == 'F';
    try {
      handle(request.type, Fields(request.body));
    } catch (const Gone&) {
      throw;
    } catch (const Fatal&) {
      throw;
    } catch (const std::exception& exception) {
      report(exception);
      skips_to_sync_ = true;
    }
    if (is_simple || request.type == 'S') finish_exchange();
    channel_.relieve();
  }
}

Request Session::next_request() {
  const bool is_idle = !channel_.has_unread();
  const Deadline now = steady_clock::now();
  const Deadline limit = now + services_.idle_timeout;
  awaited_ = nullptr;
  std::optional<Request> request;
  if (!portals_.empty()) {
    request = channel_.receive(std::min(limit, now + cursor_patience), max_message_bytes);
    while (!request && steady_clock::now() < limit && spool_cursors())
      request = channel_.receive({}, max_message_bytes);
  }
  if (!request) request = channel_.receive(limit, max_message_bytes);
  if (!request) throw Fatal(code::idle, "terminating connection due to idle-session timeout");
  if (signals_.farewell != nullptr) throw Gone();
  if (is_idle) signals_.cancels = false;  // That was for a query which has ended.
  started_ = steady_clock::now();
  return *request;
}

void Session::handle(char type, Fields fields) {
  switch (type) {
    case 'Q': return simple_query(fields);
    case 'P': return parse(fields);
    case 'B': return bind(fields);
    case 'D': return describe(fields);
    case 'C': return close(fields);
    case 'E': {
      const auto portal = portal_named(read_name(fields));
      const auto most_rows = fields.next<int32_t>();
      fields.finish();
      return execute(*portal, most_rows > 0 ? most_rows : all_rows);
    }
    case 'H': return channel_.flush();
    case 'F': throw Refusal(code::not_supported, "function calls by number are not supported");
    case 'S':
    case 'd':  // What is left of a COPY that was refused.
    case 'c':
    case 'f': return;
    default: throw Fatal(code::protocol_violation, std::format("invalid frontend message type {}", type & 0xff));
  }
}

void Session::simple_query(Fields& fields) {
  std::vector<Command> commands = parse_commands(checked_text(fields.text()));
  fields.finish();
  drop_statement("");
  portals_.erase("");
  if (commands.empty()) commands.emplace_back();
  for (Command& command : commands) {
    started_ = steady_clock::now();
    check_signals();
    Portal portal{std::make_shared<Statement>(std::move(command))};
    const Command& given = portal.statement->command;
    transaction_.admit(given);
    if (given.kind == Command::Kind::fetch) portal.forms = portal_named(given.name)->forms;
    if (const Columns* columns = open(portal)) send_columns(columns, portal.forms);
    execute(portal, all_rows);
  }
}

void Session::parse(Fields& fields) {
  const std::string name = read_name(fields);
  std::vector<Command> commands = parse_commands(checked_text(fields.text()));
  std::vector<Oid> types(fields.next<uint16_t>());
  for (Oid& type : types) type = static_cast<Oid>(fields.next<uint32_t>());
  fields.finish();
  if (commands.size() > 1) throw Refusal(code::syntax, "cannot insert multiple commands into a prepared statement");
  if (commands.empty()) commands.emplace_back();
  transaction_.admit(commands[0]);
  add_statement(name, std::move(commands[0]), std::move(types));
  channel_.send('1');
}

void Session::bind(Fields& fields) {
  const std::string name = read_name(fields);
  const auto portal = std::make_shared<Portal>(statement_named(read_name(fields)));
  Statement& statement = *portal->statement;
  transaction_.admit(statement.command);
  const std::vector<Form> forms = read_forms(fields);
  const size_t count = fields.next<uint16_t>();
  if (count != statement.parameter_types.size() || (forms.size() > 1 && forms.size() != count)) {
    throw Refusal(code::protocol_violation,
                  std::format("bind message supplies {} parameters, but the prepared statement requires {}", count,
                              statement.parameter_types.size()));
  }
  for (size_t i = 0; i < count; ++i) {
    const auto bytes = fields.value();
    const bool is_binary = bytes && !forms.empty() && forms[forms.size() == 1 ? 0 : i] == Form::binary;
    if (is_binary && statement.parameter_types[i] == Oid::unspecified) examine(statement);
    const Oid type = statement.parameter_types[i];
    auto& parameter = portal->parameters.emplace_back(sql::pg::engine_type(type));
    if (bytes) parameter.value = checked_text(is_binary ? sql::pg::binary_to_text(type, *bytes) : *bytes);
  }
  portal->forms = read_forms(fields);
  fields.finish();
  add_portal(name, portal);
  channel_.send('2');
}

void Session::describe(Fields& fields) {
  const auto [is_statement, name] = read_target(fields);
  if (!is_statement) {
    const auto portal = portal_named(name);
    transaction_.admit(portal->statement->command);
    portal->statement->announced.reset();
    const Columns* columns = open(*portal);
    if (columns != nullptr) portal->statement->announced = *columns;
    return send_columns(columns, portal->forms);
  }
  Statement& statement = *statement_named(name);
  transaction_.admit(statement.command);
  statement.announced = examine(statement);
  std::string types;
  for (const Oid type : statement.parameter_types) sql::pg::put<uint32_t>(types, std::to_underlying(type));
  channel_.send('t', static_cast<uint16_t>(statement.parameter_types.size()), Raw{types});
  send_columns(statement.announced ? &*statement.announced : nullptr, {});
}

void Session::close(Fields& fields) {
  const auto [is_statement, name] = read_target(fields);
  is_statement ? drop_statement(name) : void(portals_.erase(name));
  channel_.send('3');
}

void Session::report(const std::exception& exception) {
  if (std::exchange(has_written_, false)) {
    channel_.report("WARNING",
                    {code::warning, "the writes before this error are not undone: each was committed at once"});
  }
  channel_.report("ERROR", to_refusal(exception));
  channel_.flush();
  transaction_.fail();
  // A query that was cancelled must stop now, and not when its transaction ends.
  std::erase_if(portals_,
                [&](const auto& entry) { return entry.second->result && &*entry.second->result == awaited_; });
  portals_.erase("");
}

void Session::finish_exchange() {
  skips_to_sync_ = has_written_ = false;
  if (!transaction_.is_open()) {
    std::erase_if(portals_, [](const auto& entry) { return !entry.second->is_held; });
  }
  variables_.announce(channel_);
  channel_.send('Z', std::to_underlying(transaction_.status()));
  channel_.flush();
}

void Session::send_columns(const Columns* columns, const std::vector<Form>& forms) {
  if (columns == nullptr) return channel_.send('n');
  const sql::pg::RowShape shape{*columns, forms, variables_.zone()};
  shape.check();
  std::string list;
  for (size_t i = 0; i < columns->size(); ++i) {
    const auto& [name, type, bytes, modifier] = (*columns)[i];
    list.append(name, 0, name.find('\0')).append(1 + sizeof(int32_t) + sizeof(int16_t), '\0');  // It names no table.
    sql::pg::put<uint32_t>(list, std::to_underlying(type));
    sql::pg::put<int16_t>(list, bytes);
    sql::pg::put<int32_t>(list, modifier);
    sql::pg::put<int16_t>(list, std::to_underlying(shape.form(i)));
  }
  channel_.send('T', static_cast<uint16_t>(columns->size()), Raw{list});
}

void Session::add_statement(const std::string& name, Command command, std::vector<Oid> types) {
  if (name.empty()) drop_statement(name);
  if (statements_.contains(name)) {
    throw Refusal(code::duplicate_statement, std::format("prepared statement \"{}\" already exists", name));
  }
  types.resize(std::max(types.size(), command.parameters));
  std::ranges::replace(types, Oid::unknown, Oid::unspecified);
  const size_t bytes = name.size() + command.sql.size() + types.size() * sizeof(Oid);
  if (statements_.size() >= max_statements || statement_bytes_ + bytes > max_statement_bytes) {
    throw Refusal(code::past_limit,
                  std::format("prepared statements are past the limit of {}, or of {} MB", max_statements,
                              max_statement_bytes >> 20),
                  "close some, or DEALLOCATE ALL");
  }
  const auto statement = std::make_shared<Statement>(std::move(command), std::move(types), std::nullopt, bytes);
  // The unnamed statement runs at once, which shows its errors as well.
  if (!name.empty() && !statement->command.sql.empty()) examine(*statement);
  statement_bytes_ += bytes;
  statements_[name] = statement;
}

void Session::drop_statement(const std::string& name) {
  if (const auto entry = statements_.extract(name)) statement_bytes_ -= entry.mapped()->bytes;
}

const std::shared_ptr<Session::Statement>& Session::statement_named(const std::string& name) const {
  if (const auto found = statements_.find(name); found != statements_.end()) return found->second;
  throw Refusal(code::unknown_statement, std::format("prepared statement \"{}\" does not exist", name));
}

std::shared_ptr<Session::Portal> Session::portal_named(const std::string& name) const {
  if (const auto found = portals_.find(name); found != portals_.end()) return found->second;
  throw Refusal(code::unknown_cursor, std::format("cursor \"{}\" does not exist", name));
}

void Session::add_portal(const std::string& name, std::shared_ptr<Portal> portal) {
  if (name.empty()) portals_.erase(name);
  if (portals_.contains(name)) throw Refusal(code::duplicate_cursor, std::format("cursor \"{}\" already exists", name));
  size_t bytes = 0;
  portal->saves_before = transaction_.saves();
  portals_[name] = std::move(portal);
  for (const auto& [other_name, other] : portals_) {
    bytes += other->statement->command.sql.size();
    for (const auto& parameter : other->parameters)
      bytes += sizeof parameter + (parameter.value ? parameter.value->size() : 0);
  }
  if (portals_.size() <= max_portals && bytes <= max_statement_bytes) return;
  portals_.erase(name);
  throw Refusal(code::past_limit, std::format("open cursors are past the limit of {}, or of {} MB", max_portals,
                                              max_statement_bytes >> 20));
}

}  // namespace aques::wire
