#include "agents/gui/http/console.hpp"

#include <nlohmann/json.hpp>

#include "agents/gui/http/assets.hpp"
#include "agents/gui/http/logins.hpp"
#include "agents/gui/http/metrics.hpp"
#include "agents/gui/http/queries.hpp"
#include "agents/gui/http/results.hpp"
#include "agents/gui/http/server.hpp"
#include "agents/gui/http/sites.hpp"
#include "protocols/catalog.hpp"

namespace aques::http {
namespace {

Response describe_session(const Caller& caller) {
  const auto atlas =
      caller.ask(protocols::registry_agent, protocols::atlas_protocol, ask_one).content<protocols::Atlas>();
  return json_response(
      {{"user", caller.login.user}, {"administrator", caller.is_administrator()}, {"node", atlas.node}});
}

Response send_file(const Caller& caller) { return result_file(caller, caller.request.text("format")); }

}  // namespace

class Console::Parts {
 public:
  Parts(Federation& federation, AgentHandle gui, const access::Accounts& accounts, const access::Listening& place)
      : url((place.certificate ? "https://" : "http://") + place.address()),
        logins(accounts),
        gui_(std::move(gui)),
        queries_(federation),
        server_(place, routes()) {}

  std::string url;
  Logins logins;

 private:
  std::vector<Route> routes() {
    // clang-format off
    std::vector<Route> all{
        {"GET",    "/health",                       std::bind_front(&Parts::check_health, this)},
        {"POST",   "/api/login",                    std::bind_front(&Logins::log_in, &logins)},
        {"POST",   "/api/logout",                   std::bind_front(&Logins::log_out, &logins)},
        {"GET",    "/download/:id",                 std::bind_front(&Parts::download, this)},
        {"GET",    "/metrics",                      logged_in(report_metrics)},
        {"GET",    "/api/session",                  logged_in(describe_session)},
        {"GET",    "/api/sites",                    logged_in(list_sites)},
        {"GET",    "/api/table",                    logged_in(describe_table)},
        {"POST",   "/api/explain",                  logged_in(explain_query)},
        {"POST",   "/api/results",                  logged_in(std::bind_front(&Queries::start, &queries_))},
        {"GET",    "/api/results",                  logged_in(list_results)},
        {"GET",    "/api/results/:id",              logged_in(show_result)},
        {"DELETE", "/api/results/:id",              logged_in(delete_result)},
        {"POST",   "/api/results/:id/cancel",       logged_in(cancel_result)},
        {"GET",    "/api/results/:id/rows",         logged_in(send_rows)},
        {"GET",    "/api/results/:id/file",         logged_in(send_file)},
        {"POST",   "/api/results/:id/download",     logged_in(std::bind_front(&Parts::offer_download, this))},
        {"GET",    "/api/results/:id/conversation", logged_in(std::bind_front(&Queries::conversation, &queries_))},
    };
    // clang-format on
    for (const Asset& asset : assets()) {
      all.push_back({"GET", std::string(asset.path == "/index.html" ? "/" : asset.path), [asset](const Request&) {
                       return Response{.media_type = std::string(asset.media_type), .body = std::string(asset.bytes)};
                     }});
    }
    return all;
  }

  std::function<Response(const Request&)> logged_in(std::function<Response(const Caller&)> answer) {
    return [this, answer = std::move(answer)](const Request& request) {
      const access::Login login = logins.identify(request);
      const std::stop_callback on_revoked(login.revoked, [&] { request.stop.request_stop(); });
      return answer({request, login, gui_});
    };
  }

  /// A message goes through the router and back.
  Response check_health(const Request& request) const {
    Caller{request, {}, gui_}.ask(facilitator_name, links_protocol, ask_all);
    return json_response({{"status", "ok"}});
  }

  /// A browser saves a file only from a plain link, which cannot carry the session's header.
  Response offer_download(const Caller& caller) {
    const Response file = result_file(caller, text_field(caller.request.json(max_login_bytes), "format"));
    return json_response({{"url", "/download/" + downloads_.issue(caller.login.user, file)}});
  }

  Response download(const Request& request) {
    if (auto file = downloads_.spend(request.id)) return *file;
    throw Refusal(Status::not_found, "that link has been used, or has expired");
  }

  AgentHandle gui_;
  Queries queries_;
  Tokens<Response> downloads_{download_link_time, max_sessions_of_user};
  Server server_;
};

Console::Console(Federation& federation, const AgentHandle& gui, const access::Accounts& accounts,
                 const access::Listening& place)
    : parts_(std::make_unique<Parts>(federation, gui, accounts, place)) {}

Console::~Console() = default;

std::string Console::administrator_link() { return parts_->url + "/#login=" + parts_->logins.issue_link(); }

}  // namespace aques::http
