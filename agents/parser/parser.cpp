#include "agents/parser/parser.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "protocols/catalog.hpp"
#include "protocols/failures.hpp"
#include "protocols/optimize.hpp"
#include "sql/bind/statement.hpp"
#include "sql/catalog/traits.hpp"
#include "sql/error.hpp"
#include "sql/output/printable.hpp"

namespace aques::agents {
namespace {

using namespace protocols;

class Parser {
 public:
  struct Query {
    Parse order;
    std::unique_ptr<sql::Statement> statement;
  };

  Parser(const sql::Engine& engine, ParserSettings settings) : engine_(engine), settings_(std::move(settings)) {}

  void parse(Dialog& dialog, const Message& message, Query& query) const {
    work(dialog, [this, &query, message, asker = dialog.principal().kind](Worker& worker) {
      query.order = message.content<Parse>();
      query.statement = std::make_unique<sql::Statement>(std::exchange(query.order.request.sql, {}), settings_.node,
                                                         query.order.request.describes);
      if (query.statement->writes()) allow_write(asker);
      worker.post(ready);
    });
  }

  static void ask_registry(Dialog& dialog, const Message& /*message*/, Query& query) {
    const auto& listed = query.statement->listed_source();
    query.order.afresh = query.order.afresh || query.statement->shows_catalog();
    dialog.ask(registry_agent, look_up_protocol, ask_all,
               LookUp{.mentions = query.statement->mentions(),
                      .lists = listed.has_value(),
                      .listed_source = listed.value_or(""),
                      .afresh = query.order.afresh,
                      .bound_for = query.order.request.bound_for,
                      .outages = query.order.outages});
  }

  void bind(Dialog& dialog, const Message& message, Query& query) const {
    work(dialog, [this, &query, message](Worker& worker) {
      auto found = message.content<Found>();
      const Evaluate& request = query.order.request;
      if (request.describes) {
        auto [types, columns] = guarded(
            found, [&] { return query.statement->describe(engine_, found.tables, found.listing, request.parameters); });
        return worker.post(reply, Header{.columns = std::move(columns), .parameters = std::move(types)});
      }
      sql::BoundQuery bound = guarded(found, [&] {
        return query.statement->bind(engine_, found.tables, found.listing, request.time_zone, request.parameters);
      });
      query.order.request.parameters.clear();
      const bool writes = query.statement->writes();
      if (writes && !bound.write.takes_rows)
        return worker.post(achieve, Planned{query.order.request, {}, std::move(bound.write)});
      worker.post(writes ? insert : tell, Bound{query.order.request, std::move(bound), std::move(found.lenders)});
    });
  }

  static void reply_bound(Dialog& dialog, const Message& bound) { dialog.send(bound.performative(), bound); }

  /// The query may name a column that is newer than what the registry remembers.
  static void retry_or_fail(Dialog& dialog, const Message& failure, Query& query) {
    if (query.order.afresh || query.statement->mentions().empty()) return dialog.send(sorry, failure);
    query.order.afresh = true;
    ask_registry(dialog, failure, query);
    dialog.go(parse_states::looking_up);
  }

 private:
  void allow_write(Principal::Kind asker) const {
    if (asker != Principal::Kind::administrator)
      throw Failure("a change is not allowed: only the administrator changes a node's tables");
    if (!settings_.has_store)
      throw Failure("a change is not allowed: a query only reads sources",
                    "a node, made by `aques init`, can have tables of its own");
  }

  template <class Binding>
  static std::invoke_result_t<Binding> guarded(const Found& found, const Binding& binding) {
    try {
      return binding();
    } catch (const std::exception& failure) {
      // An error that has no place in the asker's text may be from within a view.
      if (sql::to_error(failure).position || !std::ranges::any_of(found.tables, sql::hides_tables)) throw;
      spdlog::warn("in a view: {}", sql::printable(sql::to_error(failure).what()));
      throw failure_behind_view();
    }
  }

  const sql::Engine& engine_;
  ParserSettings settings_;
};

}  // namespace

std::vector<Protocol> parser_tables() { return {parse_answering<Parser>}; }

PlugIn make_parser(const sql::Engine& engine, const ParserSettings& settings) {
  return {std::make_shared<Parser>(engine, settings), parser_tables()};
}

}  // namespace aques::agents
