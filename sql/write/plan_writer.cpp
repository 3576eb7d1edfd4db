#include "sql/write/plan_writer.hpp"

#include <algorithm>

#include "sql/write/gaps.hpp"

namespace aques::sql {
namespace {

using Stage = Select::Stage;

/// A longer expression gets a name of its own rather than being repeated wherever it is read.
constexpr size_t max_repeated_bytes = 500;

/// Notes the columns that cannot be NULL in a row that satisfies `predicate`.
void note_not_null(const Expression& predicate, Terms& columns) {
  const auto type = predicate.GetExpressionType();
  const bool is_strict = predicate.GetExpressionClass() == ExpressionClass::BOUND_COMPARISON &&
                         type != ExpressionType::COMPARE_DISTINCT_FROM &&
                         type != ExpressionType::COMPARE_NOT_DISTINCT_FROM;
  if (!is_strict && type != ExpressionType::OPERATOR_IS_NOT_NULL) return;
  ExpressionIterator::EnumerateChildren(predicate, [&](const Expression& operand) {
    if (const auto column = as_column(operand)) columns.at(*column).nullable = false;
  });
}

/// A bare column may tell apart values that are equal, so it cannot pass through a grouping.
Term without_bare(Term term) {
  term.narrowing = Narrowing::none;
  return term;
}

void refuse_if_ordered(const LogicalOperator& child) {
  if (is_ordered(child)) throw Refusal{"it depends on the order of its input"};
}

std::optional<idx_t> limit_value(const BoundLimitNode& node) {
  if (node.Type() == LimitNodeType::UNSET) return {};
  if (node.Type() != LimitNodeType::CONSTANT_VALUE) throw Refusal{"its limit is not a constant"};
  return node.GetConstantValue();
}

}  // namespace

Select PlanWriter::write(LogicalOperator& op) {
  try {
    Select select = dispatch(op);
    const bool is_long = std::ranges::any_of(
        select.columns, [](const auto& column) { return column.second.sql.size() > max_repeated_bytes; });
    return is_long ? wrap(std::move(select)) : select;
  } catch (Refusal& refusal) {
    if (!refusal.op) refusal.op = &op;
    throw;
  }
}

Select PlanWriter::dispatch(LogicalOperator& op) {
  if (Workspace::scanned(op)) return scan(op.Cast<LogicalGet>());
  if (op.HasProjectionMap()) throw Refusal{"only DuckDB runs it"};
  switch (op.type) {
    case Op::LOGICAL_FILTER: return filter(op);
    case Op::LOGICAL_PROJECTION: return project(op.Cast<LogicalProjection>());
    case Op::LOGICAL_AGGREGATE_AND_GROUP_BY: return aggregate(op.Cast<LogicalAggregate>());
    case Op::LOGICAL_WINDOW: return window(op.Cast<LogicalWindow>());
    case Op::LOGICAL_DISTINCT: return distinct(op.Cast<LogicalDistinct>());
    case Op::LOGICAL_LIMIT:
    case Op::LOGICAL_TOP_N: return limit(op);
    case Op::LOGICAL_UNION:
    case Op::LOGICAL_EXCEPT:
    case Op::LOGICAL_INTERSECT: return set_operation(op.Cast<LogicalSetOperation>());
    case Op::LOGICAL_CROSS_PRODUCT:
    case Op::LOGICAL_COMPARISON_JOIN:
    case Op::LOGICAL_ANY_JOIN:
    case Op::LOGICAL_DELIM_JOIN: return join(op);
    case Op::LOGICAL_DELIM_GET: return correlation(op.Cast<LogicalDelimGet>());
    case Op::LOGICAL_MATERIALIZED_CTE: return with(op.Cast<LogicalMaterializedCTE>());
    case Op::LOGICAL_CTE_REF: {
      const auto cte = users_ctes_.find(op.Cast<LogicalCTERef>().cte_index);
      if (cte == users_ctes_.end()) throw Refusal{"it reads a CTE that is computed here"};
      return read(cte->second.name, cte->second.columns, op.GetColumnBindings());
    }
    case Op::LOGICAL_ORDER_BY: throw Refusal{"a sort moves no fewer rows"};
    default: throw Refusal{"only DuckDB runs it"};
  }
}

Select PlanWriter::scan(LogicalGet& get) {
  const Table& table = tables_[*Workspace::scanned(get)];
  Scan scan{.alias = new_name('t'), .gap = scans_.size()};
  const auto& ids = get.GetColumnIds();
  for (idx_t i = 0; i < ids.size(); ++i) {
    Term& term = scan.columns[{get.table_index, i}];
    if (ids[i].IsVirtualColumn()) {
      term = {.sql = *dialect_.literal(Value::BOOLEAN(true)), .type = LogicalType::BOOLEAN, .varies = false};
      continue;
    }
    const Column& column = table.columns[ids[i].GetPrimaryIndex()];
    const std::string name = scan.alias + "." + quoted(column.name, dialect_.identifier_quote);
    term = {.sql = column.value.empty() ? name : StringUtil::Replace(column.value, "{0}", name),
            .type = get.GetColumnType(ids[i]),
            .nullable = column.nullable,
            .is_name = column.value.empty(),
            .opaque = column.opaque,
            .bare = name,
            .narrowing = column.value.empty() ? Narrowing::none : column.narrowing,
            .origin = table.name.text() + "." + column.name,
            .magnitude = kind_of(get.GetColumnType(ids[i])) & kind::floating ? any_magnitude : 0};
  }
  Select select{.columns = scan.columns, .from = table.from + " AS " + scan.alias, .where = {condition_gap(scan.gap)}};
  scans_[get.table_index] = std::move(scan);
  if (scans_.size() > dialect_.max_join_tables) throw Refusal{"the source cannot take so many tables at once"};
  return select;
}

Select PlanWriter::filter(LogicalOperator& op) {
  Select select = write(*op.children[0]);
  select = at_most(select.sole_group ? Stage::where : Stage::group_by, std::move(select));
  for (const auto& predicate : op.expressions) {
    (select.stage == Stage::where ? select.where : select.having)
        .push_back(ExpressionWriter(dialect_, select.columns).condition(*predicate));
    note_not_null(*predicate, select.columns);
  }
  return select;
}

Select PlanWriter::project(LogicalProjection& op) {
  Select select = write(*op.children[0]);
  if (select.is_distinct) select = wrap(std::move(select));
  const auto terms = ExpressionWriter(dialect_, select.columns).write_all(op.expressions);
  select.columns.clear();
  for (idx_t i = 0; i < terms.size(); ++i) select.columns[{op.table_index, i}] = terms[i];
  return select;
}

Select PlanWriter::aggregate(LogicalAggregate& op) {
  const bool has_sets = op.grouping_sets.size() > 1 || !op.grouping_functions.empty() ||
                        (!op.grouping_sets.empty() && op.grouping_sets[0].size() != op.groups.size());
  if (has_sets && !dialect_.grouping_sets) throw Refusal{"the source has no grouping sets"};
  if (op.groups.empty() && (has_sets || op.expressions.empty())) throw Refusal{"only DuckDB runs it"};

  // Engines differ on which expressions over a computed key may be selected, so every key is given a name first.
  Select select = at_most(Stage::where, write(*op.children[0]));
  bool are_names = !has_sets;
  for (idx_t i = 0; i < op.groups.size(); ++i) {
    const ExpressionWriter writer(dialect_, select.columns);
    const Term key = without_bare(writer.group_key(writer.write(*op.groups[i])));
    are_names = are_names && key.is_name;
    select.columns[{op.group_index, i}] = key;
  }
  if (!are_names && !op.groups.empty()) select = wrap(std::move(select));

  const ExpressionWriter writer(dialect_, select.columns);
  Terms columns;
  std::vector<std::string> keys;
  for (idx_t i = 0; i < op.groups.size(); ++i) {
    Term& key = columns[{op.group_index, i}] = select.columns.at({op.group_index, i});
    key.nullable = key.nullable || has_sets;
    keys.push_back(key.sql);
  }
  for (idx_t i = 0; i < op.expressions.size(); ++i) {
    const auto& call = op.expressions[i]->Cast<BoundAggregateExpression>();
    if (call.order_bys) throw Refusal{"only DuckDB computes an aggregate with ORDER BY"};
    columns[{op.aggregate_index, i}] = writer.aggregate(call.function.name, writer.write_all(call.children),
                                                        call.return_type, call.IsDistinct(), call.filter.get());
  }
  const auto listed = [&](const auto& positions) {
    std::vector<std::string> picked;
    picked.reserve(positions.size());
    for (const idx_t position : positions) picked.push_back(keys[position]);
    return "(" + joined(picked, ", ") + ")";
  };
  for (idx_t i = 0; i < op.grouping_functions.size(); ++i) {
    columns[{op.groupings_index, i}] = {.sql = "CAST(GROUPING" + listed(op.grouping_functions[i]) + " AS " +
                                               *dialect_.type_name(LogicalType::BIGINT) + ")",
                                        .type = LogicalType::BIGINT};
  }
  std::vector<std::string> sets;
  for (const auto& set : op.grouping_sets) sets.push_back(listed(set));
  select.group_by = has_sets ? "GROUPING SETS (" + joined(sets, ", ") + ")" : joined(keys, ", ");
  if (keys.empty()) select.sole_group = columns.at({op.aggregate_index, 0});
  select.columns = std::move(columns);
  select.stage = Stage::group_by;
  return has_sets ? wrap(std::move(select)) : select;
}

Select PlanWriter::window(LogicalWindow& op) {
  refuse_if_ordered(*op.children[0]);
  Select select = at_most(Stage::where, write(*op.children[0]));
  for (idx_t i = 0; i < op.expressions.size(); ++i) {
    const Term term =
        ExpressionWriter(dialect_, select.columns).window(op.expressions[i]->Cast<BoundWindowExpression>());
    select.columns[{op.window_index, i}] = term;
  }
  select.stage = Stage::window;
  return select;
}

Select PlanWriter::distinct(LogicalDistinct& op) {
  Select select = at_most(Stage::where, write(*op.children[0]));
  column_binding_set_t targets;
  for (const auto& target : op.distinct_targets) {
    if (const auto column = as_column(*target)) targets.insert(*column);
  }
  if (op.distinct_type != DistinctType::DISTINCT || targets.size() != select.columns.size()) {
    throw Refusal{"only DuckDB picks one row of each group"};
  }
  for (auto& [binding, term] : select.columns) term = without_bare(ExpressionWriter(dialect_, {}).group_key(term));
  select.is_distinct = true;
  select.stage = Stage::distinct;
  return select;
}

Select PlanWriter::limit(LogicalOperator& op) {
  const bool is_top = op.type == Op::LOGICAL_TOP_N;
  Select select = at_most(is_top ? Stage::window : Stage::distinct, write(*op.children[0]));
  std::optional<idx_t> count;
  std::optional<idx_t> offset;
  if (is_top) {
    const auto& top = op.Cast<LogicalTopN>();
    if (select.sole_group) select = wrap(std::move(select));
    const std::string keys = ExpressionWriter(dialect_, select.columns).sort_keys(top.orders);
    if (!keys.empty()) select.order_and_limit = " ORDER BY " + keys;
    count = top.limit;
    offset = top.offset;
  } else {
    refuse_if_ordered(*op.children[0]);
    count = limit_value(op.Cast<LogicalLimit>().limit_val);
    offset = limit_value(op.Cast<LogicalLimit>().offset_val);
  }
  select.order_and_limit += " LIMIT " + (count ? std::to_string(*count) : std::string(dialect_.no_limit));
  if (offset.value_or(0) > 0) select.order_and_limit += " OFFSET " + std::to_string(*offset);
  select.stage = Stage::limit;
  return select;
}

Select PlanWriter::set_operation(LogicalSetOperation& op) {
  const bool compares = op.type != Op::LOGICAL_UNION || !op.setop_all;
  if (compares && op.setop_all && !dialect_.bag_operations) throw Refusal{"the source has it only without ALL"};
  if (op.type != Op::LOGICAL_UNION && !dialect_.set_comparisons) throw Refusal{"the source is not exact for it"};
  std::vector<std::string> sides;
  std::vector<Term> columns(op.column_count, Term{.nullable = false});
  for (auto& child : op.children) {
    Select side = at_most(Stage::distinct, write(*child));
    auto terms = terms_of(side, child->GetColumnBindings());
    for (size_t i = 0; i < terms.size(); ++i) {
      if (compares) terms[i] = ExpressionWriter(dialect_, {}).group_key(terms[i]);
      columns.at(i).type = terms[i].type;
      columns[i].nullable = columns[i].nullable || terms[i].nullable;
      columns[i].magnitude = std::max(columns[i].magnitude, terms[i].magnitude);
      columns[i].opaque = columns[i].opaque || terms[i].opaque;
      if (columns[i].origin.empty()) columns[i].origin = terms[i].origin;
    }
    sides.push_back(render(std::move(side), terms));
  }
  const std::string word = op.type == Op::LOGICAL_UNION    ? " UNION "
                           : op.type == Op::LOGICAL_EXCEPT ? " EXCEPT "
                                                           : " INTERSECT ";
  return read("(" + joined(sides, word + (op.setop_all ? "ALL " : "")) + ")", columns, op.GetColumnBindings());
}

Select PlanWriter::with(LogicalMaterializedCTE& op) {
  refuse_if_ordered(*op.children[0]);
  users_ctes_[op.table_index] = add_cte(write(*op.children[0]), op.children[0]->GetColumnBindings());
  return write(*op.children[1]);
}

}  // namespace aques::sql
