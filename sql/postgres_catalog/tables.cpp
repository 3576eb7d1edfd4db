// The tables of pg_catalog and information_schema, over the facts of facts.cpp.
#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "sql/postgres_catalog/definitions.hpp"

namespace aques::sql::pg {
namespace {

struct Definition {
  std::string_view name;
  /// The columns that hold something, as SQL, and where their rows come from. A table without them has no rows.
  std::string_view columns;
  std::string_view from;
  /// The columns that hold 0, false or NULL: `name` for an integer, else `name:type` with a letter of `blank_value`.
  std::string_view blanks;
};

constexpr Definition empty(std::string_view name, std::string_view blanks) { return {name, "", "", blanks}; }

std::string_view blank_value(char type) {
  switch (type) {
    case 't': return "NULL::TEXT";
    case 'n': return "NULL::INT";
    case 'b': return "false";
    case 'T': return "NULL::TEXT[]";
    case 'I': return "NULL::INT[]";
    default: return "0";
  }
}

// Every object belongs to role 10, which is the client's own. Schema 11 is pg_catalog.
// clang-format off
constexpr auto definitions = std::to_array<Definition>({
    {"pg_namespace", "id AS oid, label AS nspname, 10 AS nspowner",
     "(FROM known_schemas UNION ALL VALUES (11, 'pg_catalog'), (13000, 'information_schema'))", "nspacl:T"},
    {"pg_class",
     "id AS oid, label AS relname, schema_id AS relnamespace, 10 AS relowner, 2 AS relam, -1::FLOAT AS reltuples, "
     "'p' AS relpersistence, kind AS relkind, true AS relispopulated, 'd' AS relreplident",
     "known_tables",
     "reltype reloftype relfilenode reltablespace relpages relallvisible reltoastrelid relhasindex:b relisshared:b "
     "relnatts:n relchecks relhasrules:b relhastriggers:b relhassubclass:b relrowsecurity:b relforcerowsecurity:b "
     "relispartition:b relrewrite relfrozenxid relminmxid relacl:T reloptions:T relpartbound:t"},
    {"pg_attribute",
     "table_id AS attrelid, c.label AS attname, type_id AS atttypid, bytes AS attlen, place AS attnum, "
     "modifier AS atttypmod, (element_id <> 0)::INT AS attndims, 'i' AS attalign, "
     "if(bytes < 0, 'x', 'p') AS attstorage, '' AS attcompression, NOT nullable AS attnotnull, '' AS attidentity, "
     "'' AS attgenerated, true AS attislocal, -1 AS attstattarget, -1 AS attcacheoff",
     "known_columns c JOIN known_types t ON t.id = type_id",
     "attbyval:b atthasdef:b atthasmissing:b attisdropped:b attinhcount attcollation attacl:T attoptions:T "
     "attfdwoptions:T attmissingval:T"},
    {"pg_type",
     "id AS oid, label AS typname, 11 AS typnamespace, 10 AS typowner, bytes AS typlen, 'b' AS typtype, "
     "category AS typcategory, true AS typisdefined, ',' AS typdelim, element_id AS typelem, array_id AS typarray, "
     "if(element_id = 0, label || 'in', 'array_in') AS typinput, "
     "if(element_id = 0, label || 'out', 'array_out') AS typoutput, "
     "if(element_id = 0, label || 'recv', 'array_recv') AS typreceive, "
     "if(element_id = 0, label || 'send', 'array_send') AS typsend, 'i' AS typalign, "
     "if(bytes < 0, 'x', 'p') AS typstorage, -1 AS typtypmod",
     "known_types",
     "typbyval:b typispreferred:b typrelid typsubscript:t typmodin:t typmodout:t typanalyze:t typnotnull:b "
     "typbasetype typndims typcollation typdefaultbin:t typdefault:t typacl:T"},
    {"pg_database",
     "5 AS oid, current_database() AS datname, 10 AS datdba, 6 AS encoding, 'c' AS datlocprovider, "
     "true AS datallowconn, -1 AS datconnlimit, 1663 AS dattablespace, 'C' AS datcollate, 'C' AS datctype",
     "range(1)", "datistemplate:b datfrozenxid datminmxid daticulocale:t daticurules:t datcollversion:t datacl:T"},
    {"pg_roles",
     "10 AS oid, session_user() AS rolname, is_administrator() AS rolsuper, true AS rolinherit, "
     "true AS rolcanlogin, -1 AS rolconnlimit",
     "range(1)",
     "rolcreaterole:b rolcreatedb:b rolreplication:b rolpassword:t rolvaliduntil:t rolbypassrls:b rolconfig:T"},
    {"pg_user", "rolname AS usename, oid AS usesysid, rolsuper AS usesuper", "pg_roles",
     "usecreatedb:b userepl:b usebypassrls:b passwd:t valuntil:t useconfig:T"},
    {"pg_settings", "label AS name, setting, 'user' AS context, 'string' AS vartype, 'session' AS source",
     "known_settings",
     "unit:t category:t short_desc:t extra_desc:t min_val:t max_val:t enumvals:T boot_val:t reset_val:t "
     "sourcefile:t sourceline:n pending_restart:b"},
    {"pg_am", "2 AS oid, 'heap' AS amname, 't' AS amtype", "range(1)", "amhandler:t"},
    {"pg_tablespace", "1663 AS oid, 'pg_default' AS spcname, 10 AS spcowner", "range(1)", "spcacl:T spcoptions:T"},
    {"pg_tables", "schema_label AS schemaname, label AS tablename, session_user() AS tableowner",
     "known_tables WHERE kind = 'r'", "tablespace:t hasindexes:b hasrules:b hastriggers:b rowsecurity:b"},
    {"pg_views", "schema_label AS schemaname, label AS viewname, session_user() AS viewowner",
     "known_tables WHERE kind = 'v'", "definition:t"},
    {"pg_stat_all_tables", "id AS relid, schema_label AS schemaname, label AS relname, estimate AS n_live_tup",
     "known_tables LEFT JOIN known_sizes ON table_id = id WHERE kind = 'r'",
     "seq_scan:n seq_tup_read:n idx_scan:n idx_tup_fetch:n n_tup_ins:n n_tup_upd:n n_tup_del:n n_dead_tup:n"},
    {"pg_stat_user_tables", "*", "pg_stat_all_tables", ""},
    {"pg_get_keywords", "word, 'R' AS catcode, 'reserved' AS catdesc", "unnest(reserved_words()) AS word", ""},

    empty("pg_aggregate", "aggfnoid aggkind:t aggtransfn:t aggfinalfn:t aggtranstype agginitval:t"),
    empty("pg_attrdef", "oid adrelid adnum adbin:t"),
    empty("pg_auth_members", "oid roleid member grantor admin_option:b inherit_option:b set_option:b"),
    empty("pg_available_extensions", "name:t default_version:t installed_version:t comment:t"),
    empty("pg_cast", "oid castsource casttarget castfunc castcontext:t castmethod:t"),
    empty("pg_collation", "oid collname:t collnamespace collowner collprovider:t collisdeterministic:b collencoding "
          "collcollate:t collctype:t colliculocale:t collicurules:t collversion:t"),
    empty("pg_constraint", "oid conname:t connamespace contype:t condeferrable:b condeferred:b convalidated:b conrelid "
          "contypid conindid conparentid confrelid confupdtype:t confdeltype:t confmatchtype:t conislocal:b "
          "coninhcount connoinherit:b conkey:I confkey:I conpfeqop:I conppeqop:I conffeqop:I conexclop:I conbin:t"),
    empty("pg_conversion", "oid conname:t connamespace conowner conforencoding contoencoding conproc:t condefault:b"),
    empty("pg_default_acl", "oid defaclrole defaclnamespace defaclobjtype:t defaclacl:T"),
    empty("pg_depend", "classid objid objsubid refclassid refobjid refobjsubid deptype:t"),
    empty("pg_description", "objoid classoid objsubid description:t"),
    empty("pg_enum", "oid enumtypid enumsortorder enumlabel:t"),
    empty("pg_event_trigger", "oid evtname:t evtevent:t evtowner evtfoid evtenabled:t evttags:T"),
    empty("pg_extension", "oid extname:t extowner extnamespace extrelocatable:b extversion:t extconfig:I "
          "extcondition:T"),
    empty("pg_foreign_data_wrapper", "oid fdwname:t fdwowner fdwhandler fdwvalidator fdwacl:T fdwoptions:T"),
    empty("pg_foreign_server", "oid srvname:t srvowner srvfdw srvtype:t srvversion:t srvacl:T srvoptions:T"),
    empty("pg_foreign_table", "ftrelid ftserver ftoptions:T"),
    empty("pg_index", "indexrelid indrelid indnatts indnkeyatts indisunique:b indnullsnotdistinct:b indisprimary:b "
          "indisexclusion:b indimmediate:b indisclustered:b indisvalid:b indcheckxmin:b indisready:b indislive:b "
          "indisreplident:b indkey:I indcollation:I indclass:I indoption:I indexprs:t indpred:t"),
    empty("pg_indexes", "schemaname:t tablename:t indexname:t tablespace:t indexdef:t"),
    empty("pg_inherits", "inhrelid inhparent inhseqno inhdetachpending:b"),
    empty("pg_language", "oid lanname:t lanowner lanispl:b lanpltrusted:b lanplcallfoid laninline lanvalidator "
          "lanacl:T"),
    empty("pg_matviews", "schemaname:t matviewname:t matviewowner:t tablespace:t hasindexes:b ispopulated:b "
          "definition:t"),
    empty("pg_opclass", "oid opcmethod opcname:t opcnamespace opcowner opcfamily opcintype opcdefault:b opckeytype"),
    empty("pg_partitioned_table", "partrelid partstrat:t partnatts partdefid partattrs:I partclass:I partexprs:t"),
    empty("pg_policies", "schemaname:t tablename:t policyname:t permissive:t roles:T cmd:t qual:t with_check:t"),
    empty("pg_policy", "oid polname:t polrelid polcmd:t polpermissive:b polroles:I polqual:t polwithcheck:t"),
    empty("pg_proc", "oid proname:t pronamespace proowner prolang procost prorows provariadic prosupport:t prokind:t "
          "prosecdef:b proleakproof:b proisstrict:b proretset:b provolatile:t proparallel:t pronargs "
          "pronargdefaults prorettype proargtypes:I proallargtypes:I proargmodes:T proargnames:T proargdefaults:t "
          "protrftypes:I prosrc:t probin:t prosqlbody:t proconfig:T proacl:T"),
    empty("pg_publication", "oid pubname:t pubowner puballtables:b pubinsert:b pubupdate:b pubdelete:b pubtruncate:b "
          "pubviaroot:b"),
    empty("pg_publication_namespace", "oid pnpubid pnnspid"),
    empty("pg_publication_rel", "oid prpubid prrelid prqual:t prattrs:I"),
    empty("pg_range", "rngtypid rngsubtype rngmultitypid rngcollation rngsubopc rngcanonical:t rngsubdiff:t"),
    empty("pg_rewrite", "oid rulename:t ev_class ev_type:t ev_enabled:t is_instead:b ev_qual:t ev_action:t"),
    empty("pg_sequence", "seqrelid seqtypid seqstart seqincrement seqmax seqmin seqcache seqcycle:b"),
    empty("pg_sequences", "schemaname:t sequencename:t sequenceowner:t start_value min_value max_value increment_by "
          "cycle:b cache_size last_value"),
    empty("pg_shdepend", "dbid classid objid objsubid refclassid refobjid deptype:t"),
    empty("pg_shdescription", "objoid classoid description:t"),
    empty("pg_statistic_ext", "oid stxrelid stxname:t stxnamespace stxowner stxstattarget stxkeys:I stxkind:T "
          "stxexprs:t"),
    empty("pg_trigger", "oid tgrelid tgparentid tgname:t tgfoid tgtype tgenabled:t tgisinternal:b tgconstrrelid "
          "tgconstrindid tgconstraint tgdeferrable:b tginitdeferred:b tgnargs tgattr:I tgargs:t tgqual:t "
          "tgoldtable:t tgnewtable:t"),

    {"information_schema.schemata",
     "current_database() AS catalog_name, nspname AS schema_name, session_user() AS schema_owner", "pg_namespace",
     "default_character_set_catalog:t default_character_set_schema:t default_character_set_name:t sql_path:t"},
    {"information_schema.tables",
     "current_database() AS table_catalog, schema_label AS table_schema, label AS table_name, "
     "if(kind = 'v', 'VIEW', 'BASE TABLE') AS table_type, 'NO' AS is_insertable_into, 'NO' AS is_typed",
     "known_tables",
     "self_referencing_column_name:t reference_generation:t user_defined_type_catalog:t user_defined_type_schema:t "
     "user_defined_type_name:t commit_action:t"},
    {"information_schema.views",
     "current_database() AS table_catalog, schema_label AS table_schema, label AS table_name, "
     "'NONE' AS check_option, 'NO' AS is_updatable, 'NO' AS is_insertable_into",
     "known_tables WHERE kind = 'v'", "view_definition:t"},
    {"information_schema.columns",
     "current_database() AS table_catalog, schema_label AS table_schema, r.label AS table_name, "
     "c.label AS column_name, place::INT AS ordinal_position, NULL::TEXT AS column_default, "
     "if(nullable, 'YES', 'NO') AS is_nullable, if(element_id = 0, shown, 'ARRAY') AS data_type, "
     "CASE WHEN t.label = 'numeric' AND modifier > 0 THEN modifier >> 16 WHEN t.label LIKE 'int_' THEN 8 * bytes "
     "WHEN t.label = 'float4' THEN 24 WHEN t.label = 'float8' THEN 53 END AS numeric_precision, "
     "CASE WHEN t.label = 'numeric' THEN 10 WHEN category = 'N' THEN 2 END AS numeric_precision_radix, "
     "CASE WHEN t.label = 'numeric' AND modifier > 0 THEN (modifier - 4) & 65535 WHEN t.label LIKE 'int_' THEN 0 "
     "END AS numeric_scale, "
     "CASE WHEN t.label = 'date' THEN 0 WHEN category IN ('D', 'T') THEN 6 END AS datetime_precision, "
     "current_database() AS udt_catalog, 'pg_catalog' AS udt_schema, t.label AS udt_name, "
     "place::TEXT AS dtd_identifier, 'NO' AS is_self_referencing, 'NO' AS is_identity, 'NO' AS identity_cycle, "
     "'NEVER' AS is_generated, 'NO' AS is_updatable",
     "known_columns c JOIN known_tables r ON r.id = table_id JOIN known_types t ON t.id = type_id "
     "ORDER BY schema_label, r.label, place",
     "character_maximum_length:n character_octet_length:n interval_type:t interval_precision:n "
     "character_set_catalog:t character_set_schema:t character_set_name:t collation_catalog:t collation_schema:t "
     "collation_name:t domain_catalog:t domain_schema:t domain_name:t identity_generation:t identity_start:t "
     "identity_increment:t identity_maximum:t identity_minimum:t generation_expression:t"},
    {"information_schema.table_privileges",
     "session_user() AS grantor, session_user() AS grantee, current_database() AS table_catalog, "
     "schema_label AS table_schema, label AS table_name, 'SELECT' AS privilege_type, 'NO' AS is_grantable, "
     "'YES' AS with_hierarchy",
     "known_tables", ""},
    {"information_schema.role_table_grants", "*", "information_schema.table_privileges", ""},

    empty("information_schema.check_constraints", "constraint_catalog:t constraint_schema:t constraint_name:t "
          "check_clause:t"),
    empty("information_schema.constraint_column_usage", "table_catalog:t table_schema:t table_name:t column_name:t "
          "constraint_catalog:t constraint_schema:t constraint_name:t"),
    empty("information_schema.key_column_usage", "constraint_catalog:t constraint_schema:t constraint_name:t "
          "table_catalog:t table_schema:t table_name:t column_name:t ordinal_position position_in_unique_constraint"),
    empty("information_schema.parameters", "specific_catalog:t specific_schema:t specific_name:t ordinal_position "
          "parameter_mode:t parameter_name:t data_type:t udt_name:t"),
    empty("information_schema.referential_constraints", "constraint_catalog:t constraint_schema:t constraint_name:t "
          "unique_constraint_catalog:t unique_constraint_schema:t unique_constraint_name:t match_option:t "
          "update_rule:t delete_rule:t"),
    empty("information_schema.routines", "specific_catalog:t specific_schema:t specific_name:t routine_catalog:t "
          "routine_schema:t routine_name:t routine_type:t data_type:t routine_definition:t"),
    empty("information_schema.sequences", "sequence_catalog:t sequence_schema:t sequence_name:t data_type:t"),
    empty("information_schema.table_constraints", "constraint_catalog:t constraint_schema:t constraint_name:t "
          "table_catalog:t table_schema:t table_name:t constraint_type:t is_deferrable:t initially_deferred:t "
          "enforced:t"),
    empty("information_schema.triggers", "trigger_catalog:t trigger_schema:t trigger_name:t event_manipulation:t "
          "event_object_catalog:t event_object_schema:t event_object_table:t action_statement:t action_timing:t"),
});
// clang-format on

}  // namespace

std::optional<std::string> catalog_table(std::string_view name) {
  const auto* table = std::ranges::find(definitions, name, &Definition::name);
  if (table == definitions.end()) return std::nullopt;
  std::string columns(table->columns);
  for (const auto word : table->blanks | std::views::split(' ')) {
    const std::string_view blank(word);
    columns += std::format("{}{} AS \"{}\"", columns.empty() ? "" : ", ",
                           blank_value(blank.contains(':') ? blank.back() : 'i'), blank.substr(0, blank.find(':')));
  }
  return std::format("SELECT {} FROM {}", columns, table->from.empty() ? "range(1) WHERE false" : table->from);
}

}  // namespace aques::sql::pg
