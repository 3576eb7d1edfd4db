// Stores settings in a node's folder. No error here quotes a value from the file: it could be a password.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/read_file.hpp"
#include "cli/settings.hpp"
#include "ncc/keys.hpp"
#include "sql/error.hpp"
#include "sql/output/whole_file.hpp"

namespace aques::cli {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
using sql::Error;

constexpr unsigned format_version = 1;
constexpr const char* settings_name = "aques.json";
constexpr const char* secret_key_name = "secret.key";
constexpr const char* lock_name = "settings.lock";
constexpr unsigned bytes_per_mb = 1 << 20;

/// Reads one JSON object, and knows which of its keys nobody asked for.
class Fields {
 public:
  Fields(const Json& object, std::string path) : object_(object), path_(std::move(path)) {
    if (!object.is_object()) throw Error(path_.empty() ? "it must hold an object" : path_ + " must be an object");
  }

  /// Leaves `value` as it is if the key is absent.
  template <class T>
  void read(const std::string& key, T& value) {
    const Json* found = find(key);
    if (found == nullptr) return;
    if constexpr (std::same_as<T, std::string>) {
      require(found->is_string(), key, "a string");
    } else if constexpr (std::same_as<T, bool>) {
      require(found->is_boolean(), key, "true or false");
    } else if constexpr (std::same_as<T, std::vector<std::string>>) {
      require(found->is_array() && std::ranges::all_of(*found, &Json::is_string), key, "a list of strings");
    } else if constexpr (std::integral<T>) {
      require(found->is_number_unsigned() && std::in_range<T>(found->get<uint64_t>()), key,
              std::format("a whole number, at most {}", std::numeric_limits<T>::max()));
    } else if constexpr (std::floating_point<T>) {
      require(found->is_number() && *found >= 0, key, "a number, 0 or more");
    }
    found->get_to(value);
  }

