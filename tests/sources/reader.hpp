#pragma once

#include <doctest/doctest.h>

#include <functional>

#include "sources/source.hpp"
#include "sql/error.hpp"

namespace aques::testing {

using Settings = std::map<std::string, std::string>;

/// Reads a source called `s` as the dap agent does, and gives the answers as text.
class Reader {
 public:
  explicit Reader(const std::string& url, Settings options = {});

  /// The tables' names, with spaces between them.
  std::string tables();
  /// `name` is `table` or `schema.table`.
  sql::Table describe(const std::string& name);
  /// As `a INTEGER, b VARCHAR`.
  std::string columns(const std::string& name);
  /// The rows in sorted order, as `1|x;2|NULL`.
  std::string rows(const std::string& name);
  std::unique_ptr<sources::Snapshot> open(const std::string& name, unsigned lanes = 1);

  std::unique_ptr<sources::Source> source;
};

/// Runs `sql`, which gives `columns`, and returns the rows as `Reader::rows` does.
std::string scan(sources::Snapshot& snapshot, const std::string& sql, const sql::ResultColumns& columns,
                 std::stop_token stop = {});

/// Checks that `action` throws sql::Error with each of `words` in its message or hint, and returns the two.
std::string fails_with(const std::function<void()>& action, std::initializer_list<std::string_view> words);

}  // namespace aques::testing
