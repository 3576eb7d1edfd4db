#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "facilitator/status.hpp"
#include "kqml/binary.hpp"

namespace aques {

/// The placement of an agent that is a client of the text port.
inline constexpr const char* text_placement = "text port";

/// What the facilitator knows of a local agent.
struct DictionaryEntry {
  AgentId id = AgentId::none;
  AgentStatus status;
  Exports exports;
  /// It is the NCC, which stands for all remote agents.
  bool gateway = false;
};

/// The paper's agent dictionary: it resolves addresses.
class Dictionary {
 public:
  void add(DictionaryEntry entry);
  void remove(std::string_view name);
  /// Makes `agent@name` a local address.
  void set_node_name(std::string name) {
    node_name_ = std::move(name);
    latest_ = nullptr;
  }
  const std::string& node_name() const { return node_name_; }

  /// The local agent of that address, or the NCC for a remote one, or null.
  const DictionaryEntry* find(std::string_view address) const {
    if (latest_ != nullptr && same_bytes(address, latest_address_)) return latest_;
    latest_address_ = address;
    return latest_ = look_up(address);
  }
  /// All agents, by name.
  std::vector<const DictionaryEntry*> entries() const;

 private:
  const DictionaryEntry* look_up(std::string_view address) const;
  const DictionaryEntry* find_local(std::string_view name) const;

  boost::unordered_flat_map<std::uint64_t, DictionaryEntry> by_name_;
  std::string gateway_;
  std::string node_name_;
  /// Messages come in runs for one receiver.
  mutable std::string latest_address_;
  mutable const DictionaryEntry* latest_ = nullptr;
};

/// Throws Failure, naming `what` it is, unless the text can be the name of an agent or a node.
void check_name(std::string_view name, std::string_view what);

}  // namespace aques
