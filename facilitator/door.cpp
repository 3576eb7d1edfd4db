#include "facilitator/door.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cstring>
#include <format>

#include "router/log.hpp"

namespace aques {
namespace {

constexpr const char* socket_name = "node.socket";
constexpr timeval answer_limit{.tv_sec = 30};

/// All that is said at the door, in either direction.
struct Note {
  enum class Kind : std::uint8_t { welcome, enter, leave, done, refused };

  std::uint32_t version = segment_version;
  Kind kind = Kind::done;
  ProcessId process = ProcessId::none;
  AgentId agent = AgentId::none;
  AgentOptions options;
  /// An agent's name, or a failure.
  std::array<char, 1024> text{};

  Note& with(std::string_view value) {
    value.copy(text.data(), text.size() - 1);
    return *this;
  }
  std::string_view read() const { return {text.data(), strnlen(text.data(), text.size())}; }
};

/// Room for one descriptor beside a note.
struct Parcel {
  explicit Parcel(Note& note) : data{&note, sizeof note} {}

  iovec data;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

bool send_note(int socket, Note note, int descriptor = -1) {
  Parcel parcel(note);
  if (descriptor < 0) {
    parcel.header.msg_controllen = 0;
  } else {
    cmsghdr* rights = CMSG_FIRSTHDR(&parcel.header);
    *rights = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(rights), &descriptor, sizeof(int));
  }
  return sendmsg(socket, &parcel.header, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof note;
}

std::optional<Note> receive_note(int socket, Descriptor* descriptor = nullptr) {
  Note note;
  Parcel parcel(note);
  if (descriptor == nullptr) parcel.header.msg_controllen = 0;
  if (TEMP_FAILURE_RETRY(recvmsg(socket, &parcel.header, MSG_CMSG_CLOEXEC)) <= 0) return std::nullopt;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&parcel.header); rights != nullptr && descriptor != nullptr) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(rights), sizeof number);
    *descriptor = Descriptor(number, "cannot receive shared memory");
  }
  return note;
}

Descriptor make_socket(int flags = 0) {
  return {socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0), "cannot make a socket"};
}

// A socket's path may have only 107 bytes, and a folder's may have more.
sockaddr_un address_in(int folder) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::format("/proc/self/fd/{}/{}", folder, socket_name).copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

/// Returns no descriptor if no node is running.
Descriptor knock(const std::filesystem::path& path) {
  const std::string what = std::format("cannot reach the node in \"{}\"", path.string());
  const int opened = open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (opened < 0 && (errno == ENOENT || errno == ENOTDIR)) return {};
  const Descriptor folder(opened, what);
  Descriptor connection = make_socket();
  const sockaddr_un address = address_in(folder.get());
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return connection;
  if (errno != ENOENT && errno != ECONNREFUSED) throw_errno(what);
  return {};
}

ucred credentials_of(const Descriptor& socket) {
  ucred credentials{.uid = static_cast<uid_t>(-1)};
  socklen_t size = sizeof credentials;
  getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size);
  return credentials;
}

}  // namespace

/// A process's id is free again only when the router has taken back what the process held.
struct Door::FreeProcesses {
  std::mutex mutex;
  std::vector<ProcessId> ids;
};

