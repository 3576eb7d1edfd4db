#include "tests/exactness/generator.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <ranges>

#include "tests/exactness/world.hpp"

namespace aques::testing {
namespace {

using Forms = std::vector<std::string_view>;

/// The forms of each sort's expressions. In them, `$` and a letter stand for an expression of a sort: integer,
/// decimal (n), real, text (s), date, timestamp (m), instant (z), time, boolean, label (e), blob (x). A capital
/// allows extreme values too. `$A` is an expression of any sort, the same throughout the form, `$K` a constant of
/// that sort, `$c` a comparison, `$p` a LIKE pattern and `$k` a small count.
const std::map<Sort, Forms> forms{
    {Sort::integer,
     {"($i + $i)",
      "($i - $i)",
      "($i * $i)",
      "($I // $i)",
      "($I % $i)",
      "(- $i)",
      "abs($i)",
      "length($s)",
      "strlen($s)",
      "strpos($s, $s)",
      "year($d)",
      "month($d)",
      "day($m)",
      "quarter($m)",
      "dayofweek($d)",
      "week($d)",
      "hour($m)",
      "minute($t)",
      "year($z)",
      "extract(year FROM $m)",
      "($d - $d)",
      "CAST($b AS INTEGER)",
      "CAST($n AS BIGINT)",
      "(CAST($I AS HUGEINT) * $i)",
      "TRY_CAST($I AS SMALLINT)",
      "TRY_CAST($s AS INTEGER)",
      "least($i, $i)"}},
    {Sort::decimal,
     {"($n + $n)", "($N - $i)", "($n * $n)", "($n * (1 - $n))", "($n + $I)", "(- $N)", "abs($N)", "round($N)",
      "round($N, 1)", "floor($N)", "ceil($n)", "CAST($i AS DECIMAL(18,3))", "CAST($n AS DECIMAL(18,1))", "($n % $n)",
      "greatest($n, $n)"}},
    {Sort::real,
     {"($r + $r)", "($r * 2)", "($r - $i)", "($i / 4)", "CAST($i AS DOUBLE)", "abs($r)", "floor($r)", "round($r)",
      "(- $r)"}},
    {Sort::text,
     {"($s || $s)", "concat($s, $s)", "upper($s)", "lower($s)", "substring($s, $k, $k)", "substr($s, $k)",
      "substring($s, $i, $i)", "left($s, $k)", "right($s, $k)", "trim($s)", "rtrim($s, $s)", "replace($s, $s, $s)",
      "CAST($I AS VARCHAR)", "CAST($e AS VARCHAR)", "CAST($b AS VARCHAR)", "CAST($N AS VARCHAR)",
      "CAST($d AS VARCHAR)"}},
    {Sort::date,
     {"($d + $k)", "($d - 30)", "CAST($m AS DATE)", "CAST($z AS DATE)", "CAST(date_trunc('month', $d) AS DATE)"}},
    {Sort::timestamp,
     {"($d + INTERVAL 1 MONTH)", "($m - INTERVAL 90 MINUTE)", "CAST($d AS TIMESTAMP)", "date_trunc('hour', $m)",
      "CAST($z AS TIMESTAMP)"}},
    {Sort::boolean,
     {"($A $c $A)",
      "($A $c $K)",
      "($A $c $K)",
      "($A = $K)",
      "($A IN ($K, $K, $K))",
      "($A NOT IN ($K, $K))",
      "($A BETWEEN $K AND $K)",
      "($A IS NULL)",
      "($A IS NOT NULL)",
      "($A IS DISTINCT FROM $A)",
      "($A IS NOT DISTINCT FROM $K)",
      "($b AND $b)",
      "($b OR $b)",
      "($b OR $b)",
      "(NOT $b)",
      "($I $c $N)",
      "($N $c $R)",
      "($I $c $R)",
      "($I / $i $c $R)",
      "($N / $n $c $n)",
      "($R * $R $c $R)",
      "($R + $R $c $R)",
      "($n * 0.2e0 $c $n)",
      "($d $c $m)",
      "($m $c $z)",
      "($e $c $s)",
      "($s LIKE $p)",
      "($s NOT LIKE $p)",
      "($s ILIKE $p)",
      "($s LIKE $s)",
      "contains($s, $s)",
      "starts_with($s, $s)",
      "suffix($s, $s)",
      "isnan($R)"}},
};
const Forms any_sort_forms{"CASE WHEN $b THEN $= ELSE $= END", "CASE WHEN $b THEN $= END", "coalesce($=, $=)",
                           "nullif($=, $=)"};
const Forms patterns{"'a%'",   "'%a'",   "'%a%'", "'_'",    "'A_'", "'a_b'", "'%'", "''",
                     "'a\\%'", "'%\\_'", "'_%_'", "'%''%'", "'á%'", "'k'",   "'a'", "'a!%'"};
constexpr std::string_view sort_letters = "inrsdmztbex";

struct Field {
  std::string sql;
  Sort sort;
  bool is_extreme = false;
};
using Fields = std::vector<Field>;

struct Relation {
  std::string sql;
  Fields fields;
};

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed), home_(pick(world_sources)), roams_(chance(35)) {}

