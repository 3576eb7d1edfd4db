#pragma once
// A fragment's SQL is written once for all queries of its shape, with gaps for what is known only later: literals,
// and conditions on a table's rows. A gap is set off by NUL bytes, which no name or literal that we write can hold.

#include <functional>
#include <string>
#include <vector>

namespace aques::sql {

std::string literal_gap(size_t number);
/// A test of columns against the keys that are packed in a literal.
struct KeysGap {
  size_t literal = 0;
  bool indexed = false;  ///< As in `Dialect::among`.
  std::vector<std::string> columns;
  std::vector<std::string> types;
};
std::string keys_gap(const KeysGap& test);
/// Stands as one of the conditions, joined by AND, of a WHERE clause.
std::string condition_gap(size_t number);

/// `sql` with the literal that `text` gives for each number.
std::string fill_literals(const std::string& sql, const std::function<std::string(size_t)>& text);
/// `sql` with the predicate that `text` gives for each test of keys.
std::string fill_keys(const std::string& sql, const std::function<std::string(const KeysGap&)>& text);
/// `sql` with the condition that `text` gives for each number. An empty one takes its AND or WHERE with it.
std::string fill_conditions(const std::string& sql, const std::function<std::string(size_t)>& text);

}  // namespace aques::sql