Door::Door(Hub& hub, const std::filesystem::path& folder)
    : hub_(hub),
      folder_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC),
              std::format("cannot open the folder \"{}\"", folder.string())),
      listener_(make_socket(SOCK_NONBLOCK)),
      free_(std::make_shared<FreeProcesses>()) {
  // The lock ends with its process, so a socket that is found under it is stale.
  if (flock(folder_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw_errno(std::format("cannot lock the folder \"{}\"", folder.string()));
    throw Failure(std::format("a node is already running in \"{}\"", folder.string()));
  }
  unlinkat(folder_.get(), socket_name, 0);
  const sockaddr_un address = address_in(folder_.get());
  if (fchmod(listener_.get(), S_IRUSR | S_IWUSR) != 0 ||
      bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_.get(), SOMAXCONN) != 0) {
    throw_errno(std::format("cannot make a socket in \"{}\"", folder.string()));
  }
  for (std::size_t id = max_processes; ProcessId(id) != ProcessId::node; --id) free_->ids.push_back(ProcessId(id));
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Door::~Door() {
  thread_ = {};
  unlinkat(folder_.get(), socket_name, 0);
}

void Door::run(const std::stop_token& stop) {
  name_thread("door");
  const std::stop_callback wake(stop, [this] { stop_.signal(); });
  while (!stop.stop_requested()) {
    std::vector<pollfd> watched{{stop_.descriptor(), POLLIN}, {listener_.get(), POLLIN}};
    for (const Guest& guest : guests_) watched.push_back({guest.socket.get(), POLLIN});
    if (poll(watched.data(), watched.size(), -1) <= 0) continue;
    // Oldest first, so that a dead agent's name is free before its successor asks for it.
    for (std::size_t i = 0; i < guests_.size(); ++i) {
      if (watched[i + 2].revents == 0 || serve(guests_[i])) continue;
      see_off(guests_[i]);
      guests_[i].socket = {};
    }
    std::erase_if(guests_, [](const Guest& guest) { return !guest.socket; });
    if (watched[1].revents != 0) welcome();
  }
}

void Door::welcome() {
  const int accepted = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
  // With no descriptor to spare, the listener stays ready, and polling it again at once would spin.
  if (accepted < 0) return std::this_thread::sleep_for(std::chrono::milliseconds(10));
  Guest guest{.socket = {accepted, {}}};
  const ucred credentials = credentials_of(guest.socket);
  guest.process_id = credentials.pid;
  const auto refuse = [&](const std::string& reason) {
    send_note(accepted, Note{.kind = Note::Kind::refused}.with(Failure(reason).dump()));
  };
  if (credentials.uid != geteuid()) return refuse("the node belongs to another user");
  {
    const std::scoped_lock lock(free_->mutex);
    if (free_->ids.empty()) return refuse(std::format("the node has {} processes, which is its limit", max_processes));
    guest.process = free_->ids.back();
    free_->ids.pop_back();
  }
  send_note(accepted, {.kind = Note::Kind::welcome, .process = guest.process}, hub_.segment()->memory());
  guests_.push_back(std::move(guest));
}

bool Door::serve(Guest& guest) {
  const std::optional<Note> note = receive_note(guest.socket.get());
  if (!note) return false;
  Note answer;
  if (note->kind == Note::Kind::enter) {
    try {
      const Seat& seat = guest.seats.emplace_back(hub_.reserve(note->read(), note->options.numbered));
      hub_.attach(
          {.id = seat.id, .name = seat.name, .process = guest.process},
          {.status = {.placement = "process", .process_id = guest.process_id}, .exports = note->options.exports});
      answer.with(seat.name).agent = seat.id;
    } catch (const Failure& failure) {
      answer.with(failure.dump()).kind = Note::Kind::refused;
    }
  } else if (const auto seat = std::ranges::find(guest.seats, note->agent, &Seat::id); seat != guest.seats.end()) {
    hub_.detach(*seat, "has stopped");
    guest.seats.erase(seat);
  }
  // If this fails the guest has gone, which the next poll shows.
  send_note(guest.socket.get(), answer);
  return true;
}

void Door::see_off(const Guest& guest) {
  for (const Seat& seat : guest.seats) {
    log_debug(std::format("agent \"{}\" (process {}) has died", seat.name, guest.process_id));
    hub_.detach(seat, "has died");
  }
  hub_.reclaim(guest.process, [free = free_, process = guest.process] {
    const std::scoped_lock lock(free->mutex);
    free->ids.push_back(process);
  });
}

Visit::Visit(const std::filesystem::path& folder) {
  const std::string node = std::format("the node in \"{}\"", folder.string());
  Descriptor connection = knock(folder);
  if (!connection) {
    throw Failure(std::format("no node is running in \"{}\"", folder.string()),
                  std::format("start one with `aques serve {}`", folder.string()));
  }
  if (credentials_of(connection).uid != geteuid()) throw Failure(node + " belongs to another user");
  setsockopt(connection.get(), SOL_SOCKET, SO_RCVTIMEO, &answer_limit, sizeof answer_limit);
  Descriptor memory;
  const std::optional<Note> note = receive_note(connection.get(), &memory);
  if (!note) throw Failure(node + " does not answer");
  if (note->version != segment_version) throw Failure(node + " runs another version", "restart it");
  if (note->kind != Note::Kind::welcome) throw Failure::parse(note->read());
  segment_ = std::make_shared<Segment>(std::move(memory), note->process, std::move(connection));
}

bool Visit::possible(const std::filesystem::path& folder) { return static_cast<bool>(knock(folder)); }

void Visit::watch(std::function<void()> on_lost) {
  watcher_ = std::jthread([this, on_lost = std::move(on_lost)](const std::stop_token& stop) {
    name_thread("door");
    const std::stop_callback wake(stop, [this] { stop_.signal(); });
    std::array<pollfd, 2> watched{{{stop_.descriptor(), POLLIN}, {segment_->connection(), POLLRDHUP}}};
    TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), -1));
    if (!stop.stop_requested()) on_lost();
  });
}

Seat Visit::enter(std::string_view name, const AgentOptions& options) {
  check_name(name, "an agent");
  const std::scoped_lock lock(mutex_);
  send_note(segment_->connection(), Note{.kind = Note::Kind::enter, .options = options}.with(name));
  const std::optional<Note> answer = receive_note(segment_->connection());
  if (!answer) throw Failure("the node has stopped");
  if (answer->kind == Note::Kind::refused) throw Failure::parse(answer->read());
  return {answer->agent, std::string(answer->read())};
}

void Visit::leave(const Seat& seat) {
  const std::scoped_lock lock(mutex_);
  if (send_note(segment_->connection(), {.kind = Note::Kind::leave, .agent = seat.id})) {
    receive_note(segment_->connection());
  }
}

}  // namespace aques
