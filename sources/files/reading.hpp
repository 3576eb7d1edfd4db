#pragma once

#include "sources/duckdb/instance.hpp"
#include "sources/files/layout.hpp"

namespace aques::sources::files {

/// The options that say how to read files.
inline constexpr auto file_options =
    std::to_array<std::string_view>({"format", "separator", "decimal_separator", "date_format", "header", "skip",
                                     "quote", "escape", "null", "encoding", "strict", "totals", "units"});

/// How to read a table from its files as they were at one time.
struct Reading {
  Files files;
  sql::Table table;
  std::string query;  ///< Gives the table's rows.
};

/// Throws if one of `file_options` has a value that cannot be right.
void check_values(const Options& options);

/// Works out the table's columns. Text is read to its end, so that no late row can contradict a column's type.
Reading plan_reading(Instance& instance, const sql::TableName& name, Files files, const Options& options,
                     const std::stop_token& stop);

}  // namespace aques::sources::files