  Generated statement() {
    std::string sql;
    if (chance(12)) {
      cte_ = select(1, {});
      sql = "WITH shared AS " + std::string(pick(Forms{"", "MATERIALIZED "})) + "(" + cte_->sql + ") ";
    }
    sql += query(2).sql;
    const bool is_ordered = chance(25);
    return {is_ordered ? sql + top() : sql, is_ordered};
  }

 private:
  size_t below(size_t count) { return random_() % count; }
  bool chance(size_t percent) { return below(100) < percent; }
  template <class List>
  List::value_type pick(const List& list) {
    return list[below(list.size())];
  }
  Sort any_sort() {
    return chance(50) ? pick(std::vector{Sort::integer, Sort::text, Sort::decimal})
                      : static_cast<Sort>(below(sort_letters.size()));
  }

  std::string constant(Sort sort, bool extreme) {
    AwkwardColumn column = pick(awkward_columns());
    while (column.sort != sort || (column.is_extreme && !extreme)) column = pick(awkward_columns());
    const std::string type = sort == Sort::label ? "VARCHAR" : column.type;
    if (chance(3)) return "CAST(NULL AS " + type + ")";
    const std::string value = pick(column.values);
    if (sort == Sort::integer || (sort == Sort::decimal && value.contains('.'))) return "(" + value + ")";
    std::string text = "'";
    for (const char letter : value) text.append(letter == '\'' ? 2 : 1, letter);
    return text + "'::" + type;
  }

  std::string expand(std::string_view form, Sort own, const Fields& scope, int depth, bool extreme) {
    const Sort shared = any_sort();
    std::string sql;
    for (size_t at = 0; at < form.size(); ++at) {
      if (form[at] != '$') {
        sql += form[at];
        continue;
      }
      switch (const char letter = form[++at]) {
        case 'A': sql += value(shared, scope, depth, true); break;
        case 'K': sql += constant(shared, true); break;
        case '=': sql += value(own, scope, depth, extreme); break;
        case 'c': sql += pick(Forms{"=", "<>", "<", "<=", ">", ">="}); break;
        case 'p': sql += pick(patterns); break;
        case 'k': sql += std::to_string(below(4)); break;
        default:
          const auto sort = static_cast<Sort>(sort_letters.find(static_cast<char>(std::tolower(letter))));
          sql += value(sort, scope, depth,
                       std::isupper(letter) != 0 && (extreme || own == Sort::boolean || own == Sort::text));
      }
    }
    return sql;
  }

  std::string value(Sort sort, const Fields& scope, int depth, bool extreme) {
    if (depth > 0 && chance(sort == Sort::boolean ? 85 : 35)) {
      if (forms.contains(sort) && chance(85)) return expand(pick(forms.at(sort)), sort, scope, depth - 1, extreme);
      return expand(pick(any_sort_forms), sort, scope, depth - 1, extreme);
    }
    Fields fitting;
    std::ranges::copy_if(scope, std::back_inserter(fitting),
                         [&](const Field& field) { return field.sort == sort && (extreme || !field.is_extreme); });
    return fitting.empty() || chance(8) ? constant(sort, extreme) : pick(fitting).sql;
  }

  Field field(const Fields& scope, int depth) {
    const Sort sort = chance(60) ? pick(scope).sort : any_sort();
    const bool extreme = chance(50);
    return {value(sort, scope, depth, extreme), sort, extreme};
  }

  std::string predicate(const Fields& scope) {
    return expand(pick(forms.at(Sort::boolean)), Sort::boolean, scope, static_cast<int>(below(3)), true);
  }

  /// An equality between a field of each side, if they have a sort in common.
  std::string link(const Fields& left, const Fields& right) {
    for (int tries = 0; tries < 20; ++tries) {
      const Field one = pick(left);
      const bool is_coarse = one.sort == Sort::boolean || one.sort == Sort::label;
      if (!std::ranges::contains(right, one.sort, &Field::sort) || (is_coarse && chance(80))) continue;
      const std::string other = value(one.sort, right, chance(20) ? 1 : 0, true);
      return one.sql + (chance(90) ? " = " : chance(50) ? " IS NOT DISTINCT FROM " : " < ") + other;
    }
    return "true";
  }

