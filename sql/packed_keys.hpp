#pragma once
// Private to sql/. A peer is sent many join keys as one literal, in `among_keys(keys, count, indexed, column…)`, which
// means what IN does. Its parser and optimizer then spend no time on each key, and its cached plan suits the next keys.

#include <duckdb/function/scalar_function.hpp>

#include "sql/dialects/dialect.hpp"
#include "sql/tree.hpp"

namespace aques::sql {

/// The place of each argument. `count` is roughly how many keys there are, and `indexed` as in `Dialect::among`.
enum PackedArgument : uint8_t { packed_keys, packed_count, packed_indexed, first_packed_column };

/// The call, as `Dialect::among` gives it.
std::string call_among_keys(const std::vector<std::string>& columns, const KeyList& keys, bool indexed);
bool is_among_keys(const Expression& expr);
/// The function, for where no source can be sent the keys.
ScalarFunction among_keys_function();

/// Texts as one, with commas between them. There must be at least one.
std::string pack(const std::vector<std::string>& texts);
std::vector<std::string> unpack(std::string_view packed);
/// The rows of a call's first argument. Throws if they are not of these types.
KeyList unpack_keys(std::string_view packed, std::vector<LogicalType> types);

}  // namespace aques::sql
