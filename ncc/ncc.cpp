#include "ncc/ncc.hpp"

#include <format>
#include <map>
#include <set>

#include "facilitator/federation.hpp"
#include "ncc/limits.hpp"
#include "ncc/link.hpp"
#include "router/log.hpp"

namespace aques {

/// The NCC's thread: an agent's element on one side, and the links on the other.
class Ncc::Loop {
 public:
  /// By the peer's name, so that they outlast a change of its address or of a key.
  using Figures = std::map<std::string, std::shared_ptr<LinkFigures>>;

  Loop(Hub& hub, NccOptions options, Figures& figures)
      : hub_(hub),
        figures_(figures),
        options_(std::move(options)),
        sockets_(options_),
        seat_(hub.reserve(ncc_name, false)),
        endpoint_(hub.segment(), seat_.id),
        commands_([this] { event_->signal(); }) {
    hub_.name_node(options_.name);
    hub_.attach({.id = seat_.id, .name = seat_.name, .event = event_, .outside = true},
                {.status = {.placement = "thread", .process_id = getpid()}, .gateway = true});
    thread_ = std::jthread([this] { run(); });
  }

  ~Loop() {
    commands_.post([](Loop& loop) { loop.farewell_time_ = Clock::now() + link_farewell_limit; });
    thread_.join();
    hub_.detach(seat_, "has stopped");
  }

  void set_peers(std::vector<Peer> peers) {
    std::set<std::uint64_t> names{hash_word(options_.name)};
    std::set<std::string> keys{KeyPair::from_secret(options_.keys.secret_key).public_key};
    for (Peer& peer : peers) {
      check_name(peer.name, "a node");
      if (!peer.address.empty()) check_address(peer.address);
      if (!is_key(peer.public_key)) throw Failure(std::format("the key of peer \"{}\" is malformed", peer.name));
      peer.public_key = key_text(key_bytes(peer.public_key));
      if (!names.insert(hash_word(peer.name)).second || !keys.insert(peer.public_key).second) {
        throw Failure(std::format("peer \"{}\" has the name or the key of this node or another peer", peer.name));
      }
    }
    // Waiting means that a removed peer is shut out by the time that this returns.
    const auto done = std::make_shared<std::latch>(1);
    commands_.post([&peers, done](Loop& loop) {
      loop.relink(peers);
      done->count_down();
    });
    done->wait();
  }

  void set_compression(Compression compression) {
    commands_.post([compression](Loop& loop) { loop.options_.compression = compression; });
  }

  std::uint16_t port() const { return sockets_.port(); }

 private:
  static constexpr std::size_t min_burst = 32;
  static constexpr std::size_t max_burst = 128;
  static constexpr std::size_t max_logged_keys = 100;

  void run() {
    name_thread(ncc_name);
    while (!farewell_time_ || (Clock::now() < *farewell_time_ && std::ranges::any_of(links_, &Link::has_output))) {
      wait();
      commands_.run(*this);
      read_sockets();
      read_element();
      if (const Clock::time_point now = Clock::now(); now >= next_beat_) {
        for (const auto& link : links_) link->beat(now);
        next_beat_ = now + Session::beat_interval(options_.silence_limit);
      }
      if (endpoint_.has_output() && endpoint_.retry()) endpoint_.call_router();
    }
    for (const auto& link : links_) link->close("this node is stopping");
    for (endpoint_.bequeath(); endpoint_.lingers();
         std::this_thread::sleep_until(std::min(endpoint_.retry_time(), Clock::now() + std::chrono::milliseconds(1)))) {
      if (endpoint_.retry()) endpoint_.call_router();
    }
    give_up(endpoint_, ncc_name);
  }

  void wait() {
    watched_.assign({{nullptr, event_->descriptor(), ZMQ_POLLIN, 0},
                     {sockets_.vetting().handle(), 0, ZMQ_POLLIN, 0},
                     {sockets_.listener().handle(), 0, ZMQ_POLLIN, 0}});
    for (const auto& link : links_) {
      if (link->dialled()) watched_.push_back({link->dialled().handle(), 0, ZMQ_POLLIN, 0});
    }
    const Clock::time_point deadline = std::min(next_beat_, endpoint_.retry_time());
    const auto limit = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    const long limit_ms = links_.empty() && !endpoint_.has_output() ? -1 : std::max<long>(limit, 0);
    const auto poll = [&](long ms) { zmq_poll(watched_.data(), static_cast<int>(watched_.size()), ms); };
    bool polled = false;
    endpoint_.doorbell().sleep([this] { return endpoint_.has_input(); },
                               [&] {
                                 poll(limit_ms);
                                 polled = true;
                               });
    if (!polled) poll(0);
    if (watched_[0].revents != 0) event_->clear();
  }

