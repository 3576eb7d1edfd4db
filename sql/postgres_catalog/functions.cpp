// The functions of pg_catalog that the engine lacks, or gives another meaning.
#include <algorithm>
#include <array>
#include <format>
#include <ranges>
#include <utility>

#include "sql/postgres_catalog/definitions.hpp"
#include "sql/postgres_wire/types.hpp"

namespace aques::sql::pg {
namespace {

struct Definition {
  std::string_view names;
  std::string_view sql;
};

// A subquery renames its columns, so that none hides a column that an argument names.
// clang-format off
constexpr auto definitions = std::to_array<Definition>({
    {"current_user current_role pg_get_userbyid getpgusername", "session_user()"},
    {"current_catalog", "current_database()"},
    {"version", "'PostgreSQL ' || current_setting('server_version')"},
    {"current_schema", "current_schemas(false)[1]"},
    {"current_schemas",
     "list_concat(if($1, ['pg_catalog'], []), list_filter(list_transform("
     "string_split(current_setting('search_path'), ','), part -> trim(part, ' \"')), part -> part <> '$user'))"},
    {"pg_client_encoding pg_encoding_to_char getdatabaseencoding", "'UTF8'"},
    {"pg_is_in_recovery pg_relation_is_publishable pg_is_other_temp_schema", "false"},
    {"pg_table_is_visible pg_type_is_visible pg_function_is_visible pg_collation_is_visible pg_has_role", "true"},
    {"has_table_privilege has_column_privilege has_any_column_privilege has_schema_privilege has_database_privilege",
     "regexp_matches($last, 'select|usage|connect', 'i')"},
    {"pg_get_expr pg_get_indexdef pg_get_constraintdef pg_get_viewdef pg_get_ruledef pg_get_triggerdef "
     "pg_get_partkeydef pg_get_partition_constraintdef pg_get_functiondef pg_get_function_result "
     "pg_get_function_arguments pg_get_function_identity_arguments pg_get_statisticsobjdef "
     "pg_get_statisticsobjdef_columns pg_get_serial_sequence pg_tablespace_location pg_relation_filepath "
     "obj_description col_description shobj_description",
     "NULL::TEXT"},
    {"pg_relation_size pg_table_size pg_indexes_size pg_total_relation_size pg_database_size pg_tablespace_size "
     "pg_stat_get_numscans",
     "NULL::BIGINT"},
    {"pg_partition_ancestors", "NULL::INT"},
    {"pg_size_pretty", "format_bytes($1)"},
    {"array_lower", "if(len($1) > 0, 1, NULL)"},
    {"array_upper", "nullif(len($1), 0)"},
    {"_pg_expandarray", "unnest(list_zip($1, range(1, len($1) + 1))::STRUCT(x INT, n INT)[])"},
    {"quote_ident",
     "if(regexp_matches($1, '^[a-z_][a-z0-9_]*$') AND NOT list_contains(reserved_words(), $1), $1, "
     "'\"' || replace($1, '\"', '\"\"') || '\"')"},
    {"quote_literal", "'''' || replace($1::TEXT, '''', '''''') || ''''"},
    {"parse_ident",
     "list_transform(regexp_extract_all($1, '\"(?:[^\"]|\"\")*\"|[^.\" ]+'), "
     "part -> if(part[1] = '\"', replace(part[2:-2], '\"\"', '\"'), lower(part)))"},
    {"format_type",
     "CASE WHEN $1 IN (1700, 1231) AND $2 > 0 "
     "THEN replace(regtype_name($1), 'numeric', printf('numeric(%d,%d)', $2 >> 16, ($2 - 4) & 65535)) "
     "ELSE regtype_name($1) END"},

    // A cast to regclass and its kin gives a number, which shows as a name.
    {"to_regclass",
     "coalesce(try_cast($1 AS INT), (SELECT min(k_id) FROM known_tables k(k_id, k_schema_id, k_schema, k_label, k_kind) "
     "WHERE lower(array_to_string(parse_ident($1::TEXT), '.')) IN (lower(k_label), lower(k_schema || '.' || k_label))))"},
    {"regclass_name",
     "coalesce((SELECT min(quote_ident(k_schema) || '.' || quote_ident(k_label)) "
     "FROM known_tables k(k_id, k_schema_id, k_schema, k_label, k_kind) WHERE k_id = $1), $1::TEXT)"},
    {"to_regnamespace",
     "coalesce(try_cast($1 AS INT), "
     "(SELECT min(k_id) FROM pg_namespace k(k_id, k_label) WHERE k_label = parse_ident($1::TEXT)[1]))"},
    {"regnamespace_name", "(SELECT min(quote_ident(k_label)) FROM pg_namespace k(k_id, k_label) WHERE k_id = $1)"},
    {"to_regtype",
     "coalesce(try_cast($1 AS INT), (SELECT min(k_id) FROM known_types k(k_id, k_label, k_shown) "
     "WHERE replace($1::TEXT, 'pg_catalog.', '') IN (k_label, k_shown)))"},
    {"to_regrole", "10"},
    {"regrole_name", "session_user()"},
    {"to_regproc to_regprocedure", "replace($1::TEXT, 'pg_catalog.', '')"},
    {"regproc_name regprocedure_name", "$1"},
});
// clang-format on

std::string type_names() {
  std::string cases = "CASE $1::BIGINT WHEN 0 THEN '-'";
  for (const Type& type : types()) {
    cases += std::format(" WHEN {0} THEN '{2}' WHEN {1} THEN '{2}[]'", std::to_underlying(type.oid),
                         std::to_underlying(type.array), type.sql_name);
  }
  return cases + " END";
}

}  // namespace

std::optional<std::string> catalog_function(std::string_view name) {
  if (name == "regtype_name") return type_names();
  for (const auto& [names, sql] : definitions) {
    for (const auto known : names | std::views::split(' ')) {
      if (std::string_view(known) == name) return std::string(sql);
    }
  }
  return std::nullopt;
}

}  // namespace aques::sql::pg
