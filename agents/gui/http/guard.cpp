#include "agents/gui/http/guard.hpp"

#include <algorithm>

#include "agents/gui/http/exchange.hpp"
#include "kqml/performative.hpp"

namespace aques::http {
namespace {

/// The port is left out, since a tunnel or a proxy has its own.
std::string_view name_in(std::string_view host) {
  const size_t last = host.find_last_not_of("0123456789");
  if (last != std::string_view::npos && host[last] == ':') host = host.substr(0, last);
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

}  // namespace

void check_provenance(const Provenance& request, const std::vector<std::string>& names) {
  // Another site can point its own name at this machine, and its pages would then pass for ours.
  if (std::ranges::none_of(names, [&](const std::string& name) { return same_word(name, name_in(request.host)); })) {
    throw Refusal(Status::forbidden, "the console does not answer to the host \"" + request.host + "\"",
                  "if that is a name of this node, add it to \"host_names\" in aques.json");
  }
  const bool is_own_origin = request.origin.empty() || same_word(request.origin, "http://" + request.host) ||
                             same_word(request.origin, "https://" + request.host);
  const bool is_own_site = request.fetch_site != "cross-site" && request.fetch_site != "same-site";
  if (!is_own_origin || (!is_own_site && !request.opens_page)) {
    throw Refusal(Status::forbidden, "the console takes no requests from pages of other origins");
  }
}

}  // namespace aques::http
