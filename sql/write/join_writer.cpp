// The joins of PlanWriter, and the subqueries that DuckDB has turned into joins.
#include <algorithm>

#include "sql/write/plan_writer.hpp"

namespace aques::sql {
namespace {

using Stage = Select::Stage;

/// A source may compare so many pairs of rows one by one.
constexpr double max_compared_pairs = 2e6;
/// An IN whose NULLs matter is fast at a source only while its list fits a small hash table.
constexpr double max_listed_rows = 50'000;

std::string operand(const Select& select) { return select.from_is_join ? "(" + select.from + ")" : select.from; }

void make_nullable(Select& select) {
  for (auto& [binding, term] : select.columns) term.nullable = true;
}

bool all_are(const LogicalComparisonJoin& join, ExpressionType comparison) {
  return std::ranges::all_of(join.conditions, [&](const JoinCondition& one) { return one.comparison == comparison; });
}

bool may_have_index(const Term& side) { return side.is_name || side.narrowing != Narrowing::none; }

/// Sources have no hash or index for IS NOT DISTINCT FROM. It is `=` where one side is never NULL.
Comparison written(const JoinCondition& condition, const ExpressionWriter& writer) {
  Comparison comparison{condition.comparison, writer.write(*condition.left), writer.write(*condition.right)};
  if (comparison.type == ExpressionType::COMPARE_NOT_DISTINCT_FROM &&
      !(comparison.left.nullable && comparison.right.nullable)) {
    comparison.type = ExpressionType::COMPARE_EQUAL;
  }
  return comparison;
}

}  // namespace

Select PlanWriter::join(LogicalOperator& op) {
  const JoinType type = is_join(op) ? op.Cast<LogicalJoin>().join_type : JoinType::INNER;
  Select left = write(*op.children[0]);
  if (op.type == Op::LOGICAL_DELIM_JOIN) {
    // The subquery is computed once for each distinct value of the outer columns that it reads.
    const auto bindings = op.children[0]->GetColumnBindings();
    const Named outer = add_cte(std::move(left), bindings);
    left = read(outer.name, outer.columns, bindings);
    correlations_.push_back({outer, bindings, &op.Cast<LogicalComparisonJoin>().duplicate_eliminated_columns});
  }
  Select right = write(*op.children[1]);
  if (op.type == Op::LOGICAL_DELIM_JOIN) correlations_.pop_back();
  left = at_most(Stage::where, std::move(left));
  right = at_most(Stage::where, std::move(right));

  switch (type) {
    case JoinType::INNER:
    case JoinType::LEFT:
    case JoinType::OUTER: return combine(op, type, std::move(left), std::move(right));
    case JoinType::RIGHT: return combine(op, JoinType::LEFT, std::move(right), std::move(left));
    case JoinType::SEMI:
    case JoinType::ANTI:
    case JoinType::MARK:
      if (op.type == Op::LOGICAL_ANY_JOIN) break;
      return test_membership(op.Cast<LogicalComparisonJoin>(), std::move(left), std::move(right));
    case JoinType::SINGLE: throw Refusal{"only DuckDB checks that a subquery has one row at most"};
    default: break;
  }
  throw Refusal{"only DuckDB runs this kind of join"};
}

Select PlanWriter::correlation(LogicalDelimGet& op) {
  if (correlations_.empty()) throw Refusal{"it reads values of an outer query that is computed here"};
  const auto& [outer, bindings, keys] = correlations_.back();
  Select select = read(outer.name, outer.columns, bindings);
  const ExpressionWriter writer(dialect_, select.columns);
  Terms values;
  for (idx_t i = 0; i < keys->size(); ++i) {
    Term& key = values[{op.table_index, i}] = writer.group_key(writer.write(*(*keys)[i]));
    key.narrowing = Narrowing::none;
  }
  select.columns = std::move(values);
  select.is_distinct = true;
  return wrap(std::move(select));
}

PlanWriter::Conditions PlanWriter::join_conditions(LogicalOperator& op, Terms& columns) {
  const ExpressionWriter writer(dialect_, columns);
  Conditions conditions;
  if (op.type == Op::LOGICAL_ANY_JOIN) {
    for (const auto& predicate : join_predicates(op)) conditions.sql.push_back(writer.condition(*predicate));
  } else if (is_join(op)) {
    for (const auto& condition : op.Cast<LogicalComparisonJoin>().conditions) {
      const auto& comparison = conditions.comparisons.emplace_back(written(condition, writer));
      conditions.sql.push_back(writer.condition(comparison));
      if (comparison.type != ExpressionType::COMPARE_EQUAL || op.Cast<LogicalJoin>().join_type != JoinType::INNER)
        continue;
      for (const auto* side : {condition.left.get(), condition.right.get()}) {
        if (const auto column = as_column(*side)) columns.at(*column).nullable = false;
      }
    }
  }
  const auto is_key = [&](const Comparison& one) {
    return one.type == ExpressionType::COMPARE_EQUAL && one.left.varies && one.right.varies &&
           (dialect_.hash_joins || may_have_index(one.left) || may_have_index(one.right));
  };
  if (dialect_.joins_without_equality || std::ranges::any_of(conditions.comparisons, is_key)) return conditions;
  const double left = estimator_.rows(*op.children[0]);
  const double right = estimator_.rows(*op.children[1]);
  const bool is_full = is_join(op) && op.Cast<LogicalJoin>().join_type == JoinType::OUTER;
  if (is_full || (std::min(left, right) > 1 && left * right > max_compared_pairs)) {
    throw Refusal{"the source would compare every pair of rows"};
  }
  return conditions;
}

Select PlanWriter::combine(LogicalOperator& op, JoinType type, Select left, Select right) {
  // A side that may be filled with NULLs must be filtered, and its columns computed, before the join.
  if (type == JoinType::OUTER && !dialect_.full_join) throw Refusal{"the source has no full join"};
  if (type == JoinType::OUTER) left = wrap(std::move(left));
  if (type != JoinType::INNER) right = wrap(std::move(right));

  Terms columns = left.columns;
  columns.insert(right.columns.begin(), right.columns.end());
  const auto conditions = join_conditions(op, columns).sql;
  if (type == JoinType::OUTER) make_nullable(left);
  if (type != JoinType::INNER) {
    make_nullable(right);
    columns = left.columns;
    columns.insert(right.columns.begin(), right.columns.end());
  }
  const char* word = type == JoinType::INNER ? " JOIN " : type == JoinType::LEFT ? " LEFT JOIN " : " FULL JOIN ";
  left.from += word + operand(right) + " ON " + (conditions.empty() ? "1 = 1" : joined(conditions, " AND "));
  left.from_is_join = true;
  left.where.insert(left.where.end(), right.where.begin(), right.where.end());
  left.columns = std::move(columns);
  return left;
}

Select PlanWriter::test_membership(LogicalComparisonJoin& op, Select left, Select right) {
  const bool by_name = dialect_.named_semi_joins && op.join_type != JoinType::MARK;
  if (by_name) right = wrap(std::move(right));
  Terms columns = left.columns;
  columns.insert(right.columns.begin(), right.columns.end());
  const ExpressionWriter writer(dialect_, columns);
  const auto [conditions, comparisons] = join_conditions(op, columns);

  if (by_name) {
    left.from += (op.join_type == JoinType::SEMI ? " SEMI JOIN " : " ANTI JOIN ") + right.from + " ON " +
                 joined(conditions, " AND ");
    left.from_is_join = true;
    return left;
  }

  std::vector<std::string> wanted;
  std::vector<Term> offered;
  bool is_plain_in = true;
  bool has_nulls = false;
  for (const auto& [type, outer, inner] : comparisons) {
    is_plain_in =
        is_plain_in && type == ExpressionType::COMPARE_EQUAL &&
        writer.apply("=", {outer, inner}, LogicalType::BOOLEAN).sql == "(" + outer.sql + " = " + inner.sql + ")";
    has_nulls = has_nulls || outer.nullable || inner.nullable;
    wanted.push_back(outer.sql);
    offered.push_back(inner);
  }
  // A mark is IN, which may be NULL, or else EXISTS.
  const bool is_mark = op.join_type == JoinType::MARK;
  const bool may_be_null = is_mark && has_nulls && !all_are(op, ExpressionType::COMPARE_NOT_DISTINCT_FROM);
  const bool in_is_same = is_plain_in && (!has_nulls || op.join_type == JoinType::SEMI);

  std::string test;
  if (may_be_null) {
    if (!is_plain_in || op.conditions.size() != 1) throw Refusal{"only DuckDB computes this IN or ANY"};
    if (!dialect_.joins_without_equality && estimator_.rows(*op.children[1]) > max_listed_rows) {
      throw Refusal{"the source may search the whole subquery for each row"};
    }
  }
  if (may_be_null || (!dialect_.hash_joins && in_is_same)) {
    test = "((" + joined(wanted, ", ") + ") IN (" + render(std::move(right), offered) + "))";
  } else if (dialect_.hash_joins) {
    right.where.insert(right.where.end(), conditions.begin(), conditions.end());
    test = "(EXISTS (" + render(std::move(right), {}) + "))";
  } else {
    throw Refusal{"the source would run the subquery again for each row"};
  }
  if (is_mark) {
    left.columns[{op.mark_index, 0}] = {.sql = test, .type = LogicalType::BOOLEAN, .nullable = may_be_null};
  } else {
    left.where.push_back(op.join_type == JoinType::ANTI ? "NOT " + test : test);
  }
  return left;
}

}  // namespace aques::sql
