#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/engine.hpp"
#include "sql/postgres_wire/text_forms.hpp"
#include "sql/postgres_wire/types.hpp"

namespace aques::sql::pg {

/// How a client wants a column's values.
enum class Form : uint8_t { text, binary };

/// What a client expects of the rows that it has asked for.
struct RowShape {
  std::span<const Field> fields;  ///< What it was told that the columns are.
  std::span<const Form> forms;    ///< None for text, one for all columns, or one for each.
  const Zone& zone;

  /// Throws Error unless the protocol can carry such rows.
  void check() const;
  Form form(size_t column) const { return forms.empty() ? Form::text : forms[forms.size() == 1 ? 0 : column]; }
};

/// Turns a result's pages into DataRow messages.
class DataRows {
 public:
  /// With `by_lines`, the result's one value becomes a row for each of its lines.
  DataRows(const Engine& engine, const ResultColumns& columns, bool by_lines);
  ~DataRows();

  /// Adds the next page.
  void add(std::string_view page);
  /// Appends up to `most` rows of one batch, and returns how many: 0 if it needs a page first. Throws Error if a column
  /// cannot be given as the type that the client expects.
  uint64_t write(std::string& out, uint64_t most, const RowShape& shape);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace aques::sql::pg
