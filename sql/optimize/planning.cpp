#include "sql/optimize/planning.hpp"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp>
#include <duckdb/function/function_binder.hpp>

namespace aques::sql {

std::optional<Site> Planning::site_of(LogicalOperator& op) const {
  std::optional<Site> site;
  bool is_one = true;
  for_each_operator(op, [&](LogicalOperator& part) {
    const auto position = Workspace::scanned(part);
    if (!position) return;
    const Table& table = workspace.tables()[*position];
    const Site own{table.node, table.node.empty() ? table.name.source : "", &dialect_named(table.dialect)};
    is_one = is_one && site.value_or(own) == own;
    site = own;
  });
  return is_one ? site : std::nullopt;
}

std::optional<Reach> Planning::reach(LogicalOperator& op) {
  const auto site = site_of(op);
  if (!site) return {};
  try {
    return Reach{*site, PlanWriter(*site->dialect, workspace.tables(), estimator).write(op).columns};
  } catch (const Refusal&) {
    return {};
  }
}

void Planning::rewrite_local(Node& op, const std::function<void(Node&)>& rewrite) {
  if (reach(*op)) return;
  for (auto& child : op->children) rewrite_local(child, rewrite);
  rewrite(op);
}

std::optional<SiteInput> Planning::find_input(Node& top, const TableSet& needed) {
  for (SiteInput found{.input = &top}; covers(tables_returned(**found.input), needed);) {
    LogicalOperator& op = **found.input;
    if (auto whole = reach(op)) {
      found.reach = std::move(*whole);
      return found;
    }
    const bool is_plain_join = op.type == Op::LOGICAL_COMPARISON_JOIN;
    if (!is_plain_join && op.type != Op::LOGICAL_FILTER && op.type != Op::LOGICAL_CROSS_PRODUCT) break;
    bool is_volatile = false;
    for_each_expression(op, [&](Expr& expr) { is_volatile = is_volatile || expr->IsVolatile(); });
    const JoinType type = is_plain_join ? op.Cast<LogicalJoin>().join_type : JoinType::INNER;
    if (is_volatile || type == JoinType::OUTER || type == JoinType::RIGHT) break;

    bool goes_right = false;
    if (op.children.size() == 2 && (type == JoinType::INNER || type == JoinType::LEFT)) {
      goes_right = needed.empty() ? estimator.rows(*op.children[1]) > estimator.rows(*op.children[0])
                                  : covers(tables_returned(*op.children[1]), needed);
    }
    found.is_optional = found.is_optional || (goes_right && type == JoinType::LEFT);
    found.path.push_back(&op);
    found.input = &op.children[goes_right ? 1 : 0];
  }
  return {};
}

bool Planning::can_write(const Site& site, const Terms& columns, const Expression& expr) {
  try {
    return !ExpressionWriter(*site.dialect, columns).write(expr).opaque;
  } catch (const Refusal&) {
    return false;
  }
}

Expr Planning::call_aggregate(const std::string& name, vector<Expr> arguments, Expr filter, bool distinct) const {
  auto& context = workspace.context();
  auto& entry =
      Catalog::GetSystemCatalog(context).GetEntry<AggregateFunctionCatalogEntry>(context, DEFAULT_SCHEMA, name);
  FunctionBinder functions(context);
  ErrorData error;
  const auto best = functions.BindFunction(name, entry.functions, arguments, error);
  if (!best.IsValid()) error.Throw();
  return functions.BindAggregateFunction(entry.functions.GetFunctionByOffset(best.GetIndex()), std::move(arguments),
                                         std::move(filter),
                                         distinct ? AggregateType::DISTINCT : AggregateType::NON_DISTINCT);
}

Expr Planning::call_scalar(const std::string& name, vector<Expr> arguments) const {
  ErrorData error;
  auto call = FunctionBinder(*binder).BindScalarFunction(DEFAULT_SCHEMA, name, std::move(arguments), error);
  if (!call) error.Throw();
  return call;
}

Expr Planning::cast(Expr value, const LogicalType& type) const {
  return BoundCastExpression::AddCastToType(workspace.context(), std::move(value), type);
}

void Planning::project_instead(Node& op, const vector<ColumnBinding>& replaced, vector<Expr> values) {
  const idx_t index = new_index();
  op = over(make_uniq<LogicalProjection>(index, std::move(values)), std::move(op));
  column_binding_map_t<ColumnBinding> moved;
  for (idx_t i = 0; i < replaced.size(); ++i) moved[replaced[i]] = {index, i};
  rebind(*tree, moved, op.get());
}

}  // namespace aques::sql
