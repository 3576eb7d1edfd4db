#include "agents/gui/wire/errors.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <ranges>

#include "kqml/failure.hpp"
#include "sql/postgres_wire/bytes.hpp"

namespace aques::wire {
namespace {

struct Wording {
  const char* code;
  std::string_view pattern;  ///< In lower case. `*` is any text; so are its two ends.
};

// Errors come from DuckDB, sources and peers as words alone. The first row that matches decides.
constexpr auto wordings = std::to_array<Wording>({
    {code::syntax, "syntax error"},
    {code::syntax, "unterminated"},
    {code::cancelled, "was cancelled"},
    {code::cancelled, "past its time limit"},
    {"XX000", "internal error"},
    {"22007", "invalid*field format"},
    {"22008", "field value out of range"},
    {"22P02", "could not convert string"},
    {"22P02", "malformed"},
    {"22003", "out of range"},
    {"22003", "overflow"},
    {"22012", "division by zero"},
    {"22P03", "binary format"},
    {"21000", "more than one row returned"},
    {"23505", "duplicate key"},
    {"23502", "not null constraint failed"},
    {"23514", "check constraint failed"},
    {"42704", "unrecognized configuration parameter"},
    {"42704", "type with name*does not exist"},
    {"42883", "function with name*does not exist"},
    {"42883", "no function matches"},
    {"42725", "could not choose a best candidate"},
    {"42703", "referenced column*not found"},
    {"42703", "does not have a column"},
    {"42703", "column*does not exist"},
    {"42P01", "referenced table*not found"},
    {"42P01", "table*does not exist"},
    {"42P01", "view*does not exist"},
    {"42P07", "already exists"},
    {"42702", "ambiguous reference"},
    {"42P09", "more than one table is called"},
    {"42803", "group by"},
    {"42804", "cannot compare values"},
    {"42804", "cannot mix values"},
    {"42846", "unimplemented type for cast"},
    {"42P02", "has a parameter"},
    {code::not_permitted, "only the administrator"},
    {code::not_permitted, "is not available"},
    {code::not_permitted, "permission denied"},
    {code::read_only, "a query only reads"},
    {code::not_supported, "not supported"},
    {code::not_supported, "must not change result type"},
    {code::past_limit, "the limit"},
    {"53200", "out of memory"},
    {"53200", "failed to allocate"},
    {"53100", "no space left"},
    // As in postgres_fdw. Class 08 would have a pool close a connection that is sound.
    {"HV00N", "connection"},
    {"HV000", "source \""},
    {"HV000", "peer \""},
});

bool matches(std::string_view text, std::string_view pattern) {
  for (const auto part : pattern | std::views::split('*')) {
    const size_t at = text.find(std::string_view(part));
    if (at == std::string_view::npos) return false;
    text.remove_prefix(at + part.size());
  }
  return true;
}

/// `message` in lower case, and without the names and values that it quotes, which could say anything.
std::string own_words(std::string_view message) {
  std::string words;
  char quote = 0;
  for (const char c : message) {
    const bool opens = quote == 0 && (c == '"' || (c == '\'' && words.ends_with(' ')));
    if (quote == 0) words += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (opens || c == quote) quote = opens ? c : '\0';
  }
  return words;
}

}  // namespace

Refusal to_refusal(const std::exception& exception) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&exception)) return *refusal;
  if (dynamic_cast<const sql::pg::Malformed*>(&exception) != nullptr)
    return {code::protocol_violation, exception.what()};
  const auto* failure = dynamic_cast<const Failure*>(&exception);
  sql::Error error = failure == nullptr ? sql::to_error(exception) : sql::Error(failure->what(), failure->hint());
  if (failure != nullptr && failure->details().contains("position")) error.position = failure->details()["position"];

  const std::string words = own_words(error.what());
  const auto* known = std::ranges::find_if(wordings, [&](const Wording& row) { return matches(words, row.pattern); });
  // What is left is a fault of the query if it points at a place in it, and else of the data.
  Refusal refusal(known != wordings.end() ? known->code : error.position ? "42000" : "22000", error.what(), error.hint);
  refusal.position = error.position;
  return refusal;
}

}  // namespace aques::wire
