#include "cli/node.hpp"

#include <algorithm>
#include <mutex>

#include "agents/coordinator/coordinator.hpp"
#include "agents/dap/dap.hpp"
#include "agents/dynamic_optimizer/dynamic_optimizer.hpp"
#include "agents/keeper/keeper.hpp"
#include "agents/learner/learner.hpp"
#include "agents/optimizer/optimizer.hpp"
#include "agents/parser/parser.hpp"
#include "agents/registry/registry.hpp"
#include "agents/task_manager/task_manager.hpp"
#include "facilitator/federation.hpp"
#include "ncc/ncc.hpp"
#include "protocols/catalog.hpp"
#include "protocols/execute.hpp"
#include "protocols/keep.hpp"
#include "protocols/learn.hpp"
#include "protocols/source.hpp"

namespace aques::cli {
namespace {

using namespace protocols;

/// Where a node's queries spill. No other user can read it, and it goes when the node does.
class SpillFolder {
 public:
  explicit SpillFolder(const std::filesystem::path& node_folder) {
    std::string name = std::filesystem::temp_directory_path() / "aques-XXXXXX";
    if (node_folder.empty() && !mkdtemp(name.data())) throw Failure("cannot make a folder like " + name, "set TMPDIR");
    path_ = node_folder.empty() ? std::filesystem::path(name) : node_folder / "spill";
    if (!node_folder.empty()) std::filesystem::remove_all(path_);  // A node that was killed may have left one.
  }
  SpillFolder(const SpillFolder&) = delete;
  SpillFolder& operator=(const SpillFolder&) = delete;
  ~SpillFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

bool is_same(const sources::SourceSettings& left, const sources::SourceSettings& right) {
  return std::tie(left.name, left.url, left.options, left.sharing, left.text_port, left.max_connections) ==
         std::tie(right.name, right.url, right.options, right.sharing, right.text_port, right.max_connections);
}

/// A source whose dap is running.
struct Running {
  sources::SourceSettings settings;
  SourceAccess access;
};

/// Different for every source that is set up, on any run of the node.
uint64_t new_edition() { return std::chrono::system_clock::now().time_since_epoch().count(); }

SourceAccess access_to(const sources::SourceSettings& settings, const sources::Source& source) {
  const std::string location = source.location();
  const std::string kind = location.starts_with('/') ? "files" : location.substr(0, location.find_first_of(" :"));
  return {settings.name, kind, settings.sharing, settings.text_port, new_edition()};
}

Configure configuration_of(const Settings& settings, const std::vector<Running>& sources,
                           const std::optional<SourceAccess>& store) {
  Configure configuration{.self = {settings.name, settings.public_key}, .lends = settings.lend_processors};
  for (const auto& source : sources) configuration.sources.push_back(source.access);
  if (store) configuration.sources.push_back(*store);
  for (const auto& peer : settings.peers) configuration.peers.push_back({peer.name, peer.public_key});
  for (const auto& user : settings.users) configuration.grants[user.name] = user.grants;
  return configuration;
}

KeeperSettings keeper_settings(const Settings& settings) {
  KeeperSettings keeper{settings.result_lifetime_seconds, uint64_t{settings.result_quota_mb} << 20};
  for (const auto& peer : settings.peers) {
    if (peer.keep_results) keeper.peers.push_back(peer.name);
  }
  for (const auto& user : settings.users) keeper.grants[user.name] = user.grants;
  return keeper;
}

}  // namespace

struct Node::Parts {
  explicit Parts(const Settings& settings)
      : federation(
            std::make_unique<Federation>(settings.folder.empty() ? Federation() : Federation::serve(settings.folder))),
        spill(settings.folder),
        memory{settings.memory_limit_bytes, spill.path()},
        engine(memory),
        accounts(settings.secret_key) {}
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;
  ~Parts() {  // The federation came first, since it locks the folder, and goes first, since it uses the rest.
    supervisor.reset();
    ncc.reset();
    federation.reset();
  }

  sql::EngineSettings limits_for(const std::string& source) const {
    return {memory.memory_limit_bytes, spill.path() / ("source-" + source), &engine};
  }

