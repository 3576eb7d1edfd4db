"""Passwords, grants and TLS."""

import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
from office import ENDLESS, PASSWORD, Node, OfficeTest, aques, eventually, write_sqlite

CATALOG_TABLES = ["pg_namespace", "pg_class", "pg_attribute", "pg_tables", "pg_stat_user_tables", "pg_roles"]
CATALOG_TABLES += [f"information_schema.{name}" for name in ("schemata", "tables", "columns", "table_privileges")]


class Users(OfficeTest):
    def login_failure(self, user: str, password: str) -> str:
        with self.assertRaises(psycopg.OperationalError) as caught:
            self.connect(user, password=password)
        return str(caught.exception)

    def test_a_wrong_name_fails_like_a_wrong_password(self) -> None:
        wrong = self.login_failure("ana", "guess")
        self.assertIn('password authentication failed for user "ana"', wrong)
        self.assertEqual(self.login_failure("eve", PASSWORD), wrong.replace('"ana"', '"eve"'))

    def test_only_a_verifier_is_stored(self) -> None:
        self.node.add_user("zoe@example.org", password="ﬁancée\u00a0Ⅸ")  # SASLprep changes three of these.
        self.connect("zoe@example.org", password="ﬁancée\u00a0Ⅸ", require_auth="scram-sha-256")
        self.assertNotIn(PASSWORD, (self.node.folder / "aques.json").read_text())
        self.assertRegex(aques("user", "list", self.node.folder), r"ana +\| crm, sales")
        with self.assertRaisesRegex(RuntimeError, "the password is empty"):
            self.node.add_user("lax", password="")

    def test_changes_reach_open_sessions(self) -> None:
        self.node.add_user("temp", "crm")
        idle, busy = self.connect("temp"), self.connect("temp")
        aques("user", "add", self.node.folder, "temp", "--grant=crm", "--grant=sales", "--keep-password")
        self.assertEqual(idle.execute("SELECT count(*) FROM orders").fetchall(), [(5000,)])
        with ThreadPoolExecutor() as pool:
            running = pool.submit(busy.execute, ENDLESS.encode())
            aques("user", "remove", self.node.folder, "temp")
            self.assertIsInstance(running.exception(), psycopg.OperationalError)
        self.assertRaises(psycopg.OperationalError, idle.execute, "SELECT 1")
        self.login_failure("temp", PASSWORD)
        self.assertEqual(self.rows("SELECT 1"), [(1,)])

    def test_a_grant_ends_with_its_source(self) -> None:
        file = write_sqlite(self.scratch / "brief.sqlite", "CREATE TABLE t (n INTEGER)")
        self.node.add_source("brief", file)
        self.node.add_user("ben", "brief")
        self.connect("ben").execute("FROM brief.t")
        aques("source", "remove", self.node.folder, "brief")
        self.node.add_source("brief", file)
        self.assertEqual(self.refusal("FROM brief.t", db=self.connect("ben")).sqlstate, "42P01")


