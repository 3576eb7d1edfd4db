#pragma once
// PostgreSQL's binary values, where they are more than an integer.

#include <string>
#include <string_view>

#include "sql/postgres_wire/types.hpp"

namespace aques::sql::pg {

/// Appends the numeric that `digits` spells, such as `-12.50`.
void append_binary_numeric(std::string& out, std::string_view digits);

/// The text form of a value that a client sent as binary. Throws Error if it is none of `type`.
std::string binary_to_text(Oid type, std::string_view bytes);

}  // namespace aques::sql::pg
