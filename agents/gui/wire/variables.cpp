#include "agents/gui/wire/variables.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <utility>

#include "agents/gui/wire/channel.hpp"
#include "agents/gui/wire/limits.hpp"

namespace aques::wire {
namespace {

enum class Rule : uint8_t {
  free,
  fixed,   ///< It cannot be set.
  pinned,  ///< It can be set only to what it is.
};

struct Known {
  const char* name;
  const char* value;
  Rule rule = Rule::free;
  bool is_announced = false;
};

constexpr auto known_variables = std::to_array<Known>({
    {"application_name", "", Rule::free, true},
    {"client_encoding", "UTF8", Rule::pinned, true},
    {"DateStyle", "ISO, MDY", Rule::pinned, true},
    {"default_transaction_read_only", "off", Rule::free, true},
    {"in_hot_standby", "off", Rule::fixed, true},
    {"integer_datetimes", "on", Rule::fixed, true},
    {"IntervalStyle", "postgres", Rule::pinned, true},
    {"is_superuser", "off", Rule::fixed, true},
    {"server_encoding", "UTF8", Rule::fixed, true},
    {"server_version", "16.0 (AQuES " AQUES_VERSION ")", Rule::fixed, true},
    {"session_authorization", "", Rule::pinned, true},
    {"standard_conforming_strings", "on", Rule::pinned, true},
    {"TimeZone", "UTC", Rule::free, true},
    {"bytea_output", "hex", Rule::pinned},
    {"client_min_messages", "notice"},
    {"default_transaction_isolation", "read committed"},
    {"extra_float_digits", "1"},
    {"lc_collate", "C", Rule::fixed},
    {"lc_ctype", "C", Rule::fixed},
    {"max_identifier_length", "63", Rule::fixed},
    {"max_index_keys", "32", Rule::fixed},
    {"role", "none", Rule::pinned},
    {"search_path", "\"$user\", public"},
    {"server_version_num", "160000", Rule::fixed},
    {"statement_timeout", "0"},
    {"transaction_isolation", "read committed"},
    {"transaction_read_only", "off"},
});

std::string lower(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

[[noreturn]] void refuse_value(const std::string& name, const std::string& value) {
  throw Refusal(code::invalid_setting, std::format(R"(invalid value for parameter "{}": "{}")", name, value));
}

/// The usual spelling of a value that has several.
std::string usual(const std::string& name, const std::string& value) {
  std::string word = lower(value);
  if (name == "client_encoding" && (word == "utf-8" || word == "unicode" || word == "sql_ascii")) return "UTF8";
  if (name == "datestyle") {
    std::erase(word, ' ');
    constexpr std::array spellings{"iso", "mdy", "iso,mdy", "mdy,iso", "iso,us"};
    return std::ranges::contains(spellings, word) ? "ISO, MDY" : value;
  }
  if (!name.ends_with("transaction_read_only") && name != "standard_conforming_strings") return value;
  const auto begins = [&](std::string_view whole) { return !word.empty() && whole.starts_with(word); };
  if (begins("true") || begins("yes") || word == "on" || word == "1") return "on";
  if (begins("false") || begins("no") || word == "off" || word == "of" || word == "0") return "off";
  refuse_value(name, value);
}

/// A count of milliseconds, or a number and its unit.
std::optional<double> seconds_in(std::string_view text) {
  double number = -1;
  std::string_view unit(std::from_chars(text.begin(), text.end(), number).ptr, text.end());
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  constexpr auto units = std::to_array<std::pair<std::string_view, double>>(
      {{"", 1e-3}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}});
  for (const auto& [name, seconds] : units) {
    if (unit == name && number >= 0 && number <= INT32_MAX) return number * seconds;
  }
  return std::nullopt;
}

}  // namespace

Variables::Variables(const std::string& user, bool is_administrator, const Values& asked) {
  for (const Known& variable : known_variables) values_[lower(variable.name)] = variable.value;
  values_["session_authorization"] = user;
  values_["is_superuser"] = is_administrator ? "on" : "off";
  if (const auto zone = sql::pg::Zone::named(node_zone_)) values_["timezone"] = zone->name();
  take_effect();
  for (const auto& [name, value] : asked) {
    try {
      set(name, value);
    } catch (const Refusal&) {
      // A client is told the values that it cannot choose, and abides by them.
      const auto is_it = [&](const Known& known) {
        return known.is_announced && known.rule != Rule::free && lower(known.name) == lower(name);
      };
      if (std::ranges::none_of(known_variables, is_it)) throw;
    }
  }
  initial_ = values_;
}

void Variables::set(std::string name, const std::optional<std::string>& value) {
  name = lower(std::move(name));
  const auto* known = std::ranges::find(known_variables, name, [](const Known& row) { return lower(row.name); });
  const Rule rule = known == known_variables.end() ? Rule::free : known->rule;
  if (rule == Rule::fixed) throw Refusal(code::fixed_setting, std::format("parameter \"{}\" cannot be changed", name));
  if (!value && !initial_.contains(name)) return void(values_.erase(name));

  const std::string wanted = value ? usual(name, *value) : initial_.at(name);
  if (rule == Rule::pinned && lower(wanted) != lower(values_[name])) {
    throw Refusal(code::not_supported, std::format("parameter \"{}\" can only be \"{}\"", name, values_[name]));
  }
  if (rule == Rule::pinned) return;
  if (name.size() + wanted.size() > max_variable_bytes ||
      (values_.size() >= max_variables && !values_.contains(name))) {
    throw Refusal(code::past_limit, std::format("a session's parameters are past the limit of {}, of {} bytes each",
                                                max_variables, max_variable_bytes));
  }
  const auto zone = name == "timezone" ? sql::pg::Zone::named(wanted) : zone_;
  if (!zone || (name == "statement_timeout" && !seconds_in(wanted))) refuse_value(name, wanted);
  zone_ = *zone;
  values_[name] = name == "timezone" ? zone->name() : wanted;
  take_effect();
}

void Variables::restore(Values earlier) {
  values_ = std::move(earlier);
  take_effect();
}

void Variables::take_effect() {
  if (values_["timezone"] != zone_.name()) zone_ = sql::pg::Zone::named(values_["timezone"]).value_or(zone_);
  timeout_seconds_ = seconds_in(values_["statement_timeout"]).value_or(0);
  has_changed_ = true;
}

void Variables::announce(Channel& channel) {
  if (!std::exchange(has_changed_, false)) return;
  for (const Known& variable : known_variables) {
    if (!variable.is_announced) continue;
    const std::string& value = values_[lower(variable.name)];
    const auto [told, is_new] = announced_.try_emplace(variable.name, value);
    if (is_new || std::exchange(told->second, value) != value) channel.send('S', variable.name, value);
  }
}

}  // namespace aques::wire
