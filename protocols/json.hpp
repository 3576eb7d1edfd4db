#pragma once
// How the engine's values travel as JSON. The conversions are compiled once, in contents.cpp.

#include <nlohmann/json.hpp>

#include "sql/catalog/names.hpp"
#include "sql/optimize/placement.hpp"
#include "sql/optimize/schedule.hpp"
#include "sql/plan.hpp"

/// Declares that `Type` converts to and from JSON.
#define AQUES_JSON(Type)                                 \
  void to_json(nlohmann::json& json, const Type& value); \
  void from_json(const nlohmann::json& json, Type& value)  // NOLINT(bugprone-macro-parentheses): it is a type.

namespace aques::protocols {

/// The version of all contents, pages included. Nodes link only where theirs are equal.
inline constexpr uint32_t contents_version = 1;

/// The language of a content that is a page of rows.
inline constexpr std::string_view page_language = "page";

}  // namespace aques::protocols

namespace aques::sql {

AQUES_JSON(TableName);
AQUES_JSON(Audience);
AQUES_JSON(Table);
AQUES_JSON(TableVersion);
AQUES_JSON(Mention);
AQUES_JSON(Listed);
AQUES_JSON(Write);
AQUES_JSON(BoundQuery);
AQUES_JSON(Step);
AQUES_JSON(Schedule);
AQUES_JSON(Observation);
AQUES_JSON(Experience);
AQUES_JSON(Plan);
AQUES_JSON(Condition);

}  // namespace aques::sql
