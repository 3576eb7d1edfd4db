#include "agents/gui/wire/login.hpp"

#include <format>
#include <sstream>

#include "agents/gui/wire/limits.hpp"

namespace aques::wire {
namespace {

using sql::pg::Fields;

// A first message begins with the protocol's version, or with one of these.
constexpr uint32_t cancel_request = 80877102;
constexpr uint32_t tls_request = 80877103;
constexpr uint32_t gss_request = 80877104;
constexpr uint32_t major_version = 3;

// The steps of the `R` message.
constexpr int32_t sasl_offer = 10;
constexpr int32_t sasl_challenge = 11;
constexpr int32_t sasl_outcome = 12;
constexpr std::string_view plain_mechanism = "SCRAM-SHA-256";
constexpr std::string_view bound_mechanism = "SCRAM-SHA-256-PLUS";

Fields next_message(Channel& channel, Deadline deadline, char type) {
  channel.flush();
  const auto request = channel.receive(deadline, max_login_message_bytes, type != '\0');
  if (!request) throw Fatal(code::cancelled, "the login took too long");
  if (request->type != type) throw Fatal(code::protocol_violation, "expected a SASL response");
  return Fields(request->body);
}

/// `options` holds words such as `-c name=value` and `--name=value`.
void read_options(const std::string& options, std::map<std::string, std::string>& variables) {
  std::istringstream words(options);
  for (std::string word, more; words >> word;) {
    while (word.ends_with('\\') && words >> more) word.replace(word.size() - 1, 1, " " + more);
    if (word.starts_with("-c") || word.starts_with("--")) word.erase(0, 2);
    if (const size_t sign = word.find('='); sign != std::string::npos)
      variables[word.substr(0, sign)] = word.substr(sign + 1);
  }
}

/// The parameters of a startup message. Tells the client what we lack of the protocol that it asks for.
std::map<std::string, std::string> read_startup(Channel& channel, Fields& fields, uint32_t minor_version) {
  std::map<std::string, std::string> variables;
  std::string extensions;
  int32_t extension_count = 0;
  for (std::string name; !(name = checked_text(fields.text())).empty();) {
    const std::string value(checked_text(fields.text()));
    if (name.starts_with("_pq_.")) {
      extensions += name + '\0';
      ++extension_count;
    } else if (name == "options") {
      read_options(value, variables);
    } else {
      variables[name] = value;
    }
  }
  fields.finish();
  if (minor_version > 0 || extension_count > 0)
    channel.send('v', major_version << 16, extension_count, Raw{extensions});
  return variables;
}

access::Login authenticate(Channel& channel, const Entrance& entrance, const std::string& user, Deadline deadline) {
  const std::string end_point = channel.socket().is_encrypted() ? entrance.tls->end_point() : "";
  if (end_point.empty()) {
    channel.send('R', sasl_offer, plain_mechanism, '\0');
  } else {
    channel.send('R', sasl_offer, bound_mechanism, plain_mechanism, '\0');
  }
  const auto [verifier, login] = entrance.accounts.claim(user);
  access::ScramExchange exchange(verifier, end_point);

  Fields first = next_message(channel, deadline, 'p');
  const std::string_view mechanism = first.text();
  const auto challenge = exchange.challenge(first.value().value_or(""), mechanism == bound_mechanism);
  if (!challenge || (mechanism != plain_mechanism && mechanism != bound_mechanism)) {
    throw Fatal(code::protocol_violation, "the SCRAM message is malformed, or its channel binding is not as offered");
  }
  channel.send('R', sasl_challenge, Raw{*challenge});

  const std::string_view proof = next_message(channel, deadline, 'p').rest();
  std::optional<std::string> outcome;
  const auto watch = [&] {
    if (channel.socket().has_hung_up()) throw Gone();
  };
  entrance.accounts.guesses().check(
      channel.socket().address(), [&] { return (outcome = exchange.conclude(proof)).has_value(); }, watch);
  if (!outcome || !login) {
    throw Fatal(code::wrong_password, std::format("password authentication failed for user \"{}\"", user),
                "the node's administrator adds users with `aques user add`");
  }
  channel.send('R', sasl_outcome, Raw{*outcome});
  return *login;
}

std::string take(std::map<std::string, std::string>& variables, const std::string& name) {
  auto entry = variables.extract(name);
  return entry ? std::move(entry.mapped()) : "";
}

}  // namespace

std::variant<Visitor, CancelKey> greet(Channel& channel, const Entrance& entrance, Deadline deadline) {
  Fields fields = next_message(channel, deadline, '\0');
  auto version = fields.next<uint32_t>();
  for (const uint32_t request : {gss_request, tls_request, gss_request}) {
    if (version != request) continue;
    // Bytes that came before the handshake would pass for encrypted ones.
    if (channel.has_unread())
      throw Fatal(code::protocol_violation, "received unencrypted data after a request for TLS");
    const bool encrypts = request == tls_request && entrance.tls;
    channel.output() += encrypts ? 'S' : 'N';
    channel.flush();
    if (encrypts) channel.socket().start_tls(*entrance.tls, deadline);
    fields = next_message(channel, deadline, '\0');
    version = fields.next<uint32_t>();
  }
  // Most clients cancel without TLS. The key is all that such a request holds.
  if (version == cancel_request) return CancelKey{fields.next<int32_t>(), std::string(fields.rest())};
  if (version >> 16 != major_version) throw Fatal(code::not_supported, "only version 3 of the protocol is supported");
  if (entrance.requires_tls && !channel.socket().is_encrypted()) {
    throw Fatal(code::not_authorized, "this node takes only connections with TLS", "connect with sslmode=require");
  }

  auto variables = read_startup(channel, fields, version & 0xffff);
  const std::string user = take(variables, "user");
  const std::string database = take(variables, "database");
  if (user.empty()) throw Fatal(code::not_authorized, "the startup message names no user");
  if (!take(variables, "replication").empty()) throw Fatal(code::not_supported, "replication is not supported");
  return Visitor{authenticate(channel, entrance, user, deadline), database.empty() ? user : database,
                 std::move(variables)};
}

}  // namespace aques::wire
