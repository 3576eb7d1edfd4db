#pragma once

#include <cstdint>
#include <string_view>

namespace aques {

/// The ASCII letter in lower case. KQML ignores case outside strings.
constexpr char fold_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// Whether two words are the same but for case.
constexpr bool same_word(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i] && fold_case(a[i]) != fold_case(b[i])) return false;
  }
  return true;
}

/// A hash (FNV-1a) that ignores case.
constexpr std::uint64_t hash_word(std::string_view word) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : word) hash = (hash ^ static_cast<unsigned char>(fold_case(c))) * 0x100000001b3;
  return hash;
}

/// A message's verb. Make your own with `constexpr Performative progress{"progress"}`. It does not own its name.
class Performative {
 public:
  constexpr explicit Performative(std::string_view name) : name_(name), hash_(hash_word(name)) {}
  constexpr Performative(std::string_view name, std::uint64_t hash) : name_(name), hash_(hash) {}

  constexpr std::string_view name() const { return name_; }
  constexpr std::uint64_t hash() const { return hash_; }
  constexpr bool operator==(const Performative& other) const { return hash_ == other.hash_; }

 private:
  std::string_view name_;
  std::uint64_t hash_;
};

/// Questions and orders.
inline constexpr Performative evaluate{"evaluate"}, ask_if{"ask-if"}, ask_one{"ask-one"}, ask_all{"ask-all"},
    stream_all{"stream-all"}, insert{"insert"}, achieve{"achieve"}, request{"request"}, subscribe{"subscribe"};

/// Answers. `sorry` means "understood, but I cannot"; `error` means "not understood".
inline constexpr Performative tell{"tell"}, untell{"untell"}, reply{"reply"}, eos{"eos"}, sorry{"sorry"},
    error{"error"};

/// Flow: `credit` allows more pages, and the rest pace a `standby`.
inline constexpr Performative cancel{"cancel"}, credit{"credit"}, standby{"standby"}, ready{"ready"}, next{"next"},
    rest{"rest"}, discard{"discard"};

/// What the facilitator understands.
inline constexpr Performative register_name{"register"}, unregister{"unregister"}, advertise{"advertise"},
    unadvertise{"unadvertise"}, recommend_one{"recommend-one"}, recommend_all{"recommend-all"},
    broker_one{"broker-one"}, broker_all{"broker-all"}, recruit_one{"recruit-one"}, recruit_all{"recruit-all"},
    forward{"forward"}, broadcast{"broadcast"}, transport_address{"transport-address"};

}  // namespace aques
