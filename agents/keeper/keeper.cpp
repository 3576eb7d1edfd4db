#include "agents/keeper/keeper.hpp"

#include <algorithm>

#include "agents/keeper/limits.hpp"
#include "agents/keeper/reading.hpp"
#include "agents/keeper/shelf.hpp"
#include "protocols/failures.hpp"
#include "protocols/keep.hpp"

namespace aques::agents {
namespace {

using namespace protocols;
using namespace keeping;

class Keeper {
 public:
  struct Handing {
    Keep order;
    std::string keeper;
    Child facilitator = Child::none;
    Child store = Child::none;
  };

  struct Storing {
    Storing() = default;
    Storing(const Storing&) = delete;
    Storing& operator=(const Storing&) = delete;
    ~Storing() {
      if (result) result->fail(Failure("the keeper stopped before the query ended", "run the query again"));
    }

    std::shared_ptr<Result> result;
    Clock::duration idle_limit{};
    Clock::time_point idle_since;
    uint64_t wanted_row = 0;
    unsigned credits_owed = 0;
  };

  struct Fetching {
    Fetching() = default;
    Fetching(const Fetching&) = delete;
    Fetching& operator=(const Fetching&) = delete;
    ~Fetching() {
      if (result) result->tell_writer(reader_left);
    }

    std::shared_ptr<Result> result;
    Job reader;
  };

  Keeper(const std::filesystem::path& folder, const KeeperSettings& settings) : shelf_(folder, settings) {}

  // Handing a query's stream over.

  static void ask_facilitator(Dialog& dialog, const Message& message, Handing& handing) {
    if (dialog.from_outside()) throw Failure("a keeper runs queries only for its own node's clients");
    handing.order = message.content<Keep>();
    handing.keeper = keeper_for(dialog.principal(), handing.order.keeper);
    Evaluate query = handing.order.query;
    query.rows = "pages";
    query.credits = 0;
    query.bound_for = handing.order.keeper;
    if (query.fewest_bytes) dialog.prefer_fewest_bytes();
    handing.facilitator = dialog.ask(facilitator_name, query_protocol, evaluate, query);
  }

  static void ask_to_store(Dialog& dialog, const Message& message, Handing& handing) {
    const Keep& order = handing.order;
    handing.store = dialog.ask(handing.keeper, store_protocol, insert, Deposit{order.query.sql, order.idle_seconds});
    hand_over(dialog, message, handing);
  }

  static void tell_id(Dialog& dialog, const Message& message, Handing& handing) {
    dialog.send(tell, located(message.content<std::string>(), handing.order.keeper));
  }

  static void hand_over(Dialog& dialog, const Message& message, Handing& handing) {
    dialog.send(handing.store, message.performative(), message);
  }

  static void pass_credit(Dialog& dialog, const Message& message, Handing& handing) {
    dialog.send(handing.facilitator, credit, message);
  }

  /// The store ends the dialog, since the `cancel` of ending it here might overtake the query's failure.
  static void pass_failure(Dialog& dialog, const Message& message, Handing& handing) {
    if (dialog.child() == handing.facilitator) return hand_over(dialog, message, handing);
    dialog.send(sorry, message);
    dialog.go(finish);
  }

  // Storing it.

  void open_result(Dialog& dialog, const Message& message, Storing& storing) {
    const auto deposit = message.content<Deposit>();
    storing.result = shelf_.add(owner_of(dialog), deposit.sql, dialog.self());
    dialog.send(ready, storing.result->id());
    dialog.send(credit, store_credits);
    if (deposit.idle_seconds <= 0) return;
    const std::chrono::duration<double> limit(std::min(deposit.idle_seconds, max_seconds));
    storing.idle_limit = std::chrono::duration_cast<Clock::duration>(limit);
    dialog.after(std::max<Clock::duration>(storing.idle_limit, progress_interval), idle_check);
    dialog.go(keep_states::following);
  }

  static void note_header(Dialog& /*dialog*/, const Message& message, Storing& storing) {
    storing.result->begin(message.content<Header>());
  }

  static void note_progress(Dialog& /*dialog*/, const Message& message, Storing& storing) {
    storing.result->report(message.content<Progress>());
  }

  static void store_and_credit(Dialog& dialog, const Message& page, Storing& storing) {
    storing.result->append(page.bytes());
    dialog.send(credit);
  }

  static void store_and_pace(Dialog& dialog, const Message& page, Storing& storing) {
    storing.result->append(page.bytes());
    if (storing.credits_owed++ == 0) storing.idle_since = dialog.now();
    pace(dialog, storing);
  }

