#pragma once
// The caller's kept results. All but the list take the result's id from the path.

#include "agents/gui/http/caller.hpp"
#include "protocols/keep_contents.hpp"

namespace aques::http {

/// Throws a Refusal if the caller has no such result.
protocols::KeptResult find_result(const Caller& caller, const std::string& id);
/// A result as the API tells of it.
nlohmann::json describe(const protocols::KeptResult& result);

Response list_results(const Caller& caller);
Response show_result(const Caller& caller);
Response send_rows(const Caller& caller);
Response cancel_result(const Caller& caller);
Response delete_result(const Caller& caller);
/// The whole result in a format, once its query has ended.
Response result_file(const Caller& caller, const std::string& format);

}  // namespace aques::http
