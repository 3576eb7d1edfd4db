#pragma once

#include "kqml/expression.hpp"

namespace aques {

/// Whether an expression fits a pattern. `*` matches one item, a final `. *` the rest of a list, and the pairs after
/// `&key` match in any order, among others. Case matters only in strings.
bool matches(const Expression& pattern, const Expression& expression);

/// Whether a message is of the kind that an advertisement or a subscription describes. One that is written as a
/// message, without `&key`, is no strict pattern: the parameters that it leaves out match anything.
bool describes(const Expression& description, const Expression& message);

}  // namespace aques
