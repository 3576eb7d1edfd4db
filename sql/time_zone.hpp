#pragma once
// Private to sql/ and sources/. A query has one time zone, in which all its times are computed and shown.

#include <string>

namespace duckdb {
class ClientContext;
struct LogicalType;
}  // namespace duckdb

namespace aques::sql {

/// Has `context` use the zone that a client calls `name`, or the node's if that is empty, and returns its full name.
/// Throws Error if there is no such zone.
std::string choose_time_zone(duckdb::ClientContext& context, const std::string& name);

/// Has `context` use a zone that has been chosen. An empty name changes nothing.
void use_time_zone(duckdb::ClientContext& context, const std::string& name);

/// Whether values of `type` are or hold TIMESTAMPTZs.
bool has_instants(const duckdb::LogicalType& type);

}  // namespace aques::sql
