// How a Select becomes text, a subquery or a CTE.
#include <algorithm>

#include "sql/write/plan_writer.hpp"

namespace aques::sql {
namespace {

std::string column_name(size_t position) { return "c" + std::to_string(position + 1); }

/// `terms`, and after them the bare columns that they have, so that indexes serve through a subquery too.
std::vector<Term> with_bare_columns(std::vector<Term> terms) {
  for (size_t i = 0, count = terms.size(); i < count; ++i) {
    if (terms[i].narrowing != Narrowing::none) terms.push_back({.sql = terms[i].bare});
  }
  return terms;
}

}  // namespace

std::vector<Term> PlanWriter::terms_of(const Select& select, const vector<ColumnBinding>& columns) {
  std::vector<Term> terms;
  for (const auto& binding : columns) terms.push_back(select.columns.at(binding));
  return terms;
}

std::string PlanWriter::render(Select select, const std::vector<Term>& outputs) {
  std::vector<std::string> list;
  list.reserve(outputs.size() + 1);
  for (const auto& term : outputs) list.push_back(term.sql + " AS " + column_name(list.size()));
  if (list.empty()) list.push_back(*dialect_.literal(Value::BOOLEAN(true)) + " AS c1");

  // Without an aggregate in its list, the SELECT would return a row for each row of its input.
  const bool needs_aggregate = select.sole_group && std::ranges::none_of(outputs, &Term::aggregated);
  const size_t count = list.size();
  if (needs_aggregate) list.push_back(select.sole_group->sql + " AS unused");

  std::string sql = (select.is_distinct ? "SELECT DISTINCT " : "SELECT ") + joined(list, ", ") + " FROM " + select.from;
  if (!select.where.empty()) sql += " WHERE " + joined(select.where, " AND ");
  if (!select.group_by.empty()) sql += " GROUP BY " + select.group_by;
  if (!select.having.empty()) sql += " HAVING " + joined(select.having, " AND ");
  sql += select.order_and_limit;
  if (!needs_aggregate) return sql;
  list.clear();
  for (size_t i = 0; i < count; ++i) list.push_back(column_name(i));
  return "SELECT " + joined(list, ", ") + " FROM (" + sql + ") AS " + new_name('s');
}

Select PlanWriter::read(const std::string& from, const std::vector<Term>& columns,
                        const vector<ColumnBinding>& bindings) {
  const std::string alias = new_name('s');
  Select select{.from = from + " AS " + alias};
  size_t next_bare = columns.size();
  for (size_t i = 0; i < columns.size(); ++i) {
    const Term& inner = columns[i];
    select.columns[bindings.at(i)] = {
        .sql = alias + "." + column_name(i),
        .type = inner.type,
        .nullable = inner.nullable,
        .is_name = true,
        .opaque = inner.opaque,
        .bare = inner.narrowing == Narrowing::none ? "" : alias + "." + column_name(next_bare++),
        .narrowing = inner.narrowing,
        .origin = inner.origin,
        .magnitude = inner.magnitude};
  }
  return select;
}

Select PlanWriter::wrap(Select select) {
  vector<ColumnBinding> bindings;
  for (const auto& [binding, term] : select.columns) bindings.push_back(binding);
  std::ranges::sort(bindings, {},
                    [](const ColumnBinding& key) { return std::pair(key.table_index, key.column_index); });
  const auto terms = terms_of(select, bindings);
  return read("(" + render(std::move(select), with_bare_columns(terms)) + ")", terms, bindings);
}

Select PlanWriter::at_most(Select::Stage stage, Select select) {
  return select.stage > stage ? wrap(std::move(select)) : std::move(select);
}

PlanWriter::Named PlanWriter::add_cte(Select select, const vector<ColumnBinding>& columns) {
  Named cte{new_name('w'), terms_of(select, columns)};
  const std::string keyword = dialect_.materialized.empty() ? "" : std::string(dialect_.materialized) + " ";
  ctes_.push_back(cte.name + " AS " + keyword + "(" + render(std::move(select), with_bare_columns(cte.columns)) + ")");
  return cte;
}

void PlanWriter::narrow(Select& select, const vector<Expr>& predicates) {
  Select narrowed = at_most(Select::Stage::where, select);
  const size_t before = narrowed.where.size();
  for (const auto& predicate : predicates) {
    if (auto condition = ExpressionWriter(dialect_, narrowed.columns).narrowing(*predicate)) {
      narrowed.where.push_back(std::move(*condition));
    }
  }
  if (narrowed.where.size() > before) select = std::move(narrowed);
}

std::string PlanWriter::statement(Select select, const vector<ColumnBinding>& columns) {
  // DISTINCT is over all its columns, whichever are wanted.
  if (select.is_distinct && columns.size() < select.columns.size()) select = wrap(std::move(select));
  const auto outputs = terms_of(select, columns);
  const std::string body = render(std::move(select), outputs);
  return ctes_.empty() ? body : "WITH " + joined(ctes_, ", ") + " " + body;
}

}  // namespace aques::sql