  void read(const std::string& key, std::map<std::string, std::string>& options) {
    const Json* found = find(key);
    if (found == nullptr) return;
    require(found->is_object(), key, "an object");
    for (const auto& [name, value] : found->items()) {
      require(value.is_primitive(), key + "." + name, "a string");
      options[name] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }

  template <class T>
  void read(const std::string& key, std::vector<T>& items, void (*read_item)(Fields&, T&)) {
    const Json* found = find(key);
    if (found == nullptr) return;
    require(found->is_array(), key, "a list");
    for (const Json& item : *found) {
      Fields fields(item, std::format("{}[{}]", key, items.size()));
      read_item(fields, items.emplace_back());
      fields.refuse_others();
    }
  }

  template <class T>
  void read(const std::string& key, T& item, void (*read_item)(Fields&, T&)) {
    const Json* found = find(key);
    if (found == nullptr) return;
    Fields fields(*found, key);
    read_item(fields, item);
    fields.refuse_others();
  }

  void refuse_others() const {
    for (const auto& [key, value] : object_.items()) {
      if (known_.contains(key)) continue;
      std::string names;
      for (const auto& name : known_) names += (names.empty() ? "" : ", ") + name;
      throw Error("unknown setting " + quoted(key), "the settings there are " + names);
    }
  }

 private:
  const Json* find(const std::string& key) {
    known_.insert(key);
    return object_.contains(key) ? &object_[key] : nullptr;
  }
  std::string quoted(const std::string& key) const { return '"' + path_ + (path_.empty() ? "" : ".") + key + '"'; }
  void require(bool holds, const std::string& key, const std::string& form) const {
    if (!holds) throw Error(quoted(key) + " must be " + form);
  }

  const Json& object_;
  std::string path_;
  std::set<std::string> known_;
};

void read_sharing(Fields& fields, sources::Sharing& sharing) {
  fields.read("shared", sharing.shared);
  fields.read("share_onward", sharing.onward);
  fields.read("share_with", sharing.peers);
  fields.read("share_tables", sharing.tables);
}

Json to_json(const sources::Sharing& sharing) {
  return {{"shared", sharing.shared},
          {"share_onward", sharing.onward},
          {"share_with", sharing.peers},
          {"share_tables", sharing.tables}};
}

void read_source(Fields& fields, sources::SourceSettings& source) {
  fields.read("name", source.name);
  fields.read("url", source.url);
  read_sharing(fields, source.sharing);
  fields.read("text_port", source.text_port);
  fields.read("options", source.options);
}

void read_agent(Fields& fields, AgentProgram& agent) {
  fields.read("name", agent.name);
  fields.read("command", agent.command);
  fields.read("restarts", agent.restarts);
}

void read_peer(Fields& fields, PeerSettings& peer) {
  fields.read("name", peer.name);
  fields.read("address", peer.address);
  fields.read("public_key", peer.public_key);
  fields.read("keep_results", peer.keep_results);
}

void read_user(Fields& fields, access::User& user) {
  fields.read("name", user.name);
  fields.read("verifier", user.verifier);
  fields.read("grants", user.grants);
  fields.read("administrator", user.administrator);
}

void read_node(const Json& json, Settings& settings) {
  Fields fields(json, "");
  unsigned version = 0;
  fields.read("version", version);
  if (version > format_version) throw Error(std::format("its version, {}, needs a newer aques", version));
  if (version != format_version) throw Error(std::format("\"version\" must be {}", format_version));
  unsigned memory_limit_mb = 0;
  fields.read("name", settings.name);
  fields.read("port", settings.port);
  fields.read("listen", settings.listen);
  fields.read("advertise", settings.advertise);
  fields.read("compression", settings.compression);
  fields.read("console_listen", settings.console_listen);
  fields.read("wire_listen", settings.wire_listen);
  fields.read("host_names", settings.host_names);
  fields.read("tls_certificate", settings.tls_certificate);
  fields.read("tls_key", settings.tls_key);
  fields.read("max_clients", settings.max_clients);
  fields.read("client_idle_seconds", settings.client_idle_seconds);
  fields.read("memory_limit_mb", memory_limit_mb);
  fields.read("max_queries", settings.max_queries);
  fields.read("max_connections", settings.max_connections);
  fields.read("query_timeout_seconds", settings.query_timeout_seconds);
  fields.read("result_lifetime_seconds", settings.result_lifetime_seconds);
  fields.read("result_quota_mb", settings.result_quota_mb);
  fields.read("lend_processors", settings.lend_processors);
  fields.read("tables", settings.tables, read_sharing);
  fields.read("sources", settings.sources, read_source);
  fields.read("users", settings.users, read_user);
  fields.read("peers", settings.peers, read_peer);
  fields.read("agents", settings.agents, read_agent);
  fields.refuse_others();
  settings.memory_limit_bytes = uint64_t{memory_limit_mb} * bytes_per_mb;
}

Json to_json(const Settings& settings) {
  Json json{{"version", format_version},
            {"name", settings.name},
            {"port", settings.port},
            {"listen", settings.listen},
            {"advertise", settings.advertise},
            {"compression", settings.compression},
            {"console_listen", settings.console_listen},
            {"wire_listen", settings.wire_listen},
            {"host_names", settings.host_names},
            {"tls_certificate", settings.tls_certificate},
            {"tls_key", settings.tls_key},
            {"max_clients", settings.max_clients},
            {"client_idle_seconds", settings.client_idle_seconds},
            {"memory_limit_mb", settings.memory_limit_bytes / bytes_per_mb},
            {"max_queries", settings.max_queries},
            {"max_connections", settings.max_connections},
            {"query_timeout_seconds", settings.query_timeout_seconds},
            {"result_lifetime_seconds", settings.result_lifetime_seconds},
            {"result_quota_mb", settings.result_quota_mb},
            {"lend_processors", settings.lend_processors},
            {"tables", to_json(settings.tables)},
            {"sources", Json::array()},
            {"users", Json::array()},
            {"peers", Json::array()},
            {"agents", Json::array()}};
  for (const auto& source : settings.sources) {
    json["sources"].push_back(
        {{"name", source.name}, {"url", source.url}, {"text_port", source.text_port}, {"options", source.options}});
    json["sources"].back().update(to_json(source.sharing));
  }
  for (const auto& user : settings.users) {
    json["users"].push_back({{"name", user.name},
                             {"verifier", user.verifier},
                             {"grants", user.grants},
                             {"administrator", user.administrator}});
  }
  for (const auto& peer : settings.peers) {
    json["peers"].push_back({{"name", peer.name},
                             {"address", peer.address},
                             {"public_key", peer.public_key},
                             {"keep_results", peer.keep_results}});
  }
  for (const auto& agent : settings.agents) {
    json["agents"].push_back({{"name", agent.name}, {"command", agent.command}, {"restarts", agent.restarts}});
  }
  return json;
}

Json parse(const std::string& text) {
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& failure) {
    const auto line = 1 + std::ranges::count(std::string_view(text).substr(0, failure.byte - 1), '\n');
    throw Error(std::format("line {} is not valid JSON", line));
  }
}

void write_private(const fs::path& path, const std::string& line) {
  sql::WholeFile file(path, fs::perms::owner_read | fs::perms::owner_write);
  file.write(line + '\n');
  file.commit();
}

void write_settings(const Settings& settings) {
  check_settings(settings);
  write_private(settings.folder / settings_name, to_json(settings).dump(2));
}

void require_node(const fs::path& folder) {
  if (fs::exists(folder / settings_name)) return;
  throw Error(std::format("{} is not a node: it has no {}", folder.string(), settings_name),
              std::format("make one with `aques init {} --name NAME`", folder.string()));
}

KeyPair read_keys(const fs::path& path) {
  std::string secret = read_file(path);
  secret.erase(secret.find_last_not_of(" \r\n") + 1);
  if (!is_key(secret)) throw Error(path.string() + " does not hold a key");
  return KeyPair::from_secret(secret);
}

}  // namespace

