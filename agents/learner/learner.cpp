#include "agents/learner/learner.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <fstream>

#include "agents/learner/surveyor.hpp"
#include "sql/output/whole_file.hpp"

namespace aques::agents {
namespace {

using namespace protocols;

constexpr int file_format = 1;
constexpr size_t max_fragments_per_table = 128;

/// What is known of one table.
struct Memory {
  sql::Experience experience;
  std::vector<std::string> oldest_first;  ///< Its fragments' signatures.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Memory, experience, oldest_first)

class Learner : public Surveyor {
 public:
  explicit Learner(std::filesystem::path file) : file_(std::move(file)) { load(); }
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  ~Learner() { store(); }

  void recall(Dialog& dialog, const Message& message) const {
    refuse_outsider(dialog);
    sql::Experience all;
    for (const auto& table : message.content<std::vector<std::string>>()) {
      if (const auto found = tables_.find(table); found != tables_.end()) add(found->second.experience, all);
    }
    dialog.send(tell, all);
  }

  void record(Dialog& dialog, const Message& message) {
    refuse_outsider(dialog);
    const auto lesson = message.content<Lesson>();
    auto& [experience, oldest_first] = tables_[lesson.table];
    add(lesson.seen, experience);
    for (const auto& [signature, rows] : lesson.seen.fragments) {
      std::erase(oldest_first, signature);
      oldest_first.push_back(signature);
    }
    for (; oldest_first.size() > max_fragments_per_table; oldest_first.erase(oldest_first.begin())) {
      experience.fragments.erase(oldest_first.front());
    }
    // The first lesson since the last save stays to make the next one, so that a burst of them costs one write.
    if (!file_.empty() && !std::exchange(is_unsaved_, true)) dialog.go(unsaved);
  }

  void save(Dialog& /*dialog*/, const Message& /*message*/) { store(); }

 private:
  static void add(const sql::Experience& from, sql::Experience& to) {
    for (const auto& [name, count] : from.tables) to.tables[name] = count;
    for (const auto& [signature, rows] : from.fragments) to.fragments[signature] = rows;
  }

  void load() {
    std::ifstream file(file_);
    if (!file) return;
    try {
      const auto stored = nlohmann::json::parse(file);
      if (stored.at("format").get<int>() > file_format) {
        throw Failure(file_.string() + " was written by a newer version of AQuES", "upgrade, or delete the file");
      }
      stored.at("tables").get_to(tables_);
    } catch (const nlohmann::json::exception& damage) {  // Row counts affect only speed, and are soon learned again.
      spdlog::warn("ignoring {}: {}", file_.string(), damage.what());
    }
  }

  void store() {
    if (!std::exchange(is_unsaved_, false)) return;
    try {
      sql::WholeFile file(file_, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
      file.write(nlohmann::json{{"format", file_format}, {"tables", tables_}}.dump());
      file.commit();
    } catch (const std::exception& failure) {
      spdlog::warn("{}", failure.what());
    }
  }

  std::filesystem::path file_;
  std::map<std::string, Memory> tables_;
  bool is_unsaved_ = false;
};

}  // namespace

std::vector<Protocol> learner_tables() { return {learn_answering<Learner>, survey_answering<Learner>}; }

PlugIn make_learner(const std::filesystem::path& file) { return {std::make_shared<Learner>(file), learner_tables()}; }

}  // namespace aques::agents
