#include "cli/listeners.hpp"

#include <algorithm>

namespace aques::cli {
namespace {

std::string without_brackets(const std::string& host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

/// The hosts by which clients may call listeners on `hosts`, the best first.
std::vector<std::string> names_of(const Settings& settings, const std::vector<std::string>& hosts) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (!std::ranges::contains(names, without_brackets(name))) names.push_back(without_brackets(name));
  };
  if (!access::is_loopback(without_brackets(hosts.front()))) std::ranges::for_each(settings.host_names, add);
  for (const auto& host : hosts) add(reachable_host(host));
  std::ranges::for_each(settings.host_names, add);
  for (const char* loopback : {"localhost", "127.0.0.1", "::1"}) add(loopback);
  return names;
}

access::Listening listening(const Settings& settings, const std::string& host, uint16_t port) {
  access::Listening place{
      .host = host == "*" ? "0.0.0.0" : without_brackets(host), .port = port, .names = names_of(settings, {host})};
  if (!settings.tls_certificate.empty()) {
    place.certificate = {settings.folder / settings.tls_certificate, settings.folder / settings.tls_key};
  } else if (!access::is_loopback(place.host)) {
    place.certificate =
        access::own_certificate(settings.folder, names_of(settings, {settings.console_listen, settings.wire_listen}));
  }
  return place;
}

}  // namespace

access::Listening console_listening(const Settings& settings) {
  return listening(settings, settings.console_listen, settings.port);
}

access::Listening wire_listening(const Settings& settings) {
  return listening(settings, settings.wire_listen, settings.port + wire_port_offset);
}

}  // namespace aques::cli
