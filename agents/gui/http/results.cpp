#include "agents/gui/http/results.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "agents/gui/http/limits.hpp"
#include "agents/gui/http/views.hpp"

namespace aques::http {
namespace {

using nlohmann::json;
using protocols::KeptResult;

struct FileKind {
  std::string_view name;
  sql::Format format;
  const char* extension;
  const char* media_type;
};
constexpr std::array<FileKind, 4> file_kinds{{
    {"csv", sql::Format::spreadsheet, "csv", "text/csv; charset=utf-8"},
    {"raw-csv", sql::Format::csv, "txt", "text/plain; charset=utf-8"},
    {"json", sql::Format::json, "json", "application/json"},
    {"parquet", sql::Format::parquet, "parquet", "application/vnd.apache.parquet"},
}};

json summarize(const KeptResult& result) {
  using Time = std::chrono::sys_time<std::chrono::milliseconds>;
  const Time started(std::chrono::milliseconds(result.started_ms));
  const Time ended = result.ended_ms != 0
                         ? Time(std::chrono::milliseconds(result.ended_ms))
                         : std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  return {{"id", result.id},
          {"sql", result.sql},
          {"state", result.state},
          {"started", std::format("{:%FT%TZ}", started)},
          {"milliseconds", (ended - started).count()},
          {"rows", result.header.command.empty() ? result.rows : result.totals.rows}};
}

/// Waits for the result to be whole, and throws its failure if it never will be.
struct Waiting : agents::ResultView {
  void begin(const protocols::Header& header) override {
    if (header.columns.empty()) throw Failure("that statement has no rows");
  }
  void add(std::string_view /*page*/) override {}
  void end(const protocols::Totals& /*totals*/) override {}
  void tick(const protocols::Progress& /*latest*/) override {}
};

}  // namespace

KeptResult find_result(const Caller& caller, const std::string& id) {
  try {
    return agents::describe_result(caller.gui, id, caller.login.principal);
  } catch (const Failure&) {
    throw Refusal(Status::not_found, "there is no such result", "it may have expired, or been deleted");
  }
}

json describe(const KeptResult& result) {
  json all = summarize(result);
  for (const auto& column : result.header.columns)
    all["columns"].push_back({{"name", column.name}, {"type", column.type}});
  if (result.header.is_text) all["is_text"] = true;
  if (!result.header.command.empty()) all["command"] = result.header.command;
  if (result.state == KeptResult::State::running) all["progress"] = result.progress;
  if (result.state == KeptResult::State::finished) all["source_bytes"] = result.totals.source_bytes;
  if (result.state == KeptResult::State::failed) all["error"] = result.failure;
  if (!result.totals.plan.empty()) all["plan"] = json::parse(result.totals.plan);
  return all;
}

Response list_results(const Caller& caller) {
  const auto limit = static_cast<ptrdiff_t>(caller.request.number("limit", usual_listed_results, max_rows));
  json results = json::array();
  for (const auto& result : agents::list_results(caller.gui, caller.login.principal) | std::views::take(limit)) {
    results.push_back(summarize(result));
  }
  return json_response({{"results", results}});
}

Response show_result(const Caller& caller) { return json_response(describe(find_result(caller, caller.request.id))); }

Response send_rows(const Caller& caller) {
  const Request& request = caller.request;
  const uint64_t limit = request.number("limit", usual_rows, max_rows);
  const KeptResult result = find_result(caller, request.id);
  if (!result.failure.is_null()) throw Failure::parse(result.failure.dump());
  const uint64_t offset = std::min(request.number("offset", 0), result.rows);
  const protocols::Fetch order{.id = result.id, .from_row = offset, .max_rows = std::min(limit, result.rows - offset)};
  RowsView view(request.number("width", 0));
  try {
    if (order.max_rows > 0) agents::fetch_result(caller.gui, order, view, caller.stop(), caller.login.principal);
  } catch (const RowsView::Full&) {  // NOLINT(bugprone-empty-catch): the client asks again for the rest.
  }
  const bool has_more = result.state == KeptResult::State::running || offset + view.rows.size() < result.rows;
  return json_response({{"rows", std::move(view.rows)}, {"more", has_more}});
}

Response cancel_result(const Caller& caller) {
  agents::stop_result(caller.gui, find_result(caller, caller.request.id).id, caller.login.principal);
  return show_result(caller);
}

Response delete_result(const Caller& caller) {
  agents::remove_result(caller.gui, find_result(caller, caller.request.id).id, caller.login.principal);
  return json_response(json::object());
}

Response result_file(const Caller& caller, const std::string& format) {
  const auto* kind = std::ranges::find(file_kinds, format, &FileKind::name);
  if (kind == file_kinds.end()) throw Failure(R"("format" must be csv, raw-csv, json or parquet)");
  const std::string id = find_result(caller, caller.request.id).id;
  Waiting waiting;
  agents::fetch_result(caller.gui, {.id = id, .max_rows = 0, .when_whole = true}, waiting, caller.stop(),
                       caller.login.principal);
  const auto write = [gui = caller.gui, login = caller.login, id, kind](const Sink& sink,
                                                                        const std::stop_source& stop) {
    if (login.revoked.stop_requested()) throw Failure("the user has lost a right");
    const std::stop_callback on_revoked(login.revoked, [&] { stop.request_stop(); });
    FileView view(kind->format, sink);
    agents::fetch_result(gui, {.id = id}, view, stop.get_token(), login.principal);
  };
  return {
      .media_type = kind->media_type, .file_name = std::format("result-{}.{}", id, kind->extension), .write = write};
}

}  // namespace aques::http