  static void follow_reader(Dialog& dialog, const Message& message, Storing& storing) {
    storing.wanted_row = message.content<uint64_t>();
    storing.idle_since = dialog.now();
    pace(dialog, storing);
  }

  static void take_over(Dialog& dialog, const Message& /*message*/, Storing& storing) { repay(dialog, storing); }

  /// A reader that waits for a slow query is not idle: only one for which the query waits is.
  static void take_over_if_idle(Dialog& dialog, const Message& /*message*/, Storing& storing) {
    const auto idle = storing.credits_owed == 0 ? Clock::duration() : dialog.now() - storing.idle_since;
    if (storing.credits_owed == 0 || idle < storing.idle_limit) {
      return dialog.after(std::max<Clock::duration>(storing.idle_limit - idle, progress_interval), idle_check);
    }
    repay(dialog, storing);
    dialog.go(keep_states::draining);
  }

  static void seal(Dialog& dialog, const Message& message, Storing& storing) {
    dialog.work([&storing, totals = message.content<Totals>()](Worker& worker) {
      storing.result->seal(totals);
      worker.post(stored);
    });
  }

  static void end_storing(Dialog& dialog, const Message& /*message*/) { dialog.send(stored); }

  static void note_failure(Dialog& dialog, const Message& message, Storing& storing) {
    storing.result->fail(message.failure());
    dialog.send(stored);
  }

  static void note_broken_link(Dialog& dialog, const Message& /*message*/, Storing& storing) {
    const Principal& sender = dialog.principal();
    if (sender.kind != Principal::Kind::peer) return;
    storing.result->fail(
        Failure("the keeper lost its link to \"" + sender.name + "\" before the query ended", "run the query again"));
  }

  // Giving it back.

  void start_reading(Dialog& dialog, const Message& message, Fetching& fetching) const {
    const auto order = message.content<Fetch>();
    fetching.result = shelf_.find(owner_of(dialog), order.id);
    fetching.reader = work(dialog, [&fetching, order](Worker& worker) { post_rows(*fetching.result, order, worker); });
    fetching.reader.grant(std::min(order.credits, max_fetch_credits));
  }

  static void deliver(Dialog& dialog, const Message& message) { dialog.send(message.performative(), message); }

  static void add_credit(Dialog& /*dialog*/, const Message& message, Fetching& fetching) {
    fetching.reader.grant(credits_in(message));
  }

  void describe(Dialog& dialog, const Message& id) const {
    dialog.send(tell, shelf_.describe(*shelf_.find(owner_of(dialog), id.content<std::string>())));
  }

  void list(Dialog& dialog, const Message& /*message*/) const {
    for (const auto& result : shelf_.list(owner_of(dialog))) dialog.send(tell, result);
    dialog.send(eos);
  }

  void stop(Dialog& dialog, const Message& id) const {
    const Failure why("the query was cancelled", "", {{"cancelled", true}});
    shelf_.find(owner_of(dialog), id.content<std::string>())->stop(why);
    dialog.send(eos);
  }

  void remove(Dialog& dialog, const Message& id) {
    shelf_.remove(owner_of(dialog), id.content<std::string>());
    dialog.send(eos);
  }

  void configure(Dialog& dialog, const Message& message) {
    if (dialog.principal() != Principal::administrator()) throw Failure("only the node itself configures its keeper");
    shelf_.configure(message.content<KeeperSettings>());
    dialog.send(tell);
  }

  void expire(Dialog& /*dialog*/, const Message& /*message*/) { shelf_.expire(); }

 private:
  static void repay(Dialog& dialog, Storing& storing) {
    if (storing.credits_owed > 0) dialog.send(credit, std::exchange(storing.credits_owed, 0));
  }

  static void pace(Dialog& dialog, Storing& storing) {
    if (storing.result->bytes_from(storing.wanted_row) < max_lead_bytes) repay(dialog, storing);
  }

  const Principal& owner_of(const Dialog& dialog) const {
    const Principal& principal = dialog.principal();
    if (!shelf_.serves(principal)) {
      throw Failure("that peer does not keep results for \"" + principal.name + "\"",
                    "its operator can allow it with `aques peer add DIR ID --keep-results`");
    }
    return principal;
  }

  Shelf shelf_;
};

}  // namespace

std::vector<Protocol> keeper_tables() {
  return {keep_answering<Keeper>,    store_answering<Keeper>,    fetch_answering<Keeper>,
          results_answering<Keeper>, keeper_configuring<Keeper>, expiring<Keeper>};
}

PlugIn make_keeper(const std::filesystem::path& folder, const KeeperSettings& settings) {
  return {std::make_shared<Keeper>(folder, settings), keeper_tables()};
}

}  // namespace aques::agents
