#include "cli/admin.hpp"

#include <mutex>

#include "cli/node.hpp"
#include "facilitator/federation.hpp"
#include "protocols/administration.hpp"
#include "sql/error.hpp"

namespace aques::cli {
namespace {

class Admin {
 public:
  Admin(Node& node, std::filesystem::path folder) : node_(node), folder_(std::move(folder)) {}

  void reload(Dialog& dialog, const Message&) {
    require_administrator(dialog);
    dialog.work([this](Worker& worker) {
      const std::scoped_lock lock(reloading_);
      node_.apply(read_settings(folder_));
      worker.post(tell);
    });
  }

  void probe(Dialog& dialog, const Message& question) {
    require_administrator(dialog);
    dialog.work([this, name = question.content<std::string>()](Worker& worker) {
      worker.post(tell, health(name, worker.stop_token()));
    });
  }

  static void answer(Dialog& dialog, const Message& outcome) { dialog.send(tell, outcome); }

  static void give_up(Dialog& dialog, const Message&) {
    dialog.send(tell, protocols::SourceHealth{.failure = "does not answer"});
  }

 private:
  static void require_administrator(const Dialog& dialog) {
    if (dialog.principal() != Principal::administrator()) throw Failure("only the administrator manages a node");
  }

  protocols::SourceHealth health(const std::string& name, const std::stop_token& stop) const {
    try {
      for (const auto& source : read_settings(folder_).sources) {
        if (source.name == name) return {.tables = sources::make_source(source, {})->list(stop).size()};
      }
      return {.failure = "has been removed"};
    } catch (const std::exception& failure) {
      return {.failure = sql::to_error(failure).what()};
    }
  }

  Node& node_;
  std::filesystem::path folder_;
  std::mutex reloading_;
};

}  // namespace

RunningAdmin::RunningAdmin(Node& node, const std::filesystem::path& folder) : node_(node) {
  node.federation().add(protocols::admin_name,
                        PlugIn(std::make_shared<Admin>(node, folder), serves(protocols::administering<Admin>)));
}

RunningAdmin::~RunningAdmin() { node_.federation().remove(protocols::admin_name); }

std::vector<Protocol> admin_tables() { return {protocols::administering<Admin>}; }

void reconfigure(const std::filesystem::path& folder, const std::function<void(Settings&)>& change) {
  edit_settings(folder, change);
  if (!Federation::is_served(folder)) return;
  Federation::join(folder).ask(protocols::admin_name, protocols::administration_protocol, achieve).wait();
}

Federation join_node(const std::filesystem::path& folder) {
  if (Federation::is_served(folder)) return Federation::join(folder);
  const std::string name = read_settings(folder).name;
  throw sql::Error("node \"" + name + "\" is not running", "start it with `aques serve " + folder.string() + "`");
}

}  // namespace aques::cli