  void read_sockets() {
    const auto with_key = [this](const std::string& key) {
      return std::ranges::find(links_, key, [](const auto& link) -> const auto& { return link->peer().public_key; });
    };
    if (watched_[1].revents != 0) {
      sockets_.vet_callers([&](const std::string& key) {
        if (with_key(key) != links_.end()) return true;
        // A caller tries again and again, and anyone can make up keys.
        if (refused_.size() < max_logged_keys && refused_.insert(key).second)
          log_info(std::format("a caller was refused: no peer has its key, {}", key));
        return false;
      });
    }
    zmq::message_t route;
    zmq::message_t frame;
    // The bound lets local messages and signs of life take their turn.
    for (std::size_t left = watched_[2].revents != 0 ? window_frames / 8 : 0;
         left > 0 && sockets_.receive(key_, route, frame); --left) {
      if (const auto link = with_key(key_); link != links_.end()) (*link)->read_accepted(route, frame);
    }
    for (const zmq_pollitem_t& item : std::span(watched_).subspan(3)) {
      if (item.revents == 0) continue;
      for (const auto& link : links_) {
        if (link->dialled().handle() == item.socket) link->read_dialled();
      }
    }
  }

  // A frame costs as much as a hundred messages, so in a burst it pays to let the senders finish first. But a long
  // burst goes in parts, so that the peer works on one while the next is encrypted.
  void read_element() {
    for (std::size_t total = 0; total < max_burst;) {
      const std::span<const BlockOffset> messages = endpoint_.take(max_burst);
      for (const BlockOffset offset : messages) {
        endpoint_.consume(offset, [this](const Message& message) { pass_on(message); });
      }
      total += messages.size();
      if (messages.size() < min_burst) break;
      if (total < max_burst) sched_yield();
    }
    for (const auto& link : links_) link->flush();
  }

  void pass_on(const Message& message) {
    const std::string_view address = message.receiver();
    const std::size_t at = std::min(address.find('@'), address.size());
    const std::string_view node = address.substr(std::min(at + 1, address.size()));
    for (const auto& link : links_) {
      if (same_word(link->peer().name, node)) return link->send(message, address.substr(0, at));
    }
    const Flags flags = message.envelope().flags;
    if (flags.notice && !flags.outside && message.performative() == gone_notice) {
      const Departure departure = Departure::parse(message.bytes());
      for (const auto& link : links_) link->announce(departure);
    } else if (awaits_answer(message)) {
      endpoint_.send(bounce_heading(message), Failure::gone(std::format("there is no peer \"{}\"", node)));
    }
  }

  void relink(const std::vector<Peer>& peers) {
    std::erase_if(links_, [&](const auto& link) {
      if (std::ranges::contains(peers, link->peer())) return false;
      link->close("it was removed or changed");
      return true;
    });
    for (const Peer& peer : peers) {
      if (std::ranges::contains(links_, peer, &Link::peer)) continue;
      const auto& figures = figures_.try_emplace(peer.name, std::make_shared<LinkFigures>()).first->second;
      links_.push_back(
          std::make_unique<Link>(peer, Link::Commons{options_, sockets_, endpoint_, hub_, packer_}, figures));
    }
  }

  Hub& hub_;
  Figures& figures_;
  NccOptions options_;
  Packer packer_;
  Sockets sockets_;
  Seat seat_;
  Endpoint endpoint_;
  std::shared_ptr<const WakeEvent> event_ = std::make_shared<WakeEvent>();
  TaskQueue<Loop> commands_;
  std::vector<std::unique_ptr<Link>> links_;
  std::vector<zmq_pollitem_t> watched_;
  std::string key_;
  std::set<std::string> refused_;
  Clock::time_point next_beat_;
  std::optional<Clock::time_point> farewell_time_;
  std::jthread thread_;
};

/// What outlasts a change of keys, which needs new sockets and so a new loop.
struct Ncc::Parts {
  Hub& hub;
  NccOptions options;
  std::vector<Peer> peers;
  Loop::Figures figures;
  std::optional<Loop> loop;
  std::mutex mutex;

  Loop& running() {
    if (!loop) {
      loop.emplace(hub, options, figures);
      if (!peers.empty()) loop->set_peers(peers);
    }
    return *loop;
  }
};

Ncc::Ncc(Federation& federation, NccOptions options)
    : parts_(std::make_unique<Parts>(federation.hub(), std::move(options))) {
  check_name(parts_->options.name, "a node");
  parts_->options.port = parts_->running().port();
}

Ncc::~Ncc() = default;

void Ncc::set_peers(std::vector<Peer> peers) {
  const std::scoped_lock lock(parts_->mutex);
  parts_->running().set_peers(peers);
  parts_->peers = std::move(peers);
}

void Ncc::set_keys(const KeyPair& keys) {
  const KeyPair checked = KeyPair::from_secret(keys.secret_key);
  const std::scoped_lock lock(parts_->mutex);
  if (same_word(checked.secret_key, parts_->options.keys.secret_key)) return;
  parts_->options.keys = checked;
  parts_->loop.reset();
  parts_->running();
}

void Ncc::set_compression(Compression compression) {
  const std::scoped_lock lock(parts_->mutex);
  parts_->options.compression = compression;
  parts_->running().set_compression(compression);
}

std::uint16_t Ncc::port() const { return parts_->options.port; }

}  // namespace aques