  /// A table, or a subquery, under a new name.
  Relation item(int depth, bool may_be_large) {
    const std::string alias = "a" + std::to_string(++aliases_);
    Relation relation;
    if (cte_ && chance(50)) {
      relation = {"shared", cte_->fields};
    } else if (depth > 0 && chance(25)) {
      relation = query(depth - 1);
      relation.sql = "(" + relation.sql + (chance(25) ? top() : "") + ")";
    } else {
      relation.sql = roams_ && chance(60) ? pick(world_sources) : home_;
      relation.sql += "." + world_tables[below(may_be_large && !has_large_ ? 3 : 2)];
      has_large_ |= relation.sql.ends_with(world_tables.back());
      relation.fields = {{"id", Sort::integer}};
      for (const auto& column : awkward_columns())
        relation.fields.push_back({column.name, column.sort, column.is_extreme});
    }
    relation.sql += " AS " + alias;
    for (auto& field : relation.fields) field.sql = alias + "." + field.sql;
    return relation;
  }

  Relation from(int depth) {
    Relation relation = item(depth, true);
    for (int joins = 0; joins < depth && chance(40); ++joins) {
      const Relation right = item(depth, true);
      std::string condition = link(relation.fields, right.fields);
      if (chance(25)) condition += " AND " + link(relation.fields, right.fields);
      Fields both = relation.fields;
      both.insert(both.end(), right.fields.begin(), right.fields.end());
      if (chance(20)) condition += (chance(80) ? " AND " : " OR ") + predicate(both);
      const std::string kind(pick(Forms{"", "", "", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"}));
      relation.sql += " " + kind + " JOIN " + right.sql + " ON " + condition;
      if (kind != "SEMI" && kind != "ANTI") relation.fields = both;
    }
    return relation;
  }

  Field aggregate(const Fields& scope, bool in_window) {
    const std::string distinct = !in_window && chance(15) ? "DISTINCT " : "";
    Field result = field(scope, 1);
    switch (below(7)) {
      case 0: result = {"count(*)", Sort::integer}; break;
      case 1: result = {"count(" + distinct + result.sql + ")", Sort::integer}; break;
      case 2:
      case 3:
        result.sort = pick(std::vector{Sort::integer, Sort::decimal, Sort::real});
        // Floats add up exactly only while they are tame.
        result.is_extreme &= result.sort != Sort::real;
        result.sql = "sum(" + distinct + value(result.sort, scope, 1, result.is_extreme) + ")";
        break;
      case 4:
        result = {"avg(" + distinct + value(chance(50) ? Sort::integer : Sort::decimal, scope, 1, false) + ")",
                  Sort::real, true};
        break;
      default:
        const Forms names =
            result.sort == Sort::boolean ? Forms{"bool_and(", "bool_or(", "min("} : Forms{"min(", "max("};
        result.sql = std::string(pick(names)) + result.sql + ")";
    }
    if (chance(10)) result.sql += " FILTER (WHERE " + predicate(scope) + ")";
    return result;
  }

  std::string direction() { return std::string(pick(Forms{"", "", " DESC", " NULLS FIRST", " DESC NULLS FIRST"})); }

  /// `key` tells all the rows apart, where there is such a field.
  Field window(const Fields& scope, const std::string& key) {
    std::string over = chance(60) ? "PARTITION BY " + pick(scope).sql : "";
    const std::string order = " ORDER BY " + pick(scope).sql;
    Field result = aggregate(scope, true);
    if (!key.empty() && chance(50)) {
      over += order + direction() + ", " + key;
      const Field other = pick(scope);
      if (chance(30)) {
        over += pick(Forms{" ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING", " ROWS 2 PRECEDING",
                           " ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING"});
      } else if (chance(40)) {
        result = {std::string(pick(Forms{"row_number()", "ntile(3)"})), Sort::integer};
      } else {
        const std::string name(pick(Forms{"lag", "lead", "first_value", "last_value"}));
        const std::string more = name.size() > 4 || chance(50) ? "" : chance(50) ? ", 2" : ", 1, " + other.sql;
        result = {name + "(" + other.sql + more + ")", other.sort, other.is_extreme};
      }
    } else if (chance(70)) {
      over += order + direction();
      if (chance(50)) result = {std::string(pick(Forms{"rank()", "dense_rank()"})), Sort::integer};
    }
    result.sql += " OVER (" + over + ")";
    return result;
  }

  /// A subquery that gives one value for each row of `outer`.
  Field subquery(const Fields& outer, int depth) {
    const Relation inner = item(depth - 1, true);
    std::string rest = " FROM " + inner.sql + " WHERE " + (chance(60) ? link(inner.fields, outer) : "true");
    if (chance(50)) rest += " AND " + predicate(inner.fields);
    if (chance(15)) rest += " AND " + link(outer, inner.fields);
    const std::string negation = chance(40) ? "NOT " : "";
    if (chance(30)) return {"(" + negation + "EXISTS (SELECT 1" + rest + "))", Sort::boolean};
    if (chance(40)) {
      Field result = aggregate(inner.fields, false);
      result.sql = "(SELECT " + result.sql + rest + ")";
      return result;
    }
    const Field wanted = pick(outer);
    const std::string test =
        chance(80) ? " " + negation + "IN" : std::string(pick(Forms{" < ANY", " >= ALL", " <> ANY"}));
    return {"(" + wanted.sql + test + " (SELECT " + value(wanted.sort, inner.fields, 1, true) + rest + "))",
            Sort::boolean};
  }

  /// Its columns are called c0, c1 and so on, and have the sorts of `like` if there are any.
  Relation select(int depth, const Fields& like) {
    const Relation input = from(depth);
    const Fields& scope = input.fields;
    std::string rest = " FROM " + input.sql + " WHERE " + (chance(70) ? predicate(scope) : "true");
    if (depth > 0 && chance(25)) {
      const Field test = subquery(scope, depth);
      rest += (chance(85) ? " AND " : " OR ") + test.sql;
      if (test.sort != Sort::boolean) rest += expand(" $c $=", test.sort, scope, 0, true);
    }

    Fields outputs;
    for (const auto& model : like)
      outputs.push_back({value(model.sort, scope, 1, model.is_extreme), model.sort, model.is_extreme});
    if (like.empty() && chance(40)) {
      std::string keys;
      for (size_t count = below(3); count > 0; --count) {
        outputs.push_back(chance(70) ? pick(scope) : field(scope, 1));
        keys += (keys.empty() ? "" : ", ") + std::to_string(outputs.size());
      }
      if (!keys.empty())
        rest += " GROUP BY " + (chance(12) ? std::string(pick(Forms{"ROLLUP", "CUBE"})) + " (" + keys + ")" : keys);
      for (size_t count = 1 + below(3); count > 0; --count) outputs.push_back(aggregate(scope, false));
      if (chance(20)) rest += " HAVING " + outputs.back().sql + expand(" $c $=", outputs.back().sort, {}, 0, true);
    } else if (like.empty()) {
      for (size_t count = 1 + below(3); count > 0; --count) outputs.push_back(field(scope, 2));
      const bool has_key = !input.sql.contains(" JOIN ") && scope[0].sql.ends_with(".id");
      if (chance(18)) outputs.push_back(window(scope, has_key ? scope[0].sql : ""));
      if (depth > 0 && chance(10)) outputs.push_back(subquery(scope, depth));
    }

    Relation result{chance(12) ? "SELECT DISTINCT " : "SELECT "};
    for (const auto& output : outputs) {
      const std::string name = "c" + std::to_string(result.fields.size());
      result.sql += (result.fields.empty() ? "" : ", ") + output.sql + " AS " + name;
      result.fields.push_back({name, output.sort, output.is_extreme});
    }
    result.sql += rest;
    return result;
  }

  Relation query(int depth) {
    Relation result = select(depth, {});
    if (chance(14)) {
      const std::string operation(
          pick(Forms{"UNION", "UNION ALL", "UNION ALL", "EXCEPT", "INTERSECT", "EXCEPT ALL", "INTERSECT ALL"}));
      result.sql = "(" + result.sql + ") " + operation + " (" + select(depth, result.fields).sql + ")";
    }
    return result;
  }

  /// Rows that tie on every column are alike, so the cut is never in doubt.
  std::string top() {
    const std::string order = " ORDER BY ALL" + direction();
    const std::string limit = " LIMIT " + std::to_string(1 + below(12));
    return order + limit + (chance(20) ? " OFFSET 2" : "");
  }

  std::mt19937_64 random_;
  std::string home_;  // Most queries stay at one source, so that much of them is pushed.
  bool roams_;
  bool has_large_ = false;
  int aliases_ = 0;
  std::optional<Relation> cte_;
};

}  // namespace

Generated generate_query(uint64_t seed) { return Generator(seed).statement(); }

}  // namespace aques::testing
