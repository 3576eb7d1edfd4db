#include "sql/optimize/estimator.hpp"

#include <algorithm>
#include <cmath>

#include "sql/packed_keys.hpp"

namespace aques::sql {
namespace {

constexpr double unknown_table_rows = 100'000;
constexpr double unknown_equality_share = 0.02;
constexpr double unknown_range_share = 0.3;
constexpr double pattern_share = 0.05;
constexpr double unknown_text_bytes = 24;

std::optional<double> as_number(const Expression* expr) {
  if (!expr || expr->GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) return {};
  const Value& value = expr->Cast<BoundConstantExpression>().value;
  if (value.IsNull()) return {};
  switch (value.type().id()) {
    case LogicalTypeId::DATE: return value.GetValueUnsafe<int32_t>();
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ: return static_cast<double>(value.GetValueUnsafe<int64_t>());
    default: break;
  }
  if (!value.type().IsNumeric() || !std::isfinite(value.GetValue<double>())) return {};
  return value.GetValue<double>();
}

bool is_column_equality(const Expression& predicate) {
  const auto type = predicate.GetExpressionType();
  if (type != ExpressionType::COMPARE_EQUAL && type != ExpressionType::COMPARE_NOT_DISTINCT_FROM) return false;
  const auto& comparison = predicate.Cast<BoundComparisonExpression>();
  return !tables_read(*comparison.left).empty() && !tables_read(*comparison.right).empty();
}

std::vector<const Expression*> pointers(const vector<Expr>& expressions) {
  std::vector<const Expression*> result;
  for (const auto& expr : expressions) result.push_back(expr.get());
  return result;
}

double usual_width(const LogicalType& type) {
  const auto physical = type.InternalType();
  return TypeIsConstantSize(physical) ? static_cast<double>(GetTypeIdSize(physical)) : unknown_text_bytes;
}

}  // namespace

double Estimator::rows(const Table& table) { return table.rows < 0 ? unknown_table_rows : std::max(table.rows, 1.0); }

double Estimator::distinct_among(double domain, double rows) {
  return std::max(1.0, -domain * std::expm1(-rows / std::max(domain, 1.0)));
}

double Estimator::rows(LogicalOperator& op) {
  double result = 1;
  switch (op.type) {
    case Op::LOGICAL_GET:
      if (!Workspace::scanned(op)) return op.children.empty() ? unknown_table_rows : rows(*op.children[0]);
      return scan_rows(op.Cast<LogicalGet>());
    case Op::LOGICAL_FILTER:
      result = rows(*op.children[0]);
      result *= selectivity(pointers(op.expressions));
      break;
    case Op::LOGICAL_PROJECTION:
      result = rows(*op.children[0]);
      for (idx_t i = 0; i < op.expressions.size(); ++i) {
        facts_[{op.Cast<LogicalProjection>().table_index, i}] = facts(*op.expressions[i]);
      }
      break;
    case Op::LOGICAL_AGGREGATE_AND_GROUP_BY: return aggregate_rows(op.Cast<LogicalAggregate>());
    case Op::LOGICAL_DISTINCT:
      result = rows(*op.children[0]);
      return groups(op.Cast<LogicalDistinct>().distinct_targets, result);
    case Op::LOGICAL_COMPARISON_JOIN:
    case Op::LOGICAL_DELIM_JOIN:
    case Op::LOGICAL_ANY_JOIN: result = join_rows(op.Cast<LogicalJoin>()); break;
    case Op::LOGICAL_CROSS_PRODUCT: result = rows(*op.children[0]) * rows(*op.children[1]); break;
    case Op::LOGICAL_TOP_N:
      result = std::min(rows(*op.children[0]), static_cast<double>(op.Cast<LogicalTopN>().limit));
      break;
    case Op::LOGICAL_LIMIT:
      result = rows(*op.children[0]);
      if (const auto& limit = op.Cast<LogicalLimit>().limit_val; limit.Type() == LimitNodeType::CONSTANT_VALUE) {
        result = std::min(result, static_cast<double>(limit.GetConstantValue()));
      }
      break;
    case Op::LOGICAL_UNION:
    case Op::LOGICAL_EXCEPT:
    case Op::LOGICAL_INTERSECT: {
      const double second = rows(*op.children[1]);
      result = rows(*op.children[0]) + (op.type == Op::LOGICAL_UNION ? second : 0);
      copy_facts(*op.children[0], op.Cast<LogicalSetOperation>().table_index);
      break;
    }
    case Op::LOGICAL_MATERIALIZED_CTE: {
      const idx_t index = op.Cast<LogicalCTE>().table_index;
      ctes_[index] = {op.children[0].get(), rows(*op.children[0])};
      result = rows(*op.children[1]);
      ctes_.erase(index);
      break;
    }
    case Op::LOGICAL_CTE_REF: {
      const auto& ref = op.Cast<LogicalCTERef>();
      const auto cte = ctes_.find(ref.cte_index);
      if (cte == ctes_.end()) return unknown_table_rows;
      copy_facts(*cte->second.first, ref.table_index);
      return cte->second.second;
    }
    case Op::LOGICAL_DELIM_GET: {
      if (correlations_.empty()) return unknown_table_rows;
      const auto& [keys, count] = correlations_.back();
      for (idx_t i = 0; i < keys->size(); ++i) facts_[{op.Cast<LogicalDelimGet>().table_index, i}] = facts(*(*keys)[i]);
      return count;
    }
    default:
      for (auto& child : op.children) result = std::max(result, rows(*child));
  }
  result = std::clamp(result, 1.0, 1e30);
  if (op.type == Op::LOGICAL_FILTER || is_join(op)) note_survivors(op, result);
  return result;
}

void Estimator::note_survivors(LogicalOperator& op, double rows) {
  const auto limit = [&](const std::optional<ColumnBinding>& column, double most) {
    const auto known = column ? facts_.find(*column) : facts_.end();
    if (known != facts_.end()) known->second.surviving = std::clamp(most, 1.0, known->second.surviving);
  };
  for (const auto& column : op.GetColumnBindings()) limit(column, rows);
  for (const auto& predicate : op.expressions) {
    const auto read = columns_read(*predicate);
    if (read.size() == 1) limit(*read.begin(), facts(*read.begin()).domain() * selectivity(*predicate));
  }
  if (op.type != Op::LOGICAL_COMPARISON_JOIN || op.Cast<LogicalJoin>().join_type != JoinType::INNER) return;
  for (const auto& condition : op.Cast<LogicalComparisonJoin>().conditions) {
    if (condition.comparison != ExpressionType::COMPARE_EQUAL) continue;
    const double both = std::min(facts(*condition.left).present(), facts(*condition.right).present());
    limit(as_column(*condition.left), both);
    limit(as_column(*condition.right), both);
  }
}

double Estimator::scan_rows(LogicalGet& get) {
  const Table& table = tables_[*Workspace::scanned(get)];
  const auto& ids = get.GetColumnIds();
  for (idx_t i = 0; i < ids.size(); ++i) {
    if (ids[i].IsVirtualColumn()) continue;
    const size_t position = ids[i].GetPrimaryIndex();
    const Column& column = table.columns[position];
    const double width = column.width_bytes > 0 ? column.width_bytes : usual_width(get.returned_types[position]);
    facts_[{get.table_index, i}] = {
        std::min(column.distinct, rows(table)), rows(table), get.table_index, column.low, column.high, width};
  }
  return rows(table);
}

double Estimator::join_rows(LogicalJoin& join) {
  const double left = rows(*join.children[0]);
  if (join.type == Op::LOGICAL_DELIM_JOIN) {
    const auto& keys = join.Cast<LogicalComparisonJoin>().duplicate_eliminated_columns;
    correlations_.emplace_back(&keys, groups(keys, left));
  }
  const double right = rows(*join.children[1]);
  if (join.type == Op::LOGICAL_DELIM_JOIN) correlations_.pop_back();

  const double matches = right * selectivity(pointers(join_predicates(join)));  // For each row of the left.
  switch (join.join_type) {
    case JoinType::INNER: return left * matches;
    case JoinType::LEFT: return left * std::max(matches, 1.0);
    case JoinType::RIGHT: return std::max(left * matches, right);
    case JoinType::OUTER: return std::max({left * matches, left, right});
    case JoinType::SEMI: return left * std::min(matches, 1.0);
    case JoinType::ANTI: return left * std::max(1 - matches, unknown_range_share);
    default: return left;
  }
}

double Estimator::aggregate_rows(LogicalAggregate& aggregate) {
  const double input = rows(*aggregate.children[0]);
  const double result = groups(aggregate.groups, input);
  for (idx_t i = 0; i < aggregate.groups.size(); ++i) facts_[{aggregate.group_index, i}] = facts(*aggregate.groups[i]);
  for (idx_t i = 0; i < aggregate.expressions.size(); ++i) {
    facts_[{aggregate.aggregate_index, i}] = {.table_rows = result,
                                              .width_bytes = usual_width(aggregate.expressions[i]->return_type)};
  }
  return result;
}

void Estimator::copy_facts(LogicalOperator& from, idx_t index) {
  const auto bindings = from.GetColumnBindings();
  for (idx_t i = 0; i < bindings.size(); ++i) facts_[{index, i}] = facts(bindings[i]);
}

ColumnFacts Estimator::facts(ColumnBinding binding) const {
  const auto found = facts_.find(binding);
  return found == facts_.end() ? ColumnFacts{.table_rows = unknown_table_rows, .width_bytes = 8} : found->second;
}

ColumnFacts Estimator::facts(const Expression& expr) const {
  if (const auto column = as_column(expr)) return facts(*column);
  if (expr.GetExpressionClass() == ExpressionClass::BOUND_CAST && expr.return_type.IsNumeric()) {
    return facts(*expr.Cast<BoundCastExpression>().child);
  }
  // A computed value has no more variety than the most varied column that it reads.
  ColumnFacts result{.distinct = 1};
  for_each_column(expr, [&](const auto& column) {
    if (const auto read = facts(column.binding); read.domain() >= result.domain()) result = read;
  });
  if (expr.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION && expr.return_type.IsIntegral()) {
    const auto& name = expr.Cast<BoundFunctionExpression>().function.name;
    if (name == "year" || name == "quarter" || name == "month") result.distinct = std::min(result.domain(), 12.0);
  }
  result.low = result.high = 0;
  result.width_bytes = usual_width(expr.return_type);
  return result;
}

double Estimator::groups(const vector<Expr>& keys, double rows) const {
  // Columns of one table cannot vary more than it has rows.
  std::map<idx_t, double> per_table;
  for (const auto& key : keys) {
    const ColumnFacts known = facts(*key);
    double& combined = per_table.try_emplace(known.table_index, 1.0).first->second;
    combined = std::min(combined * known.present(), std::max(known.table_rows, known.domain()));
  }
  double domain = 1;
  for (const auto& [table, combined] : per_table) domain = std::min(domain * combined, 1e30);
  return std::min(rows, domain);
}

double Estimator::selectivity(const std::vector<const Expression*>& predicates) const {
  // Equalities between the same two tables are one composite key, not independent conditions.
  struct Key {
    double domain = 1;
    double most = 0;
    size_t columns = 0;
  };
  std::map<std::pair<idx_t, idx_t>, Key> keys;
  double share = 1;
  for (const Expression* predicate : predicates) {
    if (!is_column_equality(*predicate)) {
      share *= selectivity(*predicate);
      continue;
    }
    const ColumnFacts left = facts(*predicate->Cast<BoundComparisonExpression>().left);
    const ColumnFacts right = facts(*predicate->Cast<BoundComparisonExpression>().right);
    const double smaller_table = std::max(1.0, std::min(left.table_rows, right.table_rows));
    const bool is_known = left.distinct > 0 && right.distinct > 0;
    // A filter on a calendar of two centuries keeps the years that the facts have, not a random few.
    const double domain = is_known
                              ? std::max({std::min(left.distinct, right.distinct), left.present(), right.present()})
                              : std::max({left.distinct, right.distinct, smaller_table});
    Key& key = keys[std::minmax(left.table_index, right.table_index)];
    key = {key.domain * domain, std::max({key.most, domain, smaller_table}), key.columns + 1};
  }
  for (const auto& [tables, key] : keys) share /= std::min(key.domain, key.most);
  return share;
}

double Estimator::range_share(const Expression& input, const Expression* low, const Expression* high) const {
  const ColumnFacts known = facts(input);
  const auto from = as_number(low);
  const auto to = as_number(high);
  if (!(known.high > known.low) || (low && !from) || (high && !to)) {
    return low && high ? unknown_range_share / 3 : unknown_range_share;
  }
  const double covered = std::min(to.value_or(known.high), known.high) - std::max(from.value_or(known.low), known.low);
  return std::clamp(std::max(covered, 0.0) / (known.high - known.low) + 1 / known.domain(), 1e-4, 1.0);
}

double Estimator::selectivity(const Expression& predicate) const {
  const auto equality_share = [&](const Expression& input) {
    const double distinct = facts(input).distinct;
    const double share = distinct > 0 ? 1 / std::max(distinct, 1.0) : unknown_equality_share;
    return input.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION ? std::max(share, unknown_equality_share)
                                                                         : share;
  };
  const auto type = predicate.GetExpressionType();
  switch (predicate.GetExpressionClass()) {
    case ExpressionClass::BOUND_COMPARISON: {
      const auto& comparison = predicate.Cast<BoundComparisonExpression>();
      const bool is_flipped = tables_read(*comparison.left).empty();
      const Expression& input = is_flipped ? *comparison.right : *comparison.left;
      const Expression* other = is_flipped ? comparison.left.get() : comparison.right.get();
      switch (is_flipped ? FlipComparisonExpression(type) : type) {
        using enum ExpressionType;
        case COMPARE_EQUAL:
        case COMPARE_NOT_DISTINCT_FROM: return equality_share(input);
        case COMPARE_LESSTHAN:
        case COMPARE_LESSTHANOREQUALTO: return range_share(input, nullptr, other);
        case COMPARE_GREATERTHAN:
        case COMPARE_GREATERTHANOREQUALTO: return range_share(input, other, nullptr);
        default: return std::max(1 - equality_share(input), 0.5);
      }
    }
    case ExpressionClass::BOUND_BETWEEN: {
      const auto& between = predicate.Cast<BoundBetweenExpression>();
      return range_share(*between.input, between.lower.get(), between.upper.get());
    }
    case ExpressionClass::BOUND_CONJUNCTION: {
      const auto& parts = predicate.Cast<BoundConjunctionExpression>().children;
      if (type == ExpressionType::CONJUNCTION_AND) return selectivity(pointers(parts));
      double none = 1;
      for (const auto& part : parts) none *= 1 - selectivity(*part);
      return 1 - none;
    }
    case ExpressionClass::BOUND_OPERATOR: {
      const auto& parts = predicate.Cast<BoundOperatorExpression>().children;
      const double listed = std::min(equality_share(*parts[0]) * static_cast<double>(parts.size() - 1), 1.0);
      if (type == ExpressionType::COMPARE_IN) return listed;
      if (type == ExpressionType::COMPARE_NOT_IN) return std::max(1 - listed, pattern_share);
      if (type == ExpressionType::OPERATOR_NOT) return std::max(1 - selectivity(*parts[0]), pattern_share);
      return type == ExpressionType::OPERATOR_IS_NULL ? pattern_share : 1;
    }
    case ExpressionClass::BOUND_FUNCTION: {
      const auto& call = predicate.Cast<BoundFunctionExpression>();
      if (is_among_keys(call)) {
        double domain = 1;
        double most = 1;
        for (size_t i = first_packed_column; i < call.children.size(); ++i) {
          domain *= facts(*call.children[i]).domain();
          most = std::max(most, facts(*call.children[i]).table_rows);
        }
        return std::clamp(as_number(call.children[packed_count].get()).value_or(most) / std::min(domain, most), 1e-9,
                          1.0);
      }
      if (call.children.empty() || call.children[0]->return_type.id() != LogicalTypeId::VARCHAR) break;
      const double share = std::max(pattern_share, equality_share(*call.children[0]));
      return call.function.name.starts_with('!') ? std::max(1 - share, 0.5) : share;
    }
    default: break;
  }
  return 0.5;
}

}  // namespace aques::sql
