#pragma once
// Private to sql/ and sources/: it includes DuckDB.

#include <duckdb/main/client_context.hpp>

#include <exception>

namespace aques::sql {

/// Ends a connection's query if an exception leaves the scope. A connection that is destroyed by an exception does not
/// do so itself, and frees the query while DuckDB's threads still work on it.
class QueryGuard {
 public:
  explicit QueryGuard(duckdb::ClientContext& context) : context_(context) {}
  QueryGuard(const QueryGuard&) = delete;
  QueryGuard& operator=(const QueryGuard&) = delete;
  ~QueryGuard() {
    if (std::uncaught_exceptions() == 0) return;
    context_.Interrupt();
    context_.Destroy();
  }

 private:
  duckdb::ClientContext& context_;
};

}  // namespace aques::sql
