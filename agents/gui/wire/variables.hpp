#pragma once

#include <map>
#include <optional>
#include <string>

#include "sql/postgres_wire/text_forms.hpp"

namespace aques::wire {

class Channel;

/// What SET changes and SHOW shows. Most are only remembered; a value that we could not honour is refused.
class Variables {
 public:
  using Values = std::map<std::string, std::string>;

  /// `asked` are those of the startup message.
  Variables(const std::string& user, bool is_administrator, const Values& asked);

  /// Without a value, puts it back as it was at the start. Throws Refusal.
  void set(std::string name, const std::optional<std::string>& value);
  void reset_all() { restore(initial_); }

  /// By their names in lower case.
  const Values& values() const { return values_; }
  void restore(Values earlier);

  const sql::pg::Zone& zone() const { return zone_; }
  /// The zone's name, or nothing if it is the node's own.
  std::string engine_zone() const { return zone_.name() == node_zone_ ? "" : zone_.engine_name(); }
  double timeout_seconds() const { return timeout_seconds_; }
  bool is_read_only() const { return values_.at("default_transaction_read_only") == "on"; }

  /// Tells the client of those that it follows, and that have changed since it was last told.
  void announce(Channel& channel);

 private:
  void take_effect();

  Values values_;
  Values initial_;
  Values announced_;
  bool has_changed_ = true;
  std::string node_zone_ = sql::pg::Zone::local_name();
  sql::pg::Zone zone_;
  double timeout_seconds_ = 0;
};

}  // namespace aques::wire
