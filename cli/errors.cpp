#include "cli/errors.hpp"

#include <algorithm>
#include <filesystem>
#include <format>
#include <nlohmann/json.hpp>

#include "kqml/failure.hpp"
#include "sql/output/printable.hpp"

namespace aques::cli {
namespace {

/// How much of a long line to show on each side of the position.
constexpr size_t context_bytes = 60;

sql::Error unwrap(const std::exception& exception) {
  if (const auto* failure = dynamic_cast<const Failure*>(&exception)) {
    sql::Error error(failure->what(), failure->hint());
    const auto position = failure->details().find("position");
    if (position != failure->details().end() && position->is_number_unsigned()) error.position = *position;
    return error;
  }
  if (const auto* failure = dynamic_cast<const std::filesystem::filesystem_error*>(&exception)) {
    return sql::Error(failure->path1().string() + ": " + failure->code().message());
  }
  return sql::to_error(exception);
}

/// The line of `sql` that holds `position`, above a caret.
std::string point_at(std::string_view sql, size_t position) {
  const auto character_start = [&](size_t at) {
    while (at > 0 && at < sql.size() && (sql[at] & 0xc0) == 0x80) --at;
    return at;
  };
  const auto shown = [&](size_t from, size_t to) {
    std::string part(sql.substr(from, to - from));
    std::ranges::replace(part, '\t', ' ');
    return sql::printable(part);
  };
  const size_t line_start = sql.substr(0, position).rfind('\n') + 1;
  const size_t line_end = std::min(sql.find_first_of("\r\n", position), sql.size());
  const size_t from = character_start(position - std::min(position - line_start, context_bytes));
  const size_t to = character_start(std::min(line_end, position + context_bytes));

  std::string before = "  ";
  if (sql.contains('\n')) before += std::format("line {}: ", 1 + std::ranges::count(sql.substr(0, position), '\n'));
  before += (from > line_start ? "..." : "") + shown(from, position);
  return std::format("{}{}{}\n{}^\n", before, shown(position, to), to < line_end ? "..." : "",
                     std::string(sql::display_width(before), ' '));
}

}  // namespace

std::string describe(const std::exception& failure, std::string_view sql) {
  const sql::Error error = unwrap(failure);
  std::string text = "error: " + sql::printable_lines(error.what()) + "\n";
  sql = sql.substr(0, sql.find_last_not_of(" \t\r\n") + 1);
  if (error.position && !sql.empty()) text += point_at(sql, std::min(*error.position, sql.size()));
  if (!error.hint.empty()) text += "hint: " + sql::printable_lines(error.hint) + "\n";
  return text;
}

}  // namespace aques::cli
