"""pg_catalog and information_schema, as psql and schema browsers read them."""

from office import OfficeTest, write_sqlite


class Catalog(OfficeTest):
    def test_psql_lists(self) -> None:
        self.assertIn("\nanything|ana|UTF8|", self.node.psql("\\l"))
        self.assertIn("Name|Owner\ncrm|ana\nsales|ana\nsales.archive|ana\n(3 rows)", self.node.psql("\\dn"))
        tables = "crm|customers|table|ana\nsales|orders|table|ana\nsales.archive|Old Orders|table|ana\n(3 rows)"
        self.assertIn(tables, self.node.psql("\\dt"))
        self.assertIn(tables, self.node.psql("\\d"))
        self.assertIn("Owner\nsales|orders|table|ana\n(1 row)", self.node.psql("\\dt sales.o*"))

    def test_psql_describes(self) -> None:
        expected = """Table "sales.orders"
Column|Type|Collation|Nullable|Default
id|integer|||
customer|integer|||
total|numeric(12,2)|||
placed|date|||
"""
        self.assertEqual(self.node.psql("\\d orders"), expected)
        self.assertIn("\nname|text||not null||extended|", self.node.psql("\\d+ crm.customers"))

    def test_psql_meets_no_error_in_its_other_lists(self) -> None:
        for command in [
            "l+",
            "dn+",
            "dt+",
            "dv",
            "dm",
            "di",
            "ds",
            "df",
            "du",
            "dx",
            "dT",
            "dp",
            "dE",
            "db",
            "conninfo",
        ]:
            with self.subTest(command):
                self.assertNotIn("ERROR", self.node.psql("\\" + command))

    def test_the_names_that_it_shows_can_be_queried(self) -> None:
        names = self.rows("SELECT format('%I.%I', table_schema, table_name) FROM information_schema.tables ORDER BY 1")
        self.assertEqual(names, [('"sales.archive"."Old Orders"',), ("crm.customers",), ("sales.orders",)])
        for (name,) in names:
            self.assertGreater(self.rows(f"SELECT max({name}.id) FROM {name}")[0][0], 0)
            self.assertEqual(self.rows("SELECT %s::regclass::oid::regclass::text", name), [(name,)])

    def test_information_schema(self) -> None:
        sql = """SELECT column_name, data_type, udt_name, numeric_precision, numeric_scale, ordinal_position
            FROM information_schema.columns WHERE table_schema = %s AND table_name = %s ORDER BY ordinal_position DESC"""
        expected = [("placed", "date", "date", None, None, 4), ("total", "numeric", "numeric", 12, 2, 3)]
        self.assertEqual(self.rows(sql, "sales", "orders")[:2], expected)

    def test_numbers_hold_between_connections(self) -> None:
        schemas = self.connect().execute(
            """SELECT s.oid, s.*, note.description FROM pg_catalog.pg_namespace s LEFT JOIN pg_description note
            ON note.objoid = s.oid AND note.classoid = 'pg_namespace'::regclass WHERE nspname ~* '^CR'"""
        )
        (schema,) = schemas.fetchall()
        (table,) = self.rows("SELECT oid, relname FROM pg_class WHERE relnamespace = %s", schema[0])
        sql = "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = %s ORDER BY attnum"
        self.assertEqual(self.rows(sql, table[0]), [("id", "bigint"), ("name", "text"), ("city", "text")])

    def test_functions_in_from_and_the_search_path(self) -> None:
        sql = """SELECT table_name FROM information_schema.tables WHERE quote_ident(table_schema) IN (
            SELECT if(trim(path[place]) = '"$user"', user, trim(path[place]))
            FROM string_to_array(current_setting('search_path'), ',') path,
              generate_series(array_lower(string_to_array(current_setting('search_path'), ','), 1),
                array_upper(string_to_array(current_setting('search_path'), ','), 1)) AS place)"""
        self.assertEqual(self.rows(sql), [])
        self.db.execute("SET search_path = nowhere, crm")
        self.assertEqual(self.rows(sql), [("customers",)])
        self.assertEqual(self.rows("""SELECT parse_ident('Sales."a.""B"')"""), [(["sales", 'a."B'],)])

    def test_session_functions_mix_with_sources(self) -> None:
        found = self.db.execute("SELECT current_user, current_database(), version(), name FROM customers WHERE id = 3")
        self.assertEqual(
            [column.name for column in found.description or []], ["current_user", "current_database", "version", "name"]
        )
        ((user, database, version, name),) = found.fetchall()
        self.assertEqual((user, database, version[:13], name), ("ana", "anything", "PostgreSQL 16", "Zoë"))

    def test_other_queries_keep_their_meaning(self) -> None:
        cases: dict[str, list[tuple[object, ...]]] = {
            "SELECT name, 1 AS pg_type FROM crm.customers WHERE name ~ 'n'": [],
            """SELECT user, pg_type FROM (SELECT 'x' AS "user", 1 AS pg_type)""": [("x", 1)],
            "SELECT 0.1e0 + 0.2e0, current_user": [(0.1 + 0.2, "ana")],
            "SELECT id::TEXT, current_user FROM (VALUES (10), (9)) t(id) ORDER BY id": [("9", "ana"), ("10", "ana")],
            "SELECT pg_catalog.upper('a'), 'A' COLLATE nocase = 'a'": [("A", True)],
            "WITH pg_class AS (SELECT 42 a) SELECT * FROM pg_class": [(42,)],
            "WITH pg_database AS (SELECT 42) SELECT datname FROM pg_catalog.pg_database": [("anything",)],
            "WITH pg_database AS (SELECT datname AS d FROM pg_database) SELECT d FROM pg_database": [("anything",)],
            "SELECT 'abc' SIMILAR TO 'b', regexp_full_match('abc', 'b') FROM pg_database": [(False, False)],
            "SELECT 'abc' ~ 'b', 'abc' !~ 'b', 'A' COLLATE nocase = 'a' FROM pg_database": [(True, False, True)],
            "SELECT pg_catalog.format('%I', 'A'), 'abc' OPERATOR(pg_catalog.~) 'b'": [('"A"', True)],
        }
        self.assertEqual({sql: self.rows(sql) for sql in cases}, cases)
        columns = self.db.execute("SELECT count(*), 1e0 + 1, current_user").description or []
        self.assertEqual([column.name for column in columns], ["count_star()", "(1.0 + 1)", "current_user"])

    def test_it_follows_changes_and_survives_a_broken_source(self) -> None:
        odd = '''CREATE TABLE "it's ""odd""" (a INTEGER)'''
        file = write_sqlite(self.scratch / "odd.sqlite", odd)
        self.node.add_source("odd", file)
        self.node.add_source("gone", self.scratch / "missing.sqlite", "--no-check")
        self.db = self.connect("boss")
        warnings: list[str] = []
        self.db.add_notice_handler(lambda notice: warnings.append(notice.message_primary or ""))
        sql = "SELECT column_name FROM information_schema.columns WHERE table_name = %s ORDER BY 1"
        self.assertEqual(self.rows(sql, 'it\'s "odd"'), [("a",)])
        write_sqlite(file, '''ALTER TABLE "it's ""odd""" ADD b TEXT''')
        self.assertEqual(self.rows(sql, 'it\'s "odd"'), [("a",), ("b",)])
        self.assertIn('leaves out "gone"', warnings[0])

    def test_a_view_is_one(self) -> None:
        self.connect("boss").execute("CREATE VIEW cities AS SELECT city FROM crm.customers")
        self.assertIn("local|cities|view|boss\n(1 row)", self.node.psql("\\dv", user="boss"))
        self.assertIn("\ncity|text|", self.node.psql("\\d cities", user="boss"))

    def test_nested_calls_cannot_grow_without_end(self) -> None:
        self.assertEqual(self.refusal("SELECT " + "quote_ident(" * 40 + "'a'" + ")" * 40).sqlstate, "54000")
