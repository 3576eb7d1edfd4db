#include "cli/source_arguments.hpp"

#include <algorithm>

#include "cli/errors.hpp"
#include "cli/settings.hpp"
#include "kqml/performative.hpp"

namespace aques::cli {
namespace {

/// The text before and after the first `separator`. The former is empty if there is none.
std::pair<std::string, std::string> split(const std::string& text, char separator) {
  const size_t at = text.find(separator);
  if (at == std::string::npos) return {"", text};
  return {text.substr(0, at), text.substr(at + 1)};
}

}  // namespace

sources::SourceSettings parse_source(const std::string& name, const std::string& url,
                                     const std::vector<std::string>& options) {
  if (!is_name(name)) {
    throw WrongCall("a source needs a name before its URL, as in sales=postgresql://host/db or sales=sales.csv",
                    "a name has letters, digits, _ and -, and starts with a letter");
  }
  if (url.empty()) throw WrongCall("source \"" + name + "\" needs a URL or a path");
  sources::SourceSettings source{.name = name, .url = url};
  for (const auto& option : options) {
    const auto [key, value] = split(option, '=');
    if (key.empty()) throw WrongCall("an option of source \"" + name + "\" is not KEY=VALUE");
    source.options[key] = value;
  }
  make_absolute(source, std::filesystem::current_path());
  return source;
}

std::vector<sources::SourceSettings> parse_sources(const std::vector<std::string>& sources,
                                                   const std::vector<std::string>& options) {
  Settings settings;
  size_t options_used = 0;
  for (const auto& source : sources) {
    const auto [name, url] = split(source, '=');
    std::vector<std::string> own_options;
    for (const auto& option : options) {
      const auto [owner, setting] = split(option, '.');
      if (same_word(owner, name)) own_options.push_back(setting);
    }
    options_used += own_options.size();
    settings.sources.push_back(parse_source(name, url, own_options));
  }
  checking_call([&] { check_settings(settings); });
  if (options_used != options.size()) {
    throw WrongCall("an --option does not start with the name of a source",
                    "write --option NAME.KEY=VALUE, with the NAME from -s NAME=URL");
  }
  return settings.sources;
}

std::string location(const sources::SourceSettings& source) {
  if (!source.url.contains("://")) return source.url;
  try {
    return sources::make_source(source, {})->location();
  } catch (const sql::Error&) {
    return source.url.substr(0, source.url.find("://")) + "://...";
  }
}

std::string describe(const sources::Sharing& sharing) {
  if (!sharing.shared) return "not shared";
  const auto listed = [](const std::vector<std::string>& names) {
    std::string text;
    for (const auto& name : names) text += (text.empty() ? "" : ", ") + name;
    return text;
  };
  return "shared with " + (sharing.peers.empty() ? "peers" : listed(sharing.peers)) +
         (sharing.onward ? " and onward" : "") + (sharing.tables.empty() ? "" : ": only " + listed(sharing.tables));
}

std::string sharing_cell(const sources::Sharing& sharing) {
  if (sharing == sources::Sharing{.shared = true}) return "yes";
  return sharing.shared ? describe(sharing).substr(std::string_view("shared ").size()) : "no";
}

}  // namespace aques::cli
