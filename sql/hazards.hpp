#pragma once
// Private to sql/. What a rewrite must check before it moves or copies an expression.

#include "sql/tree.hpp"

namespace aques::sql {

/// Whether `expr` raises an error for some ordinary values, as a cast from text or a logarithm does. The overflow of
/// a sum, difference or product does not count.
bool may_fail(const Expression& expr);

/// Whether `expr` is of modest size with the columns of `projection` written out. Through a chain of projections it
/// can double at each.
bool stays_small(const Expression& expr, const LogicalProjection& projection);

}  // namespace aques::sql
