#pragma once
// What the store knows of a table or view beyond DuckDB's own catalog is kept as its comment, in JSON.

#include "sql/plan.hpp"

namespace aques::sources {

/// The note that `write` leaves on its table or view, or nothing.
std::string note_of(const sql::Write& write);

/// Adds to `table` what its note says.
void apply_note(const std::string& note, sql::Table& table);

}  // namespace aques::sources
