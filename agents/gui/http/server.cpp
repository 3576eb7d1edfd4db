#include "agents/gui/http/server.hpp"

#define CPPHTTPLIB_OPENSSL_SUPPORT
#define CPPHTTPLIB_LISTEN_BACKLOG 1024
#include <httplib.h>

#include <algorithm>
#include <format>
#include <future>
#include <list>
#include <ranges>

#include "agents/gui/http/connections.hpp"
#include "agents/gui/http/guard.hpp"
#include "agents/gui/http/limits.hpp"

namespace aques::http {
namespace {

constexpr size_t max_requests_of_connection = 1000;

httplib::Headers standing_headers() {
  return {{"Content-Security-Policy",
           "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
           "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
           "require-trusted-types-for 'script'"},
          {"Cache-Control", "no-store"},
          {"Cross-Origin-Resource-Policy", "same-origin"},
          {"Referrer-Policy", "same-origin"},
          {"X-Content-Type-Options", "nosniff"}};
}

/// What `answer` returns, or else the error that it throws.
Response attempt(const std::function<Response()>& answer) {
  try {
    return answer();
  } catch (const Refusal& refusal) {
    return error_response(refusal, refusal.status);
  } catch (const std::exception&) {
    return error_response(Failure::current(), Status::bad_request);
  }
}

std::string read_body(const httplib::Request& request, const httplib::ContentReader& reader, size_t max_bytes) {
  if (request.is_multipart_form_data()) throw Failure("the body must be JSON, and not a form");
  std::string body;
  bool fits = request.get_header_value_u64("Content-Length") <= max_bytes;
  const auto receive = [&](const char* bytes, size_t size) {
    return fits = body.append(bytes, size).size() <= max_bytes;
  };
  if (fits && reader(receive)) return body;
  if (fits) throw Failure("the body did not arrive whole");
  throw Refusal(Status::too_large, std::format("the body is larger than the limit of {} bytes", max_bytes));
}

bool leads_to(const httplib::Request& request, const Route& route) {
  const auto fits = [](const auto& part, const auto& wanted) {
    return std::string_view(wanted) == ":id" ? !part.empty() : std::ranges::equal(part, wanted);
  };
  return (request.method == "HEAD" ? "GET" : request.method) == route.method &&
         std::ranges::equal(std::views::split(request.path, '/'), std::views::split(route.path, '/'), fits);
}

/// A thread for each connection. A pool would make new clients wait behind idle ones.
class Threads : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> task) override {
    std::erase_if(running_,
                  [](const auto& each) { return each.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    try {
      running_.push_back(std::async(std::launch::async, std::move(task)));
      return true;
    } catch (const std::system_error&) {
      return false;
    }
  }
  void shutdown() override { running_.clear(); }

 private:
  std::list<std::future<void>> running_;
};

}  // namespace

class Server::Listener : httplib::Server {
 public:
  Listener(const access::Listening& place, const std::vector<Route>& routes) {
    if (place.certificate) load(*place.certificate);
    new_task_queue = [] { return new Threads; };
    set_default_headers(standing_headers());
    set_payload_max_length(max_body_bytes);
    set_tcp_nodelay(true);
    set_write_timeout(stall_time);
    // The library's default would let another program share the port.
    set_socket_options([](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
    guard(place.names, routes);
    for (const Route& route : routes) add(route);
    explain_errors();

    if (!bind_to_port(place.host, place.port)) {
      throw Failure(std::format("the console cannot listen on port {} of {}: {}", place.port, place.host,
                                std::generic_category().message(errno)),
                    R"(change "port" or "console_listen" in aques.json)");
    }
    thread_ = std::jthread([this] { listen_after_bind(); });
    wait_until_ready();
  }

  ~Listener() override {
    stopping_.request_stop();
    connections_.close();
    stop();
  }

 private:
  void load(const access::Certificate& certificate) {
    tls_.emplace(certificate.chain.c_str(), certificate.key.c_str());
    if (tls_->is_valid()) return;
    throw Failure(std::format("the console cannot use the certificate {} with the key {}", certificate.chain.string(),
                              certificate.key.string()),
                  "both must be PEM files that belong together");
  }

  void guard(const std::vector<std::string>& names, const std::vector<Route>& routes) {
    set_pre_routing_handler([this, names, routes](const httplib::Request& request, httplib::Response& out) {
      const Response verdict = attempt([&] {
        check_provenance({.host = request.get_header_value("Host"),
                          .origin = request.get_header_value("Origin"),
                          .fetch_site = request.get_header_value("Sec-Fetch-Site"),
                          .opens_page = request.method == "GET" && request.path == "/"},
                         names);
        // The library would first read the whole body, even a stranger's.
        if (std::ranges::none_of(routes, [&](const Route& route) { return leads_to(request, route); })) {
          throw Refusal(Status::not_found, "the console has no such path and method");
        }
        const bool is_read = request.method == "GET" || request.method == "HEAD";
        if (is_read && httplib::detail::expect_content(request)) throw Failure("a GET request has no body");
        if (request.has_header("Range")) throw Failure("the console sends only whole answers, and no ranges");
        return Response();
      });
      if (verdict.status == Status::ok) return HandlerResponse::Unhandled;
      send(verdict, out);
      return HandlerResponse::Handled;
    });
  }

  void add(const Route& route) {
    const auto with_body = [this, route](const httplib::Request& in, httplib::Response& out,
                                         const httplib::ContentReader& reader) { answer(route, in, out, &reader); };
    const auto plain = [this, route](const httplib::Request& in, httplib::Response& out) { answer(route, in, out); };
    if (route.method == "GET") Get(route.path, plain);
    if (route.method == "POST") Post(route.path, with_body);
    if (route.method == "DELETE") Delete(route.path, with_body);
  }

  /// The library's own refusals get a body like ours.
  void explain_errors() {
    set_error_handler([this](const httplib::Request& /*request*/, httplib::Response& out) {
      if (!out.body.empty()) return;
      send(error_response(Failure(httplib::status_message(out.status)), static_cast<Status>(out.status)), out);
    });
  }

  void answer(const Route& route, const httplib::Request& in, httplib::Response& out,
              const httplib::ContentReader* reader = nullptr) {
    const auto read = [&](size_t max_bytes) {
      connections_.set_waiting(true);
      std::string body = reader != nullptr ? read_body(in, *reader, max_bytes) : "";
      connections_.set_waiting(false);
      return body;
    };
    const Request request{.id = in.path_params.contains("id") ? in.path_params.at("id") : "",
                          .parameters = {in.params.begin(), in.params.end()},
                          .authorization = in.get_header_value("Authorization"),
                          .address = in.remote_addr,
                          .read_body = read};
    const std::stop_callback with_server(stopping_.get_token(), [&] { request.stop.request_stop(); });
    connections_.set_waiting(false);
    send(attempt([&] { return check_encoding(request), route.answer(request); }), out);
    // The library goes on to read a body that was not wanted, which must not take for ever.
    connections_.set_waiting(true);
  }

  void send(const Response& response, httplib::Response& out) {
    out.status = std::to_underlying(response.status);
    if (response.status == Status::unauthorized) out.set_header("WWW-Authenticate", "Bearer");
    if (!response.write) return out.set_content(response.body, response.media_type);
    out.set_header("Content-Disposition", "attachment; filename=\"" + response.file_name + "\"");
    out.set_chunked_content_provider(
        response.media_type, [this, write = response.write](size_t, httplib::DataSink& to) {
          const std::stop_source stop;
          const std::stop_callback with_server(stopping_.get_token(), [&] { stop.request_stop(); });
          connections_.set_waiting(false);
          const Response outcome = attempt([&] {
            write(
                [&](std::string_view bytes) {
                  if (!bytes.empty() && !to.write(bytes.data(), bytes.size())) throw Failure("the client has gone");
                },
                stop);
            to.done();
            return Response();
          });
          connections_.set_waiting(true);
          return outcome.status == Status::ok;
        });
  }

  // The library's own version hides the socket, and so lets a request trickle in for ever.
  bool process_and_close_socket(socket_t socket) override {
    if (connections_.enter(socket)) converse(socket);
    connections_.leave();
    httplib::detail::close_socket(socket);
    return true;
  }

  void converse(socket_t socket) {
    std::string address;
    int port = 0;
    httplib::detail::get_remote_ip_and_port(socket, address, port);
    const auto exchange = [&](httplib::Stream& stream, bool is_last, bool& is_closed) {
      return process_request(stream, address, port, "", 0, is_last, is_closed, nullptr);
    };
    const time_t idle = idle_time.count();
    const time_t stall = stall_time.count();
    if (!tls_) {
      httplib::detail::process_server_socket(svr_sock_, socket, max_requests_of_connection, idle, idle, 0, stall, 0,
                                             exchange);
      return;
    }
    const std::unique_ptr<void, void (*)(void*)> session(httplib::tls::create_session(tls_->tls_context(), socket),
                                                         httplib::tls::free_session);
    if (!session || !httplib::tls::accept_nonblocking(session.get(), socket, idle, 0, nullptr)) return;
    httplib::detail::process_server_socket_ssl(svr_sock_, session.get(), socket, max_requests_of_connection, idle, idle,
                                               0, stall, 0, exchange);
    httplib::tls::shutdown(session.get(), false);
  }

  std::optional<httplib::SSLServer> tls_;  // Only for its certificate.
  Connections connections_;
  std::stop_source stopping_;
  std::jthread thread_;
};

Server::Server(const access::Listening& place, const std::vector<Route>& routes)
    : listener_(std::make_unique<Listener>(place, routes)) {}

Server::~Server() = default;

}  // namespace aques::http
