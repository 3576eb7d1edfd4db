#include "agents/gui/http/queries.hpp"

#include <algorithm>

#include "agents/gui/http/limits.hpp"
#include "agents/gui/http/results.hpp"
#include "agents/gui/http/views.hpp"

namespace aques::http {

Response explain_query(const Caller& caller) {
  const std::string opening = "EXPLAIN (FORMAT json) ";
  const std::string sql = text_field(caller.request.json(max_body_bytes), "sql");
  RowsView view;
  try {
    agents::run_query(caller.gui, {.sql = opening + sql}, view, caller.stop(), caller.login.principal);
  } catch (const Failure& failure) {
    auto details = failure.details();
    if (details.contains("position"))
      details["position"] = std::max(details["position"].get<size_t>(), opening.size()) - opening.size();
    throw Failure(failure.what(), failure.hint(), details);
  }
  return {.body = view.rows.at(0).at(0)};
}

Response Queries::start(const Caller& caller) {
  const auto body = caller.request.json(max_body_bytes);
  const protocols::Keep order{.query = {.sql = text_field(body, "sql"), .with_plan = true}};
  const auto record = body.value("record", nlohmann::json(false));
  if (!record.is_boolean()) throw Failure(R"("record" must be true or false)");

  Principal principal = caller.login.principal;
  std::unique_ptr<Recording> recording;
  if (record == true) {
    principal.mark = static_cast<uint16_t>(1 + recordings_made_++ % UINT16_MAX);
    recording = std::make_unique<Recording>(federation_, principal.mark);
  }
  const std::string id = agents::keep_query(caller.gui, order, caller.stop(), principal);
  if (recording) {
    const std::scoped_lock lock(mutex_);
    auto& own = recorded_[to_string(principal)];
    own.push_back({id, std::move(recording)});
    if (own.size() > max_recordings_of_user) own.pop_front();
  }
  return json_response(describe(find_result(caller, id)));
}

Response Queries::conversation(const Caller& caller) {
  const auto result = find_result(caller, caller.request.id);
  const std::scoped_lock lock(mutex_);
  const auto& own = recorded_[to_string(caller.login.principal)];
  const auto found = std::ranges::find(own, result.id, &Recorded::result);
  if (found == own.end())
    throw Refusal(Status::not_found, "that query was not recorded", R"(start it with "record": true)");
  // The agents' names tell which sources were read, as the plan does. A view may hide those from its reader.
  if (!caller.is_administrator() && result.totals.plan.empty()) {
    throw Refusal(Status::forbidden, "a conversation is shown only for a finished query whose plan you may see");
  }
  return json_response(found->recording->describe(caller.is_administrator()));
}

}  // namespace aques::http