  std::unique_ptr<Federation> federation;
  SpillFolder spill;
  sql::EngineSettings memory;
  sql::Engine engine;
  access::Accounts accounts;
  std::optional<Ncc> ncc;
  std::optional<Supervisor> supervisor;
  std::mutex mutex;
  std::vector<Running> sources;
  std::optional<SourceAccess> store;
};

Node::Node(const Settings& settings) : parts_(std::make_unique<Parts>(settings)) {
  Federation& all = *parts_->federation;
  const sql::Engine& engine = parts_->engine;
  const bool is_served = !settings.folder.empty();
  all.add(learner_agent, agents::make_learner(is_served ? settings.folder / "learned.json" : ""),
          {.exports = {.peers = true}});
  all.add(registry_agent, agents::make_registry(is_served ? settings.folder / "routes.json" : ""),
          {.exports = {.peers = true}});
  all.add(parser_agent, agents::make_parser(engine, {settings.name, is_served}));
  all.add(optimizer_agent, agents::make_optimizer(engine));
  all.add(dynamic_optimizer_agent, agents::make_dynamic_optimizer());
  all.add(task_manager_agent, agents::make_task_manager(engine, {settings.name, settings.max_queries, parts_->memory}),
          {.exports = {.peers = true}});
  if (is_served) {
    all.add(
        dap_agent(sql::store_source),
        agents::make_store_dap(sources::make_store(settings.folder / "tables", parts_->limits_for(sql::store_source)),
                               parts_->spill.path()));
    parts_->store = SourceAccess{sql::store_source, "DuckDB", {}, false, new_edition()};
    all.add(keeper_name, agents::make_keeper(settings.folder / "results", keeper_settings(settings)),
            {.exports = {.peers = true}});
    parts_->supervisor.emplace(settings.folder);
    parts_->ncc.emplace(all, NccOptions{.name = settings.name,
                                        .keys = {settings.public_key, settings.secret_key},
                                        .listen_host = settings.accepts_peers() ? settings.listen : "",
                                        .port = settings.peer_port(),
                                        .version = contents_version});
  }
  all.install(agents::make_coordinator(settings.query_timeout_seconds), {.peers = true, .text_port = true});
  apply(settings);
}

Node::~Node() = default;

Federation& Node::federation() { return *parts_->federation; }

const sql::Engine& Node::engine() const { return parts_->engine; }

const std::filesystem::path& Node::spill_folder() const { return parts_->spill.path(); }

const access::Accounts& Node::accounts() const { return parts_->accounts; }

void Node::apply(const Settings& settings) {
  const std::scoped_lock lock(parts_->mutex);
  // Whatever can be refused is tried before anything changes.
  std::vector<Running> kept;
  std::vector<std::pair<Running, std::shared_ptr<sources::Source>>> added;
  for (sources::SourceSettings source : settings.sources) {
    source.max_connections = settings.max_connections;
    const auto running =
        std::ranges::find_if(parts_->sources, [&](const Running& one) { return is_same(one.settings, source); });
    if (running != parts_->sources.end()) {
      kept.push_back(*running);
    } else {
      std::shared_ptr opened = sources::make_source(source, parts_->limits_for(source.name));
      added.emplace_back(Running{source, access_to(source, *opened)}, opened);
    }
  }
  std::vector<Peer> peers;
  peers.reserve(settings.peers.size());
  for (const auto& peer : settings.peers) peers.push_back({peer.name, peer.address, peer.public_key});
  if (parts_->ncc) {
    parts_->ncc->set_peers(std::move(peers));
    parts_->ncc->set_keys({settings.public_key, settings.secret_key});
    parts_->ncc->set_compression(settings.link_compression());
  }

  const auto tell_registry = [&] {
    federation()
        .ask(registry_agent, configure_protocol, achieve, configuration_of(settings, parts_->sources, parts_->store))
        .wait();
  };
  if (parts_->store && std::exchange(parts_->store->sharing, settings.tables) != settings.tables)
    parts_->store->edition = new_edition();
  const auto before = std::exchange(parts_->sources, kept);
  if (kept.size() < before.size()) tell_registry();  // So that no new source is read under an old one's sharing.
  for (const Running& source : before) {
    const auto name_of = [](const Running& one) { return one.settings.name; };
    if (!std::ranges::contains(kept, name_of(source), name_of)) federation().remove(dap_agent(name_of(source)));
  }
  for (auto& [running, source] : added) {
    federation().add(dap_agent(running.settings.name), agents::make_dap(std::move(source)));
    parts_->sources.push_back(std::move(running));
  }
  tell_registry();
  parts_->accounts.set_users(settings.users);
  if (!settings.folder.empty()) {
    federation().ask(keeper_name, keeper_settings_protocol, achieve, keeper_settings(settings)).wait();
  }
  if (parts_->supervisor) parts_->supervisor->set_programs(settings.agents);
}

bool Node::reserves(std::string_view agent) const {
  const std::string prefix = dap_agent("");
  return same_word(agent.substr(0, prefix.size()), prefix) || (parts_->supervisor && parts_->supervisor->lists(agent));
}

}  // namespace aques::cli
