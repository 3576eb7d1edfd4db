// What settings mean and which are valid. settings_file.cpp stores them.
#include "cli/settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <format>
#include <set>

#include "kqml/performative.hpp"
#include "ncc/keys.hpp"
#include "sql/error.hpp"

namespace aques::cli {
namespace {

constexpr size_t max_name_bytes = 48;
constexpr unsigned max_port = 65535;

bool consists_of(std::string_view text, std::string_view punctuation) {
  return !text.empty() &&
         std::ranges::all_of(text, [&](unsigned char c) { return std::isalnum(c) || punctuation.contains(char(c)); });
}

bool is_host(std::string_view host) { return consists_of(host, "-_.:[]%*"); }

bool is_address(std::string_view address) {
  const size_t colon = address.rfind(':');
  if (colon == std::string_view::npos || !is_host(address.substr(0, colon))) return false;
  unsigned port = 0;
  const char* end = address.data() + address.size();
  return std::from_chars(address.data() + colon + 1, end, port).ptr == end && port > 0 && port <= max_port;
}

void check_name(std::string_view what, const std::string& name, std::set<uint64_t>& taken) {
  if (!is_name(name)) {
    throw sql::Error(std::format("\"{}\" cannot name a {}", name, what),
                     std::format("use up to {} letters, digits, _ and -, starting with a letter", max_name_bytes));
  }
  if (!taken.insert(hash_word(name)).second) {
    throw sql::Error(std::format("there is already a {} named \"{}\"", what, name));
  }
}

void check_user(const access::User& user, std::set<uint64_t>& taken) {
  if (!consists_of(user.name, "_-.@") || user.name.size() > max_name_bytes) {
    throw sql::Error(std::format("\"{}\" cannot name a user", user.name),
                     std::format("use up to {} letters, digits, _, -, . and @", max_name_bytes));
  }
  if (!taken.insert(hash_word(user.name)).second) {
    throw sql::Error(std::format("there is already a user named \"{}\"", user.name));
  }
  if (!access::Verifier::parse(user.verifier)) {
    throw sql::Error(std::format("the \"verifier\" of user \"{}\" is malformed", user.name),
                     "it is not the password: `aques user add` writes it");
  }
  for (const auto& grant : user.grants) {
    std::set<uint64_t> none;
    const size_t at = grant.find('@');
    check_name("source", grant.substr(0, at), none);
    if (at != std::string::npos) check_name("node", grant.substr(at + 1), none = {});
  }
}

std::string absolute_path(const std::string& path, const std::filesystem::path& base) {
  // Not every shell expands the ~ in NAME=~/file.
  const char* home = std::getenv("HOME");
  if (path.starts_with("~/") && home != nullptr) return home + path.substr(1);
  return path.empty() ? path : std::string(base / (path.starts_with("./") ? path.substr(2) : path));
}

}  // namespace

std::string reachable_host(const std::string& listen) {
  if (listen == "0.0.0.0" || listen == "::" || listen == "*") {
    std::array<char, 256> name{};
    ::gethostname(name.data(), name.size() - 1);
    return name.data();
  }
  return listen.contains(':') && !listen.starts_with('[') ? "[" + listen + "]" : listen;
}

Compression Settings::link_compression() const {
  if (compression == "auto") return Compression::automatic;
  if (compression == "always") return Compression::always;
  if (compression == "never") return Compression::never;
  throw sql::Error(R"("compression" must be auto, always or never)");
}

std::string Settings::describe_peer_port() const {
  return accepts_peers() ? "accepts peers at " + identity().address : "dials its peers";
}

PeerSettings Settings::identity() const {
  if (!accepts_peers()) return {name, "", public_key};
  return {name, advertise.empty() ? std::format("{}:{}", reachable_host(listen), peer_port()) : advertise, public_key};
}

std::string to_id(const PeerSettings& peer) {
  return peer.name + (peer.address.empty() ? "" : "@") + peer.address + "/" + peer.public_key;
}

PeerSettings parse_id(const std::string& id) {
  const size_t at = id.find_first_of("@/");
  const size_t slash = id.find('/', at);
  if (slash != std::string::npos) {
    PeerSettings peer{id.substr(0, at), at == slash ? "" : id.substr(at + 1, slash - at - 1), id.substr(slash + 1)};
    peer.public_key.erase(peer.public_key.find_last_not_of(" \r\n") + 1);
    if (is_name(peer.name) && (at == slash || is_address(peer.address)) && is_key(peer.public_key)) return peer;
  }
  throw sql::Error("\"" + id + "\" is not a node's id", "`aques id DIR` prints it there, as NAME@HOST:PORT/KEY");
}

bool is_name(const std::string& name) {
  return consists_of(name, "_-") && name.size() <= max_name_bytes && std::isalpha(static_cast<unsigned char>(name[0]));
}

void check_settings(const Settings& settings) {
  const auto require = [](bool holds, const std::string& setting, const std::string& form) {
    if (!holds) throw sql::Error(setting + " must be " + form);
  };
  require(settings.port > 0 && settings.port <= max_port - kqml_port_offset, "\"port\"",
          std::format("from 1 to {}", max_port - kqml_port_offset));
  const auto require_host = [&](const std::string& host, const std::string& setting) {
    require(is_host(host) && std::ranges::count(host, ':') != 1, setting, "a host name or address, without a port");
  };
  require_host(settings.listen, "\"listen\"");
  require_host(settings.console_listen, "\"console_listen\"");
  require_host(settings.wire_listen, "\"wire_listen\"");
  for (const auto& name : settings.host_names) require_host(name, "each of \"host_names\"");
  require(settings.tls_certificate.empty() == settings.tls_key.empty(), R"("tls_certificate" and "tls_key")",
          "set together");
  require(settings.advertise.empty() || is_address(settings.advertise), "\"advertise\"", "HOST:PORT");
  require(settings.advertise.empty() || settings.accepts_peers(), "\"advertise\"", R"(empty if "listen" is none)");
  settings.link_compression();
  require(settings.max_clients > 0, "\"max_clients\"", "at least 1");
  require(settings.client_idle_seconds > 0, "\"client_idle_seconds\"", "at least 1");
  require(settings.max_queries > 0, "\"max_queries\"", "at least 1");
  require(settings.max_connections > 0, "\"max_connections\"", "at least 1");

  std::set<uint64_t> sources;
  for (const auto& source : settings.sources) {
    check_name("source", source.name, sources);
    if (!settings.folder.empty() && same_word(source.name, sql::store_source)) {
      throw sql::Error(std::format("\"{}\" cannot name a source: it stands for the node's own tables", source.name));
    }
    require(!source.url.empty(), "the \"url\" of source \"" + source.name + "\"", "a URL or a path");
  }
  std::set<uint64_t> users;
  for (const auto& user : settings.users) check_user(user, users);
  std::set<uint64_t> agents;
  for (const auto& agent : settings.agents) {
    check_name("agent", agent.name, agents);
    require(!agent.command.empty(), "the \"command\" of agent \"" + agent.name + "\"", "a program and its arguments");
  }
  std::set<uint64_t> nodes;
  std::set<uint64_t> keys{hash_word(settings.public_key)};
  check_name("node", settings.name, nodes);
  for (const auto& peer : settings.peers) {
    check_name("node", peer.name, nodes);
    const std::string of_peer = " of peer \"" + peer.name + "\"";
    require(peer.address.empty() || is_address(peer.address), "the \"address\"" + of_peer, "HOST:PORT");
    require(is_key(peer.public_key), "the \"public_key\"" + of_peer, "64 hexadecimal digits");
    require(keys.insert(hash_word(peer.public_key)).second, "the key" + of_peer, "no other node's");
  }
}

void make_absolute(sources::SourceSettings& source, const std::filesystem::path& base) {
  if (!source.url.contains("://")) source.url = absolute_path(source.url, base);
  for (auto& [key, value] : source.options) {
    if (key.ends_with("_file")) value = absolute_path(value, base);
  }
}

}  // namespace aques::cli
