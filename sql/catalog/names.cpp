#include "sql/catalog/names.hpp"

#include <duckdb/common/string_util.hpp>
#include <duckdb/parser/keyword_helper.hpp>

#include <algorithm>
#include <functional>

#include "sql/error.hpp"

namespace aques::sql {
namespace {

using duckdb::StringUtil;

constexpr size_t max_candidates_shown = 10;
constexpr double least_likeness = 0.75;

bool could_mean_source(std::string_view spelled, std::string_view source) {
  return same_name(spelled, source) || same_name(spelled, source.substr(0, source.find('@')));
}

bool could_mean(const Mention& mention, const TableName& name) {
  const auto& parts = mention.parts;
  if (!same_name(parts.back(), name.table)) return false;
  if (parts.size() == 1) return true;
  if (parts.size() == 2) {
    return could_mean_source(parts[0], name.source) || same_name(parts[0], name.schema) ||
           (parts[0].contains('.') && same_name(parts[0], name.source + "." + name.schema));
  }
  const bool is_default = name.schema.empty() && (same_name(parts[1], "public") || same_name(parts[1], "main"));
  return could_mean_source(parts[0], name.source) && (is_default || same_name(parts[1], name.schema));
}

/// Keeps only the `matches` that are `better`, if any is.
template <class Predicate>
void prefer(std::vector<Listed>& matches, Predicate better) {
  if (std::ranges::any_of(matches, better)) std::erase_if(matches, std::not_fn(better));
}

}  // namespace

bool same_name(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, StringUtil::CharacterToLower, StringUtil::CharacterToLower);
}

void add_matches(const Mention& mention, const std::vector<Listed>& known, std::vector<Listed>& matches) {
  for (const auto& listed : known) {
    if (could_mean(mention, listed.name)) matches.push_back(listed);
  }
}

Listed choose(const Mention& mention, std::vector<Listed> matches) {
  const auto& parts = mention.parts;
  if (parts.size() > 1) {
    prefer(matches, [&](const Listed& match) { return match.name.schema == (parts.size() == 3 ? parts[1] : ""); });
  }
  // Spelling settles only which table of one source is meant: "Fleet" or "fleet".
  const TableName first = matches.front().name;
  if (std::ranges::all_of(matches, [&](const Listed& match) { return match.name.source == first.source; })) {
    prefer(matches, [&](const Listed& match) { return match.name.table == parts.back(); });
  }
  if (matches.size() == 1) return matches.front();

  std::ranges::sort(matches);
  std::string candidates;
  for (size_t i = 0; i < std::min(matches.size(), max_candidates_shown); ++i) {
    candidates += (i == 0 ? "" : ", ") + written(matches[i].name);
  }
  throw Error("more than one table is called \"" + spelling(mention) + "\"", "write one of " + candidates,
              mention.position);
}

std::optional<TableName> nearest(const Mention& mention, const std::vector<Listed>& known) {
  const std::string wanted = StringUtil::Lower(mention.parts.back());
  std::optional<TableName> best;
  double best_likeness = least_likeness;
  for (const auto& listed : known) {
    double likeness = StringUtil::SimilarityRating(wanted, StringUtil::Lower(listed.name.table));
    if (mention.parts.size() > 1 && same_name(mention.parts[0], listed.name.source)) likeness += 0.01;
    if (likeness > best_likeness) {
      best = listed.name;
      best_likeness = likeness;
    }
  }
  return best;
}

std::string written(const TableName& name) {
  const auto part = [](const std::string& text) {
    using duckdb::KeywordHelper;
    const bool is_harmless_keyword =
        KeywordHelper::KeywordCategoryType(text) == duckdb::KeywordCategory::KEYWORD_UNRESERVED;
    return is_harmless_keyword ? text : KeywordHelper::WriteOptionallyQuoted(text);
  };
  return part(name.source) + (name.schema.empty() ? "" : "." + part(name.schema)) + "." + part(name.table);
}

void read_through(Table& table, const std::string& node, const std::string& source) {
  table.name.source = source;
  table.node = node;
  table.dialect = "peer";
  table.from.clear();
  for (const std::string& part : {source, table.name.schema, table.name.table}) {
    if (!part.empty()) table.from += (table.from.empty() ? "" : ".") + duckdb::KeywordHelper::WriteQuoted(part, '"');
  }
}

std::string spelling(const Mention& mention) {
  std::string text;
  for (const auto& part : mention.parts) text += (text.empty() ? "" : ".") + part;
  return text;
}

}  // namespace aques::sql
