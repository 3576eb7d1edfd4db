#include "agents/parser/parser.hpp"

#include "protocols/catalog.hpp"
#include "protocols/failures.hpp"
#include "protocols/parse.hpp"
#include "sql/bind/statement.hpp"

namespace aques::agents {
namespace {

using namespace protocols;

class Parser {
 public:
  struct Query {
    Parse order;
    std::unique_ptr<sql::Statement> statement;
  };

  explicit Parser(const sql::Engine& engine) : engine_(engine) {}

  static void parse(Dialog& dialog, const Message& message, Query& query) {
    work(dialog, [&query, message](Worker& worker) {
      query.order = message.content<Parse>();
      query.statement = std::make_unique<sql::Statement>(std::exchange(query.order.request.sql, {}));
      worker.post(ready);
    });
  }

  static void ask_registry(Dialog& dialog, const Message& /*message*/, Query& query) {
    const auto& listed = query.statement->listed_source();
    query.order.afresh = query.order.afresh || query.statement->shows_catalog();
    dialog.ask(registry_agent, look_up_protocol, ask_all,
               LookUp{query.statement->mentions(), listed.has_value(), listed.value_or(""), query.order.afresh});
  }

  void bind(Dialog& dialog, const Message& message, Query& query) const {
    work(dialog, [this, &query, message](Worker& worker) {
      const auto found = message.content<Found>();
      worker.post(tell, Bound{query.order.request, query.statement->bind(engine_, found.tables, found.listing,
                                                                         query.order.request.time_zone)});
    });
  }

  static void reply_bound(Dialog& dialog, const Message& bound) { dialog.send(tell, bound); }

  /// The query may name a column that is newer than what the registry remembers.
  static void retry_or_fail(Dialog& dialog, const Message& failure, Query& query) {
    if (query.order.afresh || query.statement->mentions().empty()) return dialog.send(sorry, failure);
    query.order.afresh = true;
    ask_registry(dialog, failure, query);
    dialog.go(parse_states::looking_up);
  }

 private:
  const sql::Engine& engine_;
};

}  // namespace

std::vector<Protocol> parser_tables() { return {parse_answering<Parser>}; }

PlugIn make_parser(const sql::Engine& engine) { return {std::make_shared<Parser>(engine), parser_tables()}; }

}  // namespace aques::agents
