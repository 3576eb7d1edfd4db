#pragma once

#include <exception>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <stdexcept>
#include <string>

namespace aques {

/// The content of a `sorry` or an `error`: `{"message": …, "hint": …, …}`. Throw it from an action or a worker, and
/// it is sent as a `sorry`. Any other exception is sent with its `what()` as the message.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const std::string& message, std::string hint = {});
  /// `details` is a JSON object whose fields travel beside the message, such as `{"position": 14}`.
  Failure(const std::string& message, std::string hint, const nlohmann::json& details);

  /// The runtime's word that an agent, or the link to it, is not there. Its details have `"gone": true`.
  static Failure gone(const std::string& message, std::string hint = {});
  /// The failure that stands for the exception now being handled.
  static Failure current();
  /// Reads a content. One that is not in the standard form becomes the message.
  static Failure parse(std::string_view content);

  /// The next step for the user, or empty.
  const std::string& hint() const;
  /// The further fields, as an object.
  const nlohmann::json& details() const;
  /// The content, as JSON text.
  std::string dump() const;

 private:
  struct Extras;
  std::shared_ptr<const Extras> extras_;
};

}  // namespace aques
