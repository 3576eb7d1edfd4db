#include "sql/error.hpp"

#include <duckdb/common/error_data.hpp>
#include <duckdb/common/string_util.hpp>

namespace aques::sql {

Error to_error(const std::exception& exception) {
  if (const auto* own = dynamic_cast<const Error*>(&exception)) return *own;
  const duckdb::ErrorData data(exception);
  std::string message = data.RawMessage();
  if (data.Type() == duckdb::ExceptionType::INTERNAL) {
    message = "internal error: " + message.substr(0, message.find('\n'));
  }
  // DuckDB appends its own picture of the position; clients draw theirs.
  message = message.substr(0, message.find("\n\nLINE "));

  std::string hint;
  for (const char* opening : {"\nDid you mean", "\nCandidate", "\n\tCandidate", "\nPossible"}) {
    if (const size_t start = message.find(opening); start != std::string::npos) {
      hint = message.substr(message.find_first_not_of("\n\t", start));
      message.resize(start);
      break;
    }
  }
  duckdb::StringUtil::RTrim(hint);
  duckdb::StringUtil::RTrim(message);
  if (message.ends_with('!')) message.pop_back();

  std::optional<size_t> position;
  if (const auto found = data.ExtraInfo().find("position"); found != data.ExtraInfo().end()) {
    position = std::stoull(found->second);
  }
  return Error(message, hint, position);
}

}  // namespace aques::sql