class Secrecy(OfficeTest):
    """All that ana is told must be the same whether or not the sources that she may not read exist."""

    def everything_told(self) -> str:
        names = ["payroll.salaries", "salaries", "payroll", "salarys", "payroll.nothing", "payrol.salaries", "orders"]
        names += ["vault.secrets", "secrets", '"vault@depot".secrets', "down.anything", "local.plans", "plans"]
        forms = ["FROM {} LIMIT 1", "DESCRIBE {}", "EXPLAIN FROM {}", "SELECT wage FROM {}", "SHOW TABLES FROM {}"]
        forms += ["SELECT '{}'::regclass::oid", "PREPARE p AS FROM {}; DEALLOCATE p", "INSERT INTO {} VALUES (1)"]
        forms += ["FROM replicas({}, crm.customers)", "\\d {}"]
        commands = [form.format(name) for name in names for form in forms]
        commands += [f"SELECT * FROM {table} ORDER BY ALL" for table in CATALOG_TABLES]
        return self.node.psql(*commands, "SHOW TABLES", "SHOW ALL", "\\dn", "\\dt", "\\l")

    def test_a_source_without_a_grant_is_as_good_as_absent(self) -> None:
        depot = Node(self.scratch / "depot")
        for name, table in [("vault", "secrets"), ("stock", "parts")]:
            script = f"CREATE TABLE {table} (n INTEGER); INSERT INTO {table} VALUES (5)"
            depot.add_source(name, write_sqlite(self.scratch / f"{name}.sqlite", script), "--share")
        aques("peer", "add", depot.folder, aques("id", self.node.folder))
        aques("peer", "add", self.node.folder, aques("id", depot.folder))
        self.node.add_source("down", self.scratch / "missing.sqlite", "--no-check")
        (self.scratch / "orders.csv").write_text("id\n1\n")
        self.node.add_source("namesake", self.scratch / "orders.csv")
        self.node.add_user("ana", "crm", "sales", "stock")
        boss = self.connect("boss")
        boss.execute("CREATE TABLE plans AS SELECT 1 AS n")
        with depot.served():
            eventually(lambda: "n\n5\n" in self.node.psql("FROM stock.parts"))
            self.assertEqual(
                boss.execute("SELECT wage, n FROM payroll.salaries, vault.secrets").fetchall(), [(98765, 5)]
            )
            before = self.everything_told()
            for source in ("payroll", "down", "namesake"):
                aques("source", "remove", self.node.folder, source)
            aques("source", "remove", depot.folder, "vault")
            boss.execute("DROP TABLE plans")
            self.assertIn("stock|parts|table", before)
            self.assertEqual(before.splitlines(), self.everything_told().splitlines())


class Views(OfficeTest):
    def test_a_view_tells_nothing_of_the_source_behind_it(self) -> None:
        self.connect("boss").execute("CREATE VIEW bands AS SELECT wage // 1000 AS band FROM payroll.salaries")
        self.node.add_user("ana", "local")
        self.assertEqual(self.connect().execute("FROM bands").fetchall(), [(98,)])
        commands = ["EXPLAIN FROM bands", "EXPLAIN (ANALYZE, FORMAT json) FROM bands", "SELECT wag FROM bands"]
        commands += ["DESCRIBE bands", "\\d+ bands", "SELECT * FROM pg_views", "PREPARE p AS FROM bands", "EXECUTE p"]
        told = self.node.psql(*commands)
        (self.scratch / "hidden.sqlite").unlink()
        told += self.node.psql("FROM bands", *commands)
        self.assertNotRegex(told, "payroll|salaries|wage|earner|hidden")


class Tls(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.node = Node(self.scratch / "office")
        self.node.add_user("ana")

    def test_beyond_loopback_it_is_required(self) -> None:
        self.node.configure(wire_listen="0.0.0.0")
        own = self.node.folder / "tls.crt"
        with self.node.served():
            with self.assertRaisesRegex(psycopg.OperationalError, "only connections with TLS"):
                self.node.connect(sslmode="disable")
            with self.node.connect(sslmode="verify-full", sslrootcert=str(own), channel_binding="require") as db:
                self.assertEqual(len(db.execute("FROM range(200000)").fetchall()), 200000)
        first = own.read_text()
        self.assertEqual((self.node.folder / "tls.key").stat().st_mode & 0o077, 0)
        with self.node.served():
            self.assertEqual(own.read_text(), first)

    def test_the_operators_certificate(self) -> None:
        chain, key = str(self.scratch / "chain.pem"), str(self.scratch / "key.pem")
        self.node.configure(tls_certificate=chain, tls_key=key)
        with self.assertRaisesRegex(RuntimeError, "chain.pem"):
            aques("serve", self.node.folder)
        request = ["req", "-x509", "-newkey", "rsa:2048", "-sha384", "-noenc", "-subj", "/CN=127.0.0.1"]
        subprocess.run(["openssl", *request, "-out", chain, "-keyout", key], check=True, capture_output=True)
        with self.node.served():
            self.node.connect(sslmode="verify-full", sslrootcert=chain, channel_binding="require").close()