SettingsLock::SettingsLock(const fs::path& folder) {
  require_node(folder);
  descriptor_ = ::open((folder / lock_name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor_ < 0) throw fs::filesystem_error("open", folder / lock_name, {errno, std::generic_category()});
  ::flock(descriptor_, LOCK_EX);
}

SettingsLock::~SettingsLock() { ::close(descriptor_); }

void create_node(const Settings& settings) {
  const fs::path& folder = settings.folder;
  if (fs::exists(folder / settings_name)) throw Error(folder.string() + " is already a node");
  fs::create_directories(folder);
  // Closing a folder that holds other things could lock their users out.
  const bool is_private = (fs::status(folder).permissions() & ~fs::perms::owner_all) == fs::perms::none;
  if (!is_private && !fs::is_empty(folder)) {
    throw Error(folder.string() + " has other files in it, and a node's folder must be private",
                "name a new or empty folder, or first `chmod 700` this one");
  }
  fs::permissions(folder, fs::perms::owner_all);
  if (!fs::exists(folder / secret_key_name)) write_private(folder / secret_key_name, KeyPair::generate().secret_key);
  write_settings(settings);
}

Settings read_settings(const fs::path& folder) {
  require_node(folder);
  const KeyPair keys = read_keys(folder / secret_key_name);
  Settings settings{
      .folder = fs::canonical(folder), .name = "", .public_key = keys.public_key, .secret_key = keys.secret_key};
  const std::string text = read_file(folder / settings_name);
  try {
    read_node(parse(text), settings);
    check_settings(settings);
  } catch (const Error& failure) {
    throw Error((folder / settings_name).string() + ": " + failure.what(), failure.hint);
  }
  for (auto& source : settings.sources) make_absolute(source, settings.folder);
  return settings;
}

void edit_settings(const fs::path& folder, const std::function<void(Settings&)>& change) {
  const SettingsLock lock(folder);
  Settings settings = read_settings(folder);
  const std::string old_key = settings.secret_key;
  change(settings);
  write_settings(settings);
  if (settings.secret_key != old_key) write_private(folder / secret_key_name, settings.secret_key);
}

}  // namespace aques::cli
