#include "sql/optimize/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace aques::sql {
namespace {

using State = Observation::State;

constexpr double surprise_factor = 3;
constexpr double surprise_rows = 200;
/// Keys must bring a fragment's cost below this share, since waiting for them keeps two sites from working at once.
constexpr double max_cost_share = 0.85;
constexpr double max_joined_lookup_share = 0.05;
constexpr double wait_cost = 200;  // Microseconds.
/// A running fragment is started again only for less than this share of its cost, and if it is not nearly done anyway.
constexpr double restart_cost_share = 0.4;
constexpr double restart_cost = 20'000;
/// Past so many fragments, the first order found is not improved.
constexpr size_t max_searched_fragments = 16;

/// What is expected of a fragment, given those before it.
struct Outcome {
  Step step;
  double cost = 0;
  Audience audience;
  bool gives_keys = false;
};

class Scheduler {
 public:
  Scheduler(const Schedule& schedule, std::vector<Observation> observed)
      : schedule_(schedule), observed_(std::move(observed)), incoming_(schedule.estimates.size()) {
    observed_.resize(incoming_.size());
    for (size_t route = 0; route < schedule.routes.size(); ++route)
      incoming_[schedule.routes[route].to].push_back(route);
  }

  std::vector<Step> choose() const {
    std::vector<Outcome> outcomes = started();
    std::vector<size_t> order = cheapest_first(outcomes);
    if (order.size() <= max_searched_fragments && !schedule_.routes.empty()) improve(order, outcomes);
    total_cost(order, outcomes);
    std::vector<Step> steps;
    steps.reserve(outcomes.size());
    for (auto& outcome : outcomes) steps.push_back(std::move(outcome.step));
    return steps;
  }

 private:
  std::vector<Outcome> started() const {
    std::vector<Outcome> outcomes(observed_.size());
    for (size_t i = 0; i < outcomes.size(); ++i) {
      if (observed_[i].state != State::finished) continue;
      outcomes[i] = {schedule_.steps[i], 0, audience_of(i), true};
      outcomes[i].step.rows = observed_[i].rows;
    }
    const std::vector<Outcome> finished = outcomes;
    for (size_t i = 0; i < outcomes.size(); ++i) {
      const auto [state, rows] = observed_[i];
      if (state != State::running && state != State::too_large) continue;
      Outcome as_started = price(i, schedule_.steps[i].keys, finished);
      as_started.audience = audience_of(i);
      as_started.step.rows = std::max(as_started.step.rows, rows * surprise_factor);
      as_started.cost = std::max(as_started.cost, as_started.step.rows * schedule_.estimates[i].row_cost);
      as_started.gives_keys = state == State::running;
      const Outcome again = best_keys(i, finished);
      const bool pays = again.step.keys != as_started.step.keys &&
                        again.step.share < restart_cost_share * as_started.step.share &&
                        again.cost + restart_cost < restart_cost_share * as_started.cost;
      outcomes[i] = pays ? again : as_started;
    }
    return outcomes;
  }

  /// Rows that keys have chosen tell of those keys, so they may go only where the keys may.
  Audience audience_of(size_t fragment) const {
    Audience audience = schedule_.estimates[fragment].audience;
    for (const auto& use : schedule_.steps[fragment].keys)
      audience.narrow_to(audience_of(schedule_.routes[use.route].from));
    return audience;
  }

  double keys_on(const KeyRoute& route, const std::vector<Outcome>& outcomes) const {
    const double rows = outcomes[route.from].step.rows;
    const double planned = std::max(schedule_.estimates[route.from].rows, 1.0);
    // Where each row has a key of its own, more rows than planned bring more keys.
    const double most = route.keys >= planned ? route.domain : route.keys;
    return std::min(rows, most);
  }

  Outcome price(size_t fragment, std::vector<KeyUse> uses, const std::vector<Outcome>& outcomes) const {
    const Estimate& estimate = schedule_.estimates[fragment];
    Outcome outcome{.audience = estimate.audience, .gives_keys = true};
    double lookups = HUGE_VAL;
    for (const auto& use : uses) {
      const KeyRoute& route = schedule_.routes[use.route];
      const double keys = keys_on(route, outcomes);
      outcome.step.share *= std::clamp(keys / route.domain, 1e-9, 1.0);
      outcome.cost += keys * estimate.key_cost + wait_cost;
      outcome.audience.narrow_to(outcomes[route.from].audience);
    }
    const double scanning = estimate.scan_cost + estimate.work_cost * (0.3 + 0.7 * outcome.step.share);
    KeyUse* driver = nullptr;
    for (auto& use : uses) {
      const KeyRoute& route = schedule_.routes[use.route];
      const double keys = keys_on(route, outcomes);
      const double found = route.table_rows * std::min(keys / route.domain, 1.0);
      const double cost = (keys + found * static_cast<double>(estimate.tables)) * estimate.lookup_cost / 2;
      use.by_lookup = false;
      if (route.indexed && cost < std::min(lookups, scanning)) {
        lookups = cost;
        driver = &use;
      }
    }
    // Inside a join the source may probe with the whole list again for each row, which only a short list survives.
    if (driver) {
      const KeyRoute& route = schedule_.routes[driver->route];
      driver->by_lookup = estimate.tables == 1 || keys_on(route, outcomes) < max_joined_lookup_share * route.domain;
    }
    outcome.step.rows = std::max(estimate.rows * outcome.step.share, 1.0);
    outcome.cost += std::min(scanning, lookups) + outcome.step.rows * estimate.row_cost;
    outcome.step.keys = std::move(uses);
    return outcome;
  }

