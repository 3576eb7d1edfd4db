#pragma once

#include <sqlite3.h>

#include <exception>
#include <string>

namespace aques::sources::sqlite {

/// What the functions of one connection share.
struct FunctionState {
  std::string source;
  std::exception_ptr failure;  ///< Why the last one that failed did.
};

/// Defines the functions that sql/dialects/sqlite.cpp uses, and `aques_read(column, type, origin)`, which checks a
/// stored value and gives it its type's form.
void define_functions(sqlite3* database, FunctionState& state);

}  // namespace aques::sources::sqlite
