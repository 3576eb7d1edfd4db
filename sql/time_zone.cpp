#include "sql/time_zone.hpp"

#include <duckdb/common/type_visitor.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/config.hpp>

#include "sql/error.hpp"

namespace aques::sql {
namespace {

constexpr const char* setting = "TimeZone";
constexpr size_t max_name_bytes = 64;

}  // namespace

std::string choose_time_zone(duckdb::ClientContext& context, const std::string& name) {
  duckdb::Value zone;
  if (name.empty()) {
    context.TryGetCurrentSetting(setting, zone);
    return zone.ToString();
  }
  const std::string start = name.substr(0, max_name_bytes);
  try {
    // SET would do the same, but the instance's settings are locked.
    zone = start;
    duckdb::DBConfig::GetConfig(context).extension_parameters.at(setting).set_function(context,
                                                                                       duckdb::SetScope::SESSION, zone);
  } catch (const duckdb::Exception&) {
    throw Error("there is no time zone \"" + start + "\"", "SELECT name FROM pg_timezone_names() lists them");
  }
  use_time_zone(context, zone.ToString());
  return zone.ToString();
}

void use_time_zone(duckdb::ClientContext& context, const std::string& name) {
  if (!name.empty()) context.config.set_variables[setting] = name;
}

bool has_instants(const duckdb::LogicalType& type) {
  return duckdb::TypeVisitor::Contains(type, duckdb::LogicalTypeId::TIMESTAMP_TZ);
}

}  // namespace aques::sql
