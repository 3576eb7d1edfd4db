#include "sql/types.hpp"

#include <duckdb/common/extra_type_info.hpp>
#include <duckdb/common/string_util.hpp>
#include <duckdb/common/type_visitor.hpp>

#include "sql/error.hpp"

namespace aques::sql {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

namespace {

constexpr size_t max_remembered_types = 1000;

LogicalType read_type(const std::string& text) {
  const auto unknown = [&] { return Error("\"" + text + "\" is not a type"); };
  LogicalType parsed;
  try {
    parsed = duckdb::TransformStringToLogicalType(text);
  } catch (const std::exception&) {
    throw unknown();
  }
  // Without a catalog, DuckDB leaves the one type that an extension adds unresolved.
  return duckdb::TypeVisitor::VisitReplace(parsed, [&](const LogicalType& type) {
    if (type.id() != LogicalTypeId::USER) return type;
    if (!duckdb::StringUtil::CIEquals(duckdb::UserType::GetTypeName(type), "json")) throw unknown();
    return LogicalType::JSON();
  });
}

}  // namespace

LogicalType parse_type(const std::string& text) {
  // Every stage of every query asks for the same few, and DuckDB starts its SQL parser for each.
  thread_local std::unordered_map<std::string, LogicalType> remembered;
  if (const auto found = remembered.find(text); found != remembered.end()) return found->second;
  if (remembered.size() >= max_remembered_types) remembered.clear();
  return remembered.emplace(text, read_type(text)).first->second;
}

std::string type_text(const LogicalType& type) {
  const auto nameable = [](const LogicalType& part) -> LogicalType {
    if (part.id() == LogicalTypeId::SQLNULL) return LogicalType::INTEGER;
    if (part.id() == LogicalTypeId::AGGREGATE_STATE) return LogicalType::BLOB;
    if (part.id() == LogicalTypeId::VARCHAR && !part.IsJSONType()) return LogicalType::VARCHAR;
    if (part.id() != LogicalTypeId::STRUCT || !duckdb::StructType::IsUnnamed(part)) return part;
    auto fields = duckdb::StructType::GetChildTypes(part);
    for (size_t i = 0; i < fields.size(); ++i) fields[i].first = "v" + std::to_string(i + 1);
    return LogicalType::STRUCT(fields);
  };
  return duckdb::TypeVisitor::VisitReplace(type, nameable).ToString();
}

duckdb::vector<LogicalType> parse_types(const ResultColumns& columns) {
  duckdb::vector<LogicalType> types;
  for (const auto& column : columns) types.push_back(parse_type(column.type));
  return types;
}

}  // namespace aques::sql
