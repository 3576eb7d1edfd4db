#pragma once

#include "facilitator/hub.hpp"
#include "ncc/outbox.hpp"
#include "ncc/packer.hpp"
#include "ncc/session.hpp"
#include "ncc/sockets.hpp"

namespace aques {

/// The link to one peer: it turns local messages into the session's frames and back, and tells local agents when
/// their partners there are gone. The NCC's thread uses it.
class Link final : private Session::Owner {
 public:
  /// What the links of one NCC share.
  struct Commons {
    const NccOptions& options;
    Sockets& sockets;
    Endpoint& endpoint;
    Hub& hub;
    Packer& packer;
  };

  Link(Peer peer, const Commons& commons, std::shared_ptr<LinkFigures> figures);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() = default;

  /// Sends a local agent's message to the peer's agent `receiver`. If the link is down, an opening gets `sorry`.
  void send(const Message& message, std::string_view receiver);
  /// Tells the peer that a local agent has gone, if they have talked.
  void announce(const Departure& departure);
  /// Sends as much as the window allows.
  void flush();
  bool has_output() const { return outbox_.bytes() > 0; }

  /// Reads what the dialled connection has brought.
  void read_dialled();
  /// Takes a frame that came by the peer's own connection.
  void read_accepted(const zmq::message_t& route, const zmq::message_t& frame);
  void beat(Clock::time_point now);
  /// Ends the session, and takes the link off the facilitator's list.
  void close(const std::string& reason);

  const Peer& peer() const { return peer_; }
  zmq::socket_t& dialled() { return dialled_; }

 private:
  /// A local agent that has talked over this session.
  struct Talker {
    std::string name;
    ConversationId latest_opened = ConversationId::none;
    bool spoke = false;
  };

  void transmit(Session::Path path, std::string_view frame) override;
  void arrived(std::uint8_t tag, std::string_view payload) override;
  void came_up() override;
  void went_down(const std::string& reason) override;
  void send_piece(const Outbox::Piece& piece);
  void receive(Session::Path path, std::string_view frame);
  void deliver(std::string_view& input);
  Talker& talker(std::string_view name);
  void tell_talkers(const std::string& address, const std::string& reason);
  void report(bool up, const std::string& reason);
  std::string down_text() const;

  Peer peer_;
  const NccOptions& options_;
  Sockets& sockets_;
  Endpoint& endpoint_;
  Hub& hub_;
  Packer& packer_;
  std::shared_ptr<LinkFigures> figures_;
  Outbox outbox_;
  Session session_;
  zmq::socket_t dialled_;
  Clock::time_point dialled_at_;
  std::string route_;
  LinkStatus status_;
  /// For each of the peer's lanes, the start of a message whose rest has yet to come.
  std::array<std::string, Outbox::lane_count> partials_;
  std::string sender_;
  /// Messages come in runs from one agent.
  std::string latest_talker_;
  std::uint64_t latest_key_ = 0;
  boost::unordered_flat_map<std::uint64_t, Talker> talkers_;
};

/// The NCC's name in the agent dictionary.
inline constexpr std::string_view ncc_name = "ncc";

}  // namespace aques
