#pragma once

#include <functional>

#include "kqml/expression.hpp"

namespace aques {

/// Whether an expression fits a pattern. `*` matches one item, a final `. *` the rest of a list, and the pairs after
/// `&key` match in any order, among others. Case matters only in strings.
bool matches(const Expression& pattern, const Expression& expression);

/// Tells whether a message is of the kind that an advertisement or a subscription describes. One that is written as a
/// message, without `&key`, is no strict pattern: the parameters that it leaves out match anything.
using DescriptionTest = std::move_only_function<bool(const Expression& description)>;
/// The test for one message, which must outlive it. It reads the message once, however many descriptions it tries.
DescriptionTest describes(const Expression& message);

}  // namespace aques
