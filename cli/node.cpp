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
  return std::tie(left.name, left.url, left.options, left.shared, left.text_port, left.max_connections) ==
         std::tie(right.name, right.url, right.options, right.shared, right.text_port, right.max_connections);
}

SourceAccess access_to(const sources::SourceSettings& source) { return {source.name, source.shared, source.text_port}; }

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

  std::unique_ptr<Federation> federation;
  SpillFolder spill;
  sql::EngineSettings memory;
  sql::Engine engine;
  access::Accounts accounts;
  std::optional<Ncc> ncc;
  std::optional<Supervisor> supervisor;
  std::mutex mutex;
  std::vector<sources::SourceSettings> sources;
};

Node::Node(const Settings& settings) : parts_(std::make_unique<Parts>(settings)) {
  Federation& all = *parts_->federation;
  const sql::Engine& engine = parts_->engine;
  const bool is_served = !settings.folder.empty();
  all.add(learner_agent, agents::make_learner(is_served ? settings.folder / "learned.json" : ""));
  all.add(registry_agent, agents::make_registry(), {.exports = {.peers = true}});
  all.add(parser_agent, agents::make_parser(engine));
  all.add(optimizer_agent, agents::make_optimizer(engine));
  all.add(dynamic_optimizer_agent, agents::make_dynamic_optimizer());
  all.add(task_manager_agent, agents::make_task_manager(engine, {settings.name, settings.max_queries, parts_->memory}));
  if (is_served) {
    all.add(keeper_name, agents::make_keeper(settings.folder / "results", keeper_settings(settings)),
            {.exports = {.peers = true}});
    parts_->supervisor.emplace(settings.folder);
    parts_->ncc.emplace(all, NccOptions{.name = settings.name,
                                        .keys = {settings.public_key, settings.secret_key},
                                        .listen_host = settings.listen,
                                        .port = settings.peer_port(),
                                        .version = contents_version});
  }
  all.install(agents::make_coordinator(settings.query_timeout_seconds), {.peers = true, .text_port = true});
  apply(settings);
}

Node::~Node() = default;

Federation& Node::federation() { return *parts_->federation; }

const access::Accounts& Node::accounts() const { return parts_->accounts; }

void Node::apply(const Settings& settings) {
  const std::scoped_lock lock(parts_->mutex);
  auto wanted = settings.sources;
  const auto is_in = [](const auto& list, const sources::SourceSettings& source) {
    return std::ranges::any_of(list, [&](const auto& other) { return is_same(source, other); });
  };
  // Whatever can be refused is tried before anything changes.
  std::vector<std::pair<SourceAccess, std::shared_ptr<sources::Source>>> added;
  Configure configuration;
  for (auto& source : wanted) {
    source.max_connections = settings.max_connections;
    configuration.sources.push_back(access_to(source));
    if (is_in(parts_->sources, source)) continue;
    const sql::EngineSettings limits{parts_->memory.memory_limit_bytes,
                                     parts_->spill.path() / ("source-" + source.name), &parts_->engine};
    added.emplace_back(access_to(source), sources::make_source(source, limits));
  }
  std::vector<Peer> peers;
  for (const auto& peer : settings.peers) {
    peers.push_back({peer.name, peer.address, peer.public_key});
    configuration.peers.push_back(peer.name);
  }
  if (parts_->ncc) parts_->ncc->set_peers(std::move(peers));

  for (const auto& source : parts_->sources) {
    if (!is_in(wanted, source)) federation().remove(dap_agent(source.name));
  }
  for (auto& [access, source] : added) {
    federation().add(dap_agent(access.name), agents::make_dap(std::move(source), access),
                     {.exports = {.peers = access.peers}});
  }
  parts_->sources = std::move(wanted);
  federation().ask(registry_agent, configure_protocol, achieve, configuration).wait();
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
