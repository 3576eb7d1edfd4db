"""Transactions, settings, cursors, errors and cancelling, through psycopg and psql."""

import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import psycopg
from office import ENDLESS, OfficeTest, write_sqlite
from psycopg.pq import TransactionStatus


class Sessions(OfficeTest):
    def test_psql_runs_statements_and_skips_comments(self) -> None:
        printed = self.node.psql("SELECT ';' AS a; /* ; /* ; */ */ SELECT $x$;$x$ AS b -- ;", "", "-- ping", ";")
        self.assertEqual(printed, "a\n;\n(1 row)\nb\n;\n(1 row)\n")
        for empty in (b"", b"-- ping"):
            self.assertEqual(self.db.pgconn.exec_(empty).status, psycopg.pq.ExecStatus.EMPTY_QUERY)
            self.assertEqual(self.db.pgconn.exec_params(empty, []).status, psycopg.pq.ExecStatus.EMPTY_QUERY)

    def test_errors_have_codes_hints_and_places(self) -> None:
        codes = {
            "SELEC 1": "42601",
            "SELECT 'open": "42601",
            "SELECT 1 /* open": "42601",
            "SELECT * FROM custmers": "42P01",
            'SELECT * FROM "syntax error"': "42P01",
            "SELECT nme FROM customers": "42703",
            "SELECT no_such(1)": "42883",
            "SELECT id FROM customers, orders": "42702",
            "SELECT id, count(*) FROM customers": "42803",
            "SELECT name::INT FROM customers": "22P02",
            "SELECT 2147483647 + id FROM orders": "22003",
            "SELECT $1": "42P02",
            "SELECT * FROM read_csv('/etc/hostname')": "42501",
            "CREATE TABLE t (n INT)": "42501",
            "DELETE FROM customers": "25006",
            "SHOW nonsense": "42704",
            "FETCH 1 FROM nowhere": "34000",
            "DEALLOCATE nothing": "26000",
            "SET ROLE boss": "0A000",
            "SET TIME ZONE 'Mars/Olympus'": "22023",
        }
        self.assertEqual({sql: self.refusal(sql).sqlstate for sql in codes}, codes)
        error = self.refusal("SELECT 'é'; SELECT 'ü' FROM custmers")
        self.assertEqual((error.statement_position, error.message_hint), ("29", "did you mean crm.customers?"))

    def test_a_failure_in_mid_result_is_an_error(self) -> None:
        error = self.refusal("SELECT if(n < 300000, n, error('too far')) FROM range(400000) t(n)")
        self.assertIn("too far", error.message_primary or "")
        self.assertEqual(self.rows("SELECT 1"), [(1,)])

    def test_a_failed_transaction_waits_for_its_rollback(self) -> None:
        self.db.execute("BEGIN; SET application_name = 'undone'; SAVEPOINT here")
        self.refusal("SELECT nothing")
        self.assertEqual(self.db.info.transaction_status, TransactionStatus.INERROR)
        self.assertEqual(self.refusal("SELECT 1").sqlstate, "25P02")
        self.db.execute("ROLLBACK TO here")
        self.assertEqual(self.rows("SHOW application_name"), [("undone",)])
        self.refusal("SELECT nothing")
        self.assertEqual(self.db.execute("COMMIT").statusmessage, "ROLLBACK")
        self.assertEqual(self.db.info.parameter_status("application_name"), "")

    def test_settings_take_effect(self) -> None:
        day = "SELECT (TIMESTAMPTZ '2026-01-01 20:00:00+00')::DATE::TEXT"
        self.db.execute("BEGIN; SET LOCAL TIME ZONE 'asia/tokyo'")
        self.assertEqual(self.rows(day) + self.rows("SHOW TIME ZONE"), [("2026-01-02",), ("Asia/Tokyo",)])
        self.db.execute("COMMIT")
        self.assertEqual(self.rows(day), [("2026-01-01",)])
        self.db.execute("SET timezone TO 'GMT-08:00'")
        self.assertEqual(self.rows(day), [("2026-01-02",)])
        self.rows("SELECT set_config('statement_timeout', %s, false)", "300ms")
        self.assertEqual(self.refusal(ENDLESS).sqlstate, "57014")
        self.db.execute("DISCARD ALL")
        self.assertEqual(self.rows("SELECT current_setting('statement_timeout')"), [("0",)])

    def test_writes_commit_at_once_and_no_rollback_says_otherwise(self) -> None:
        boss = self.connect("boss")
        warnings: list[str] = []
        boss.add_notice_handler(lambda notice: warnings.append(notice.message_primary or ""))
        self.assertEqual(
            boss.execute("CREATE TABLE notes (n INT, price DECIMAL(6,2), b BLOB)").statusmessage, "CREATE TABLE"
        )
        boss.pgconn.prepare(b"add", b"INSERT INTO notes (b, n) VALUES ($1, $2)")
        shape = boss.pgconn.describe_prepared(b"add")
        self.assertEqual((shape.param_type(0), shape.param_type(1), shape.nfields), (17, 23, 0))
        self.assertEqual(boss.execute("INSERT INTO notes VALUES (%s, %s, %s)", [1, "2.5", b"\0"]).rowcount, 1)
        self.assertEqual(boss.execute("INSERT INTO notes (n) SELECT id FROM customers WHERE id > %s", [2]).rowcount, 1)

        boss.execute("BEGIN")
        self.assertEqual(self.refusal("INSERT INTO notes (n) VALUES (8)", db=boss).sqlstate, "25001")
        boss.execute("ROLLBACK")
        self.assertEqual(self.refusal("INSERT INTO notes (n) VALUES (9); ROLLBACK", db=boss).sqlstate, "0A000")
        self.assertIn("not undone", warnings[0])
        expected = [(1, Decimal("2.50"), b"\0"), (3, None, None), (9, None, None)]
        self.assertEqual(boss.execute("SELECT * FROM notes ORDER BY n").fetchall(), expected)

    def test_prepared_statements(self) -> None:
        for key in range(1, 9):
            found = self.db.execute("SELECT total FROM orders WHERE id = %s", [key], prepare=True, binary=True)
            self.assertEqual(found.fetchall(), [(Decimal(key) / 100,)])
        self.db.execute("PREPARE named (int, text) AS SELECT name || $2 FROM customers WHERE id = $1")
        self.assertEqual(self.rows("EXECUTE named (1 + 1, '''s')"), [("O'Brien's",)])
        self.db.execute("DEALLOCATE ALL")
        self.assertEqual(self.refusal("EXECUTE named (1, '')").sqlstate, "26000")

    def test_execute_keeps_to_the_declared_types(self) -> None:
        self.db.execute("PREPARE whole (int) AS SELECT $1; PREPARE real (float) AS SELECT $1")
        self.assertEqual(self.refusal("EXECUTE whole (1.5)").sqlstate, "22P02")
        self.assertEqual(self.rows("EXECUTE real (1.5)"), [(1.5,)])
        self.assertEqual(self.refusal("PREPARE other (money) AS SELECT $1").sqlstate, "0A000")

    def test_execute_cannot_go_round_in_circles(self) -> None:
        link = self.db.pgconn
        for name, other in [(b"s", b"s"), (b"a", b"b"), (b"b", b"a")]:
            link.prepare(name, b"EXECUTE " + other)
        for name in (b"s", b"a"):
            self.assertIn(b"itself an EXECUTE", link.describe_prepared(name).error_message)
            self.assertIn(b"itself an EXECUTE", link.exec_prepared(name, []).error_message)

    def test_a_block_cannot_take_in_earlier_writes(self) -> None:
        self.db = self.connect("boss")
        self.db.execute("CREATE TABLE marks (n INT)")
        for ending in ("BEGIN", "BEGIN; ROLLBACK"):
            self.assertEqual(self.refusal("INSERT INTO marks VALUES (7); " + ending).sqlstate, "0A000")
            self.assertEqual(self.db.info.transaction_status, TransactionStatus.IDLE)
        self.db.execute("INSERT INTO marks VALUES (7); COMMIT; BEGIN; ROLLBACK")

    def test_a_setting_is_honoured_or_refused(self) -> None:
        self.db = self.connect("boss")
        for yes in ("t", "Y", "on", "1"):
            self.db.execute(f"RESET ALL; SET default_transaction_read_only = '{yes}'".encode())
            self.assertEqual(self.refusal("CREATE TABLE never (n INT)").sqlstate, "25006")
        self.assertEqual(self.refusal("SET default_transaction_read_only = banana").sqlstate, "22023")
        self.assertEqual(self.refusal("SET datestyle = 'ISO, DMY'").sqlstate, "0A000")
        for option in ("default_transaction_read_only=banana", "TimeZone=Mars/Olympus"):
            with self.assertRaisesRegex(psycopg.OperationalError, "invalid value"):
                self.connect(options="-c " + option)

    def test_a_zone_may_be_an_offset_with_minutes(self) -> None:
        sql = b"SELECT t, t::TIMESTAMP, current_setting('timezone') FROM (SELECT TIMESTAMPTZ '2026-01-01 00:00:00Z' t)"
        self.db.execute("SET TIME ZONE 'GMT-05:30'; BEGIN; SET TIME ZONE 'UTC'; ROLLBACK")
        for db in (self.db, self.connect(options="-c TimeZone=GMT-05:30")):
            result = db.pgconn.exec_(sql)
            expected = [b"2026-01-01 05:30:00+05:30", b"2026-01-01 05:30:00", b"GMT-05:30"]
            self.assertEqual([result.get_value(0, column) for column in range(3)], expected)

    def test_set_config_acts_only_where_it_is_sure_to_run(self) -> None:
        call = "set_config('timezone', 'Asia/Tokyo', false)"
        for sql in (f"{call} WHERE false", f"{call} LIMIT 0", f"if(false, {call}, '')", f"{call}, error('no')"):
            self.assertEqual(self.refusal("SELECT " + sql).sqlstate, "0A000")
        self.assertEqual(self.rows("SHOW timezone"), [("UTC",)])
        self.rows(f"SELECT {call}, set_config('application_name', 'brief', true)")
        self.assertEqual(self.rows("SHOW timezone") + self.rows("SHOW application_name"), [("Asia/Tokyo",), ("",)])

    def test_a_savepoint_takes_later_cursors_with_it(self) -> None:
        self.db.execute("BEGIN; DECLARE early CURSOR FOR SELECT 1; SAVEPOINT s; DECLARE late CURSOR FOR SELECT 2")
        self.db.execute("ROLLBACK TO s")
        self.assertEqual(self.rows("FETCH early"), [(1,)])
        self.assertEqual(self.refusal("FETCH late").sqlstate, "34000")

    def test_ctes_have_limits(self) -> None:
        def many(count: int, body: str = "SELECT 1") -> str:
            return "WITH " + ", ".join(f"c{n} AS MATERIALIZED ({body})" for n in range(count))

        nested = "WITH c AS (" * 30 + "SELECT 1" + ") FROM c" * 29 + ")"
        for ending in (" SELECT 'ana'", " SELECT current_user"):
            self.assertEqual(self.rows(many(50) + ending), [("ana",)])
            for start in (many(257), many(200, "SELECT " + "1, " * 200), nested):
                self.assertEqual(self.refusal(start + ending).sqlstate, "54000")

    def test_wrong_passwords_lock_nobody_out(self) -> None:
        for _ in range(12):
            with self.assertRaisesRegex(psycopg.OperationalError, "password authentication failed"):
                self.connect(password="guess")
        self.assertEqual(self.connect().execute("SELECT 1").fetchall(), [(1,)])

    def test_a_pipeline_skips_to_its_sync_after_an_error(self) -> None:
        with self.assertRaises(psycopg.errors.UndefinedTable), self.db.pipeline():
            self.db.execute("SELECT * FROM nowhere")
            self.db.execute("SET application_name = 'skipped'")
        self.assertEqual(self.rows("SHOW application_name"), [("",)])

    def test_cursors(self) -> None:
        for binary in (False, True):
            with self.db.transaction(), self.db.cursor("all orders", binary=binary) as cursor:
                cursor.execute("SELECT id FROM orders WHERE id > %s ORDER BY id", [10])
                self.assertEqual(cursor.fetchmany(2), [(11,), (12,)])
                cursor.scroll(3000)
                self.assertEqual(cursor.fetchone(), (3013,))
                cursor.scroll(4000, mode="absolute")
                self.assertEqual([row[0] for row in cursor], list(range(4011, 5001)))
        self.db.execute(
            "BEGIN; DECLARE held CURSOR WITH HOLD FOR FROM range(9); DECLARE brief CURSOR FOR SELECT 1; END"
        )
        self.assertEqual(self.rows("FETCH 2 held"), [(0,), (1,)])
        self.assertEqual(self.refusal("FETCH PRIOR FROM held").sqlstate, "55000")
        self.assertEqual(self.refusal("FETCH brief").sqlstate, "34000")

    def test_a_waiting_cursor_keeps_no_query_from_its_source(self) -> None:
        rows = "WITH RECURSIVE r(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM r WHERE n < 60000)"
        script = f"CREATE TABLE wide (n INTEGER, t TEXT); {rows} INSERT INTO wide SELECT n, printf('%0200d', n) FROM r"
        self.node.add_source("narrow", write_sqlite(self.scratch / "narrow.sqlite", script), "--option=connections=1")
        first, second = self.connect("boss"), self.connect("boss")
        first.execute("BEGIN; DECLARE a CURSOR FOR FROM wide; DECLARE b CURSOR FOR FROM wide")
        self.assertEqual(second.execute("SELECT count(*) FROM wide").fetchall(), [(60000,)])
        for name in "ab":
            self.assertEqual([row[0] for row in first.execute(f"FETCH ALL {name}".encode())], list(range(1, 60001)))

    def test_cancel(self) -> None:
        done = threading.Event()

        def keep_cancelling() -> None:
            while not done.wait(0.2):
                self.db.cancel_safe()

        with ThreadPoolExecutor() as pool:
            pool.submit(keep_cancelling)
            try:
                self.assertEqual(self.refusal(ENDLESS).sqlstate, "57014")
            finally:
                done.set()
        self.db.cancel_safe()  # One that finds no query must not hit the next.
        self.assertEqual(self.rows("SELECT count(*) FROM orders"), [(5000,)])

    def test_two_hundred_clients_at_once(self) -> None:
        all_in = threading.Barrier(200)

        def look_up(key: int) -> list[tuple[object, ...]]:
            with self.node.connect() as db:
                all_in.wait(120)
                return db.execute("SELECT name, %s FROM customers WHERE id = 1", [key]).fetchall()

        with ThreadPoolExecutor(200) as pool:
            self.assertEqual(list(pool.map(look_up, range(200))), [[("Ana", key)] for key in range(200)])
