#include "sources/common/options.hpp"

#include <duckdb/common/string_util.hpp>

#include <algorithm>
#include <charconv>
#include <format>
#include <fstream>

#include "sources/common/errors.hpp"
#include "sql/types.hpp"

namespace aques::sources {
namespace {

using duckdb::StringUtil;

constexpr std::string_view type_prefix = "type.";

}  // namespace

Options::Options(const SourceSettings& settings, std::span<const std::string_view> known)
    : source_(settings.name), values_(settings.options), max_connections_(settings.max_connections) {
  duckdb::vector<std::string> names(known.begin(), known.end());
  names.insert(names.end(), {"connections", "wait_timeout"});
  for (const auto& [key, value] : values_) {
    if (key.starts_with(type_prefix)) {
      try {
        sql::parse_type(value);
      } catch (const sql::Error&) {
        reject(key, "a type, such as VARCHAR or DECIMAL(12,2)");
      }
    } else if (!std::ranges::contains(names, key)) {
      throw source_error(source_, std::format("unknown option \"{}\"", key),
                         "its options are " + StringUtil::Join(names, ", ") + " and type.TABLE.COLUMN");
    }
  }
  connections();
  connect_timeout();
  wait_timeout();
}

std::optional<std::string> Options::text(const std::string& key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return std::nullopt;
  return found->second;
}

std::optional<bool> Options::flag(const std::string& key) const {
  const auto value = text(key).transform(StringUtil::Lower);
  if (!value) return std::nullopt;
  if (value != "true" && value != "false") reject(key, "true or false");
  return value == "true";
}

std::optional<unsigned> Options::number(const std::string& key, unsigned least) const {
  const auto value = text(key);
  if (!value) return std::nullopt;
  unsigned number = 0;
  const auto [end, failure] = std::from_chars(value->data(), value->data() + value->size(), number);
  if (failure != std::errc{} || *end != '\0' || number < least) {
    reject(key, std::format("a whole number of at least {}", least));
  }
  return number;
}

std::optional<std::string> Options::password() const {
  if (const auto variable = text("password_env")) {
    const char* value = std::getenv(variable->c_str());
    if (value == nullptr) {
      throw source_error(source_, "the variable " + *variable + ", which password_env names, is not set");
    }
    return value;
  }
  const auto path = text("password_file");
  if (!path) return std::nullopt;
  std::ifstream file(*path);
  if (!file) throw source_error(source_, "cannot read " + *path + ", which password_file names");
  std::string line;
  std::getline(file, line);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

std::map<size_t, duckdb::LogicalType> Options::overrides(const sql::TableName& table,
                                                         const std::vector<std::string>& columns) const {
  std::map<size_t, duckdb::LogicalType> types;
  const std::string own_prefix = std::string(type_prefix) + table.text().substr(table.source.size() + 1) + ".";
  // An override that names the table comes second, and so wins over one for the column of every table.
  for (const auto& prefix : {std::string(type_prefix), own_prefix}) {
    for (const auto& [key, value] : values_) {
      if (!StringUtil::CIEquals(key.substr(0, prefix.size()), prefix)) continue;
      const std::string name = key.substr(prefix.size());
      const auto column =
          std::ranges::find_if(columns, [&](const std::string& other) { return StringUtil::CIEquals(name, other); });
      if (column != columns.end()) {
        types[static_cast<size_t>(column - columns.begin())] = sql::parse_type(value);
      } else if (prefix == own_prefix) {
        throw source_error(source_, std::format("the option {} names no column of {}", key, table.text()));
      }
    }
  }
  return types;
}

void Options::reject(const std::string& key, const std::string& expected) const {
  throw source_error(source_, std::format("the option {} must be {}, not \"{}\"", key, expected, values_.at(key)));
}

}  // namespace aques::sources