  bool may_add(size_t candidate, const std::vector<KeyUse>& uses, const std::vector<Outcome>& outcomes) const {
    const KeyRoute& route = schedule_.routes[candidate];
    const Estimate& target = schedule_.estimates[route.to];
    const Outcome& origin = outcomes[route.from];
    if (!origin.gives_keys || keys_on(route, outcomes) > target.max_keys) return false;
    const bool may_see = target.is_relayed ? origin.audience.everyone : origin.audience.admits(target.node);
    if (!target.node.empty() && !may_see) return false;
    // A second list for one column, or of the same keys, would be counted as if it removed rows of its own.
    return std::ranges::none_of(uses, [&](const KeyUse& use) {
      const KeyRoute& used = schedule_.routes[use.route];
      return std::ranges::find_first_of(used.columns, route.columns, {}, &KeyColumn::sql, &KeyColumn::sql) !=
                 used.columns.end() ||
             (used.from == route.from &&
              std::ranges::find_first_of(used.from_columns, route.from_columns) != used.from_columns.end());
    });
  }

  Outcome best_keys(size_t fragment, const std::vector<Outcome>& outcomes) const {
    Outcome best = price(fragment, {}, outcomes);
    for (;;) {
      Outcome better = best;
      for (const size_t route : incoming_[fragment]) {
        if (!may_add(route, best.step.keys, outcomes)) continue;
        auto uses = best.step.keys;
        uses.push_back({route});
        if (Outcome tried = price(fragment, std::move(uses), outcomes); tried.cost < better.cost)
          better = std::move(tried);
      }
      if (better.cost >= max_cost_share * best.cost &&
          !(better.cost < best.cost && better.step.share < best.step.share / 3))
        return best;
      best = std::move(better);
    }
  }

  std::vector<size_t> cheapest_first(std::vector<Outcome> outcomes) const {
    std::vector<size_t> order;
    for (size_t i = 0; i < observed_.size(); ++i) {
      if (observed_[i].state == State::waiting) order.push_back(i);
    }
    for (auto next = order.begin(); next != order.end() && !schedule_.routes.empty(); ++next) {
      std::iter_swap(
          next, std::ranges::min_element(next, order.end(), {}, [&](size_t i) { return best_keys(i, outcomes).cost; }));
      outcomes[*next] = best_keys(*next, outcomes);
    }
    return order;
  }

  double total_cost(const std::vector<size_t>& order, std::vector<Outcome>& outcomes) const {
    double total = 0;
    for (const size_t fragment : order) total += (outcomes[fragment] = best_keys(fragment, outcomes)).cost;
    return total;
  }

  /// Moves single fragments to other places in `order` while that lowers the total.
  void improve(std::vector<size_t>& order, const std::vector<Outcome>& started) const {
    const auto cost_of = [&](const std::vector<size_t>& candidate) {
      auto outcomes = started;
      return total_cost(candidate, outcomes);
    };
    double least = cost_of(order);
    for (const size_t fragment : std::vector(order)) {
      auto others = order;
      std::erase(others, fragment);
      for (size_t place = 0; place <= others.size(); ++place) {
        auto candidate = others;
        candidate.insert(candidate.begin() + static_cast<ptrdiff_t>(place), fragment);
        if (const double cost = cost_of(candidate); cost < least - 1) {
          least = cost;
          order = std::move(candidate);
        }
      }
    }
  }

  const Schedule& schedule_;
  std::vector<Observation> observed_;
  std::vector<std::vector<size_t>> incoming_;  // The routes to each fragment.
};

}  // namespace

std::vector<Step> choose_steps(const Schedule& schedule, const std::vector<Observation>& observed) {
  return Scheduler(schedule, observed).choose();
}

bool is_surprise(double rows, double expected) {
  const auto [least, most] = std::minmax(rows, expected);
  return most > least * surprise_factor && most - least > surprise_rows;
}

}  // namespace aques::sql
