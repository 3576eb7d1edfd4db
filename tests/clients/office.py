"""A served node with a few sources and users, as the tests of this folder need it."""

import contextlib
import json
import os
import random
import socket
import sqlite3
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import psycopg

AQUES = os.environ["AQUES_PROGRAM"]
FOLDER = Path(__file__).resolve().parent
PASSWORD = "open sesame"
PATIENCE_SECONDS = 60
ENDLESS = "SELECT count(*) FROM range(1000000000000000) t(n) WHERE n % 7 = 9 - n % 2"

Connection = psycopg.Connection[tuple[Any, ...]]


def aques(*words: str | Path, stdin: str = "") -> str:
    done = subprocess.run([AQUES, *words], input=stdin, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


def free_ports() -> int:
    """The first of a node's four, below those that the system hands out by itself."""
    while True:
        first = random.randrange(10000, 30000, 4)
        with contextlib.suppress(OSError):
            for port in range(first, first + 4):
                socket.create_server(("127.0.0.1", port)).close()
            return first


def eventually(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.05)


def write_sqlite(path: Path, script: str) -> Path:
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path


@contextlib.contextmanager
def postgres(folder: Path) -> Iterator[str]:
    """Runs a PostgreSQL server, and gives its URL."""
    port = free_ports()
    command = [str(FOLDER.parent / "support" / "server.sh"), "postgres", str(folder), str(port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        if server.stdout is None or server.stdout.readline() != "ready\n":
            raise RuntimeError("PostgreSQL did not start")
        yield f"postgresql://postgres@127.0.0.1:{port}/postgres"


class Node:
    def __init__(self, folder: Path, **settings: object) -> None:
        self.folder = folder
        self.port = free_ports() + 1
        aques("init", folder, "--name", folder.name, "--port", str(self.port - 1))
        self.configure(**settings)

    def configure(self, **settings: object) -> None:
        file = self.folder / "aques.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | settings))

    def add_source(self, name: str, url: str | Path, *more: str) -> None:
        aques("source", "add", self.folder, name, url, *more)

    def add_user(self, name: str, *grants: str, password: str = PASSWORD) -> None:
        rights = [grant if grant.startswith("--") else f"--grant={grant}" for grant in grants]
        aques("user", "add", self.folder, name, *rights, stdin=password + "\n")

    @contextlib.contextmanager
    def served(self) -> Iterator[subprocess.Popen[str]]:
        environment = os.environ | {"AQUES_LOG": "error", "TZ": "UTC"}
        with subprocess.Popen(
            [AQUES, "serve", self.folder], stdout=subprocess.PIPE, text=True, env=environment
        ) as node:
            try:
                if node.stdout is None or not node.stdout.readline().startswith("ready"):
                    raise RuntimeError("the node did not start")
                yield node
            finally:
                node.terminate()
            if node.wait() != 0:
                raise RuntimeError(f"the node ended with status {node.returncode}")

    def address(self, user: str = "ana", **more: str) -> str:
        place = {"host": "127.0.0.1", "port": str(self.port), "dbname": "anything", "user": user, "password": PASSWORD}
        return psycopg.conninfo.make_conninfo("", **(place | more))

    def connect(self, user: str = "ana", autocommit: bool = True, **more: str) -> Connection:
        return psycopg.connect(self.address(user, **more), autocommit=autocommit)

    def psql(self, *commands: str, user: str = "ana") -> str:
        """All that psql prints, errors too."""
        words = ["psql", "-XA", self.address(user), *(f"--command={command}" for command in commands)]
        return subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False).stdout


def office(scratch: Path, **settings: object) -> Node:
    """ana may read crm and sales, but not payroll. boss is the administrator."""
    node = Node(scratch / "office", **settings)
    customers = """CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT);
        INSERT INTO customers VALUES (1, 'Ana', 'Lima'), (2, 'O''Brien', NULL), (3, 'Zoë', 'Oslo');"""
    node.add_source("crm", write_sqlite(scratch / "crm.sqlite", customers))
    orders = """CREATE TABLE orders AS SELECT n::INT AS id, (1 + n % 3)::INT AS customer,
        (n / 100)::DECIMAL(12, 2) AS total, DATE '2026-01-01' + (n % 365)::INT AS placed FROM range(1, 5001) t(n);
        CREATE SCHEMA archive; CREATE TABLE archive."Old Orders" AS SELECT 7 AS id"""
    subprocess.run(["duckdb", scratch / "sales.duckdb", orders], check=True)
    node.add_source("sales", scratch / "sales.duckdb")
    salaries = "CREATE TABLE salaries (earner TEXT, wage INTEGER); INSERT INTO salaries VALUES ('Quentin', 98765);"
    node.add_source("payroll", write_sqlite(scratch / "hidden.sqlite", salaries))
    node.add_user("ana", "crm", "sales")
    node.add_user("boss", "--administrator")
    return node


class OfficeTest(unittest.TestCase):
    """Tests that share one running office."""

    scratch: ClassVar[Path]
    node: ClassVar[Node]

    @classmethod
    def setUpClass(cls) -> None:
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.node = office(cls.scratch)
        cls.enterClassContext(cls.node.served())

    def setUp(self) -> None:
        self.maxDiff = None
        self.db = self.connect()

    def connect(self, user: str = "ana", autocommit: bool = True, **more: str) -> Connection:
        return self.enterContext(contextlib.closing(self.node.connect(user, autocommit, **more)))

    def rows(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        return self.db.execute(sql.encode(), values or None).fetchall()

    def refusal(self, sql: str, *values: object, db: Connection | None = None) -> psycopg.errors.Diagnostic:
        with self.assertRaises(psycopg.Error, msg=sql) as caught:
            (db or self.db).execute(sql.encode(), values or None)
        return caught.exception.diag
