#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "sql/pages/columns.hpp"

namespace aques::sql {

/// How a result is written. `text` prints each value as it is, on a line of its own. `spreadsheet` is CSV in which
/// no text can pass for a formula.
enum class Format { table, csv, spreadsheet, json, parquet, text };

/// Takes the output in order, one call at a time, though not always on the writer's thread. It may block and throw.
using ByteSink = std::function<void(std::string_view bytes)>;

/// Turns a result's pages into a format, in memory that does not grow with the result.
class ResultWriter {
 public:
  ResultWriter(Format format, const ResultColumns& columns, ByteSink sink);
  ~ResultWriter();

  /// Adds the next page.
  void add(std::string_view page);
  /// Writes the format's ending, which an abandoned result lacks. Throws instead unless exactly `rows` arrived.
  void finish(uint64_t rows);

  /// The rows that have arrived so far.
  uint64_t rows() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace aques::sql
