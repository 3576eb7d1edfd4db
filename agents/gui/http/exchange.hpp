#pragma once
// A request and its answer, apart from the library that carries them.

#include <cstdint>
#include <functional>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <stop_token>
#include <string>

#include "kqml/failure.hpp"

namespace aques::http {

enum class Status : uint16_t {
  ok = 200,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  too_large = 413,
};

/// A Failure with a status of its own. Any other is a `bad_request`.
struct Refusal : Failure {
  Refusal(Status status, const std::string& message, std::string hint = {})
      : Failure(message, std::move(hint)), status(status) {}
  Status status;
};

struct Request {
  std::string id;  ///< What stands for `:id` in the route's path.
  std::map<std::string, std::string> parameters;
  std::string authorization;
  std::string address;  ///< The client's.
  /// Nothing is read until this is called, so a stranger cannot make the node hold a large body.
  std::function<std::string(size_t max_bytes)> read_body;
  /// Fires when the server stops, or when a handler gives up on the request.
  std::stop_source stop;

  /// Empty if it is missing.
  std::string text(const std::string& parameter) const;
  uint64_t number(const std::string& parameter, uint64_t usual, uint64_t most = UINT64_MAX) const;
  /// The body, which must be a JSON object with no nested value.
  nlohmann::json json(size_t max_bytes) const;
};

/// Throws unless the id and the parameters of `request` are UTF-8.
void check_encoding(const Request& request);

/// The string that a body has under `name`. Throws if it has none.
std::string text_field(const nlohmann::json& body, const std::string& name);

/// Takes an answer's next bytes, and throws once the client has gone.
using Sink = std::function<void(std::string_view bytes)>;

struct Response {
  Status status = Status::ok;
  std::string media_type = "application/json";
  std::string body;
  /// A file to save is written by `write` instead. If that throws, the client sees the transfer break off.
  std::string file_name;
  std::function<void(const Sink& sink, const std::stop_source& stop)> write;
};

Response json_response(const nlohmann::json& content, Status status = Status::ok);
Response error_response(const Failure& failure, Status status);

struct Route {
  std::string method;
  std::string path;
  std::function<Response(const Request&)> answer;
};

}  // namespace aques::http
