#pragma once
// The registry's actions. Those that spread the catalog are in gossip.cpp, those that answer a look-up in
// registry.cpp, and those that describe one table in descriptions.cpp.

#include <filesystem>
#include <random>

#include "agents/registry/resolution.hpp"

namespace aques::agents {

class Registry {
 public:
  /// After this long a list or a table's statistics are read again. A changed table is noticed at once, by its version.
  static constexpr std::chrono::seconds memory_span{60};

  struct Followed {
    std::string peer;
    uint64_t digest = 0;
    Child question = Child::none;
  };
  struct Question {
    uint64_t digest = 0;
    std::shared_ptr<Worker> bell;
  };
  struct Search {
    protocols::LookUp order;
    bool has_relisted = false;
    protocols::Found found;
  };
  struct Listing {
    std::string address;
    protocols::LookUp order;  ///< How fresh, and for whom.
    uint64_t edition = 0;
  };
  struct Wanted {
    sql::TableName name;                       ///< Its source is an address.
    const protocols::LookUp* order = nullptr;  ///< This and `result` are in the data of the dialogs above.
    sql::Table* result = nullptr;
    bool is_optional = false;  ///< Trouble with it is noted in `result`, and is no failure.
    std::vector<std::string> trail;
    uint64_t edition = 0;
    std::string asked;  ///< The peer, if any.
  };

  /// `file` keeps what peers have told, unless it is empty.
  explicit Registry(std::filesystem::path file) : file_(std::move(file)) {}

  void configure(Dialog& dialog, const Message& message);
  void forget_store(Dialog& dialog, const Message& message);
  void tell_atlas(Dialog& dialog, const Message& message) const;
  static void watch_links(Dialog& dialog, const Message& message);
  void note_link(Dialog& dialog, const Message& message) const;
  void begin_following(Dialog& dialog, const Message& message, Followed& followed);
  static void ask_for_offers(Dialog& dialog, const Message& message, Followed& followed);
  void hear_offers(Dialog& dialog, const Message& message, Followed& followed);
  void lose_peer(Dialog& dialog, const Message& message, Followed& followed);
  void take_question(Dialog& dialog, const Message& message, Question& question);
  void tell_if_news(Dialog& dialog, const Message& message, Question& question) const;

  void save(Dialog& dialog, const Message& message);
  void save_again(Dialog& dialog, const Message& message);

  void begin_search(Dialog& dialog, const Message& message, Search& search);
  void search_again(Dialog& dialog, const Message& message, Search& search);
  void match_names(Dialog& dialog, const Message& message, Search& search);
  void reply_if_done(Dialog& dialog, const Message& message, Search& search) const;
  void ask_for_list(Dialog& dialog, const Message& message, Listing& listing) const;
  void keep_list(Dialog& dialog, const Message& message, Listing& listing);
  void keep_failure(Dialog& dialog, const Message& message, Listing& listing);

  void ask_for_table(Dialog& dialog, const Message& message, Wanted& wanted) const;
  void keep_table(Dialog& dialog, const Message& message, Wanted& wanted);
  void miss_table(Dialog& dialog, const Message& message, Wanted& wanted) const;
  static void finish_view(Dialog& dialog, const Message& message, Wanted& wanted);

 private:
  struct Description {
    sql::Table table;  ///< As its dap or the peer told it.
    Clock::time_point expires;
    uint64_t edition = 0;
    sql::Audience audience;  ///< Of its source. The table's own was told in that light.
  };

  static std::string registry_at(const std::string& node) {
    return std::string(protocols::registry_agent) + "@" + node;
  }
  void spread(Dialog& dialog);
  void note_news(Dialog& dialog);
  void fetch_lists(Dialog& dialog, Search& search, bool afresh);
  void match(Dialog& dialog, Search& search);
  void reply_found(Dialog& dialog, Search& search) const;
  void list_tables(const Dialog& dialog, Search& search) const;
  /// Fills `wanted.result` from memory, if that has it and it can be read.
  bool recall(const Wanted& wanted, Clock::time_point now) const;
  void expand(Dialog& dialog, Wanted& wanted) const;
  /// Checks a described table against the asker's rights, and leaves in it only what the asker may know.
  void present(const Dialog& dialog, const protocols::LookUp& order, sql::Table& table) const;

  std::filesystem::path file_;
  std::string saved_;  // Its text.
  bool has_news_ = false;
  bool is_saving_ = false;
  Routes routes_;
  std::string salt_ = std::to_string(std::random_device()()) + std::to_string(std::random_device()());
  Clock::time_point configured_at_;
  TableLists lists_;
  std::map<sql::TableName, Description> tables_;
  std::map<std::string, std::optional<Worker>> followers_;  // By peer.
  std::vector<std::weak_ptr<Worker>> questions_;            // Of the peers that wait for news.
};

}  // namespace aques::agents
