#pragma once
// A node is a folder: its settings are in aques.json, and its secret key in a file beside it.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "agents/gui/access/accounts.hpp"
#include "facilitator/supervisor.hpp"
#include "ncc/ncc.hpp"
#include "sources/source.hpp"

namespace aques::cli {

inline constexpr uint16_t default_port = 7400;
/// A node's listeners take the ports from its own upward: console, PostgreSQL wire, peers, KQML text.
inline constexpr uint16_t wire_port_offset = 1;
inline constexpr uint16_t peer_port_offset = 2;
inline constexpr uint16_t kqml_port_offset = 3;

/// Another node, as `aques id` describes it there.
struct PeerSettings {
  std::string name;
  std::string address;        ///< `host:port` of its peer listener, or empty if it has none.
  std::string public_key;     ///< 64 hexadecimal digits.
  bool keep_results = false;  ///< Whether its clients may have their results kept here.

  bool operator==(const PeerSettings&) const = default;
};

/// Everything that a node runs by.
struct Settings {
  /// Absolute. Empty for the federation that `query -s` hosts for one run, which has no keys, listener or files.
  std::filesystem::path folder;
  std::string name = "local";
  uint16_t port = default_port;
  std::string listen = "127.0.0.1";          ///< The host that the peer listener binds, or "none".
  std::string advertise;                     ///< `host:port` where peers reach it, if not where it listens.
  std::string public_key;                    ///< 64 hexadecimal digits.
  std::string secret_key;                    ///< Likewise. Never written to aques.json.
  std::string compression = "auto";          ///< Of what it sends to peers: "auto", "always" or "never".
  std::string console_listen = "127.0.0.1";  ///< The host that the console binds.
  std::string wire_listen = "127.0.0.1";     ///< The host that the PostgreSQL listener binds.
  std::vector<std::string> host_names;       ///< Further names by which clients call this machine.
  std::string tls_certificate;               ///< The operator's PEM file, if any, relative to the folder.
  std::string tls_key;                       ///< Likewise.
  unsigned max_clients = 500;                ///< Sessions of the PostgreSQL listener.
  unsigned client_idle_seconds = 3600;       ///< After so long without a message, such a session is closed.
  std::vector<access::User> users;
  std::vector<PeerSettings> peers;
  std::vector<AgentProgram> agents;              ///< Programs that the node keeps running.
  std::vector<sources::SourceSettings> sources;  ///< Paths in their URLs are absolute.
  sources::Sharing tables;                       ///< Of the node's own tables and views.
  bool lend_processors = false;                  ///< Peers may have it compute on rows that it fetches from others.
  uint64_t memory_limit_bytes = 0;               ///< Past it, queries spill to disk. 0 for DuckDB's default.
  unsigned max_queries = 64;                     ///< Queries that run at once; the others wait their turn.
  unsigned max_connections = 8;                  ///< To each source whose own options do not say.
  double query_timeout_seconds = 0;              ///< 0 for none.
  double result_lifetime_seconds = 86'400;       ///< How long a kept query may run, and then its result stay.
  unsigned result_quota_mb = 10'240;             ///< For all kept results together.

  uint16_t peer_port() const { return port + peer_port_offset; }
  bool accepts_peers() const { return listen != "none"; }
  /// `compression`, for the NCC. Throws sql::Error if it is none of the three.
  Compression link_compression() const;
  /// "accepts peers at HOST:PORT", or that it only dials them.
  std::string describe_peer_port() const;
  /// How this node appears in the settings of its peers.
  PeerSettings identity() const;
};

/// Makes `settings.folder` a new node with fresh keys. Throws if it is one already.
void create_node(const Settings& settings);

/// The settings of the node in `folder`. Throws sql::Error, naming the setting, if they are wrong.
Settings read_settings(const std::filesystem::path& folder);

/// Makes those who change or apply a node's settings take turns.
class SettingsLock {
 public:
  explicit SettingsLock(const std::filesystem::path& folder);
  SettingsLock(const SettingsLock&) = delete;
  SettingsLock& operator=(const SettingsLock&) = delete;
  ~SettingsLock();

 private:
  int descriptor_;
};

/// Reads, changes and rewrites a node's settings and secret key, under the lock.
void edit_settings(const std::filesystem::path& folder, const std::function<void(Settings&)>& change);

/// `name@host:port/key`, or `name/key` without an address: the line that `aques id` prints and `aques peer add` takes.
std::string to_id(const PeerSettings& peer);
PeerSettings parse_id(const std::string& id);

/// The host by which others reach a listener on `listen`.
std::string reachable_host(const std::string& listen);

/// Whether `name` can name a node or a source.
bool is_name(const std::string& name);

/// Throws sql::Error, naming the setting, unless a node could run by `settings`.
void check_settings(const Settings& settings);

/// Resolves the relative paths in a source's URL and options against `base`.
void make_absolute(sources::SourceSettings& source, const std::filesystem::path& base);

}  // namespace aques::cli
