#pragma once

#include <map>

#include "facilitator/matchmaking.hpp"
#include "facilitator/monitor.hpp"

namespace aques {

/// The most advertisements that one agent has, and the most subscriptions.
inline constexpr std::size_t max_descriptions = 256;
/// The longest advertisement or subscription.
inline constexpr std::size_t max_description_bytes = 4096;
/// The most text in all of one agent's advertisements, and in all of its subscriptions. Each message is tried on all.
inline constexpr std::size_t max_descriptions_bytes = std::size_t{64} << 10;

/// The part of the facilitator that brings agents together. It runs on the router's thread.
///
/// Facilitators of linked nodes send each other the advertisements and subscriptions of their exported agents whenever
/// those change, so every question is answered here, at once.
class Matchmaker {
 public:
  Matchmaker(const Dictionary& dictionary, Monitor& monitor) : dictionary_(dictionary), monitor_(monitor) {}

  /// The tables that it serves, and those that it issues to other facilitators.
  static std::span<const Protocol> protocols();
  static std::span<const Protocol> peer_protocols();

  /// Drops an agent's advertisements and subscriptions.
  void forget(std::string_view agent);

 private:
  struct Tables;

  /// What one agent, local or remote, takes.
  struct Profile {
    std::string address;
    std::vector<Expression> advertisements;
    std::vector<Expression> subscriptions;
    /// Each brokered dialog holds a copy, so its use count is the agent's load.
    std::shared_ptr<void> load = std::make_shared<int>();
    std::uint64_t last_chosen = 0;
  };
  using Descriptions = std::vector<Expression> Profile::*;

  /// A dialog in which the facilitator passes messages between an asker and the agents that it chose.
  struct Brokerage {
    std::vector<Child> children;
    std::vector<std::shared_ptr<void>> loads;
  };
  /// A dialog in which a peer's facilitator sends its agents' profiles.
  struct Following {
    std::string node;
  };

  static void acknowledge(Dialog& dialog, const Message& message);
  void withdraw_all(Dialog& dialog, const Message& message);
  void add_advertisement(Dialog& dialog, const Message& message);
  void remove_advertisement(Dialog& dialog, const Message& message);
  void add_subscription(Dialog& dialog, const Message& message);
  void tell_address(Dialog& dialog, const Message& message);
  void recommend_first(Dialog& dialog, const Message& message);
  void recommend_each(Dialog& dialog, const Message& message);
  void recruit_first(Dialog& dialog, const Message& message);
  void recruit_each(Dialog& dialog, const Message& message);
  void broker_first(Dialog& dialog, const Message& message, Brokerage& brokerage);
  void broker_each(Dialog& dialog, const Message& message, Brokerage& brokerage);
  void forward_to(Dialog& dialog, const Message& message, Brokerage& brokerage);
  void send_to_subscribers(Dialog& dialog, const Message& message, Brokerage& brokerage);
  void send_to_all(Dialog& dialog, const Message& message);
  static void pass_up(Dialog& dialog, const Message& message);
  static void pass_down(Dialog& dialog, const Message& message, Brokerage& brokerage);

  void watch_links(Dialog& dialog, const Message& message, Subscription& subscription);
  static void follow_peer(Dialog& dialog, const Message& message);
  static void ask_peer(Dialog& dialog, const Message& message, Following& following);
  void learn_profiles(Dialog& dialog, const Message& message, Following& following);
  void forget_peer(Dialog& dialog, const Message& message, Following& following);
  void lead_peer(Dialog& dialog, const Message& message, Subscription& subscription);
  void send_profiles(Dialog& dialog, const Message& message);

  void describe(Dialog& dialog, const Message& message, Descriptions kind);
  /// Tells the peers' facilitators, if they know the agent.
  void changed(std::string_view agent) const;
  Profile& profile(std::string_view address);
  bool reachable(const Dialog& dialog, std::string_view address) const;
  bool exported(std::string_view address) const;
  /// The agents that the initiator may reach and that take the message.
  std::vector<Profile*> candidates(const Dialog& dialog, const Message& message, Descriptions kind);
  /// The same for advertisements, but throws Failure if there is none.
  std::vector<Profile*> providers(const Dialog& dialog, const Message& question);
  Profile& choose(const Dialog& dialog, const Message& question);
  void hand_over(Dialog& dialog, const Message& message, const Message& question, const Profile& agent,
                 Brokerage& brokerage) const;

  const Dictionary& dictionary_;
  Monitor& monitor_;
  /// By address in lower case.
  std::map<std::string, Profile> profiles_;
  std::uint64_t choices_ = 0;
  Topic profile_changes_;
};

}  // namespace aques
