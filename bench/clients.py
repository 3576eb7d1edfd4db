"""Times lookups, a million rows and 200 clients over the PostgreSQL protocol, beside postgres_fdw."""

import argparse
import contextlib
import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from harness import AQUES, Report, build, init_node, output, psql, serve, server

ORDERS = 1_000_000
CUSTOMERS = 100_000
CLIENTS = 200
PASSWORD = "bench"
# Each client of postgres_fdw takes a connection of its own to each source.
SERVER_OPTIONS = ("--shared_buffers=1GB", f"--max_connections={4 * CLIENTS}", "--jit=off", "--random_page_cost=1.1")

TABLES = {
    "sales": f"""
        CREATE TABLE orders AS SELECT n AS id, 1 + (n::bigint * 7919 % {CUSTOMERS})::int AS customer,
          (n::bigint * 31 % 100000 / 100.0)::numeric(12, 2) AS total, date '2020-01-01' + n % 2000 AS placed,
          md5(n::text) AS note FROM generate_series(1, {ORDERS}) n;
        ALTER TABLE orders ADD PRIMARY KEY (id)""",
    "crm": f"""
        CREATE TABLE customers AS SELECT n AS id, 'Customer ' || n AS name, 'City ' || n % 500 AS city
          FROM generate_series(1, {CUSTOMERS}) n;
        ALTER TABLE customers ADD PRIMARY KEY (id)""",
}
LOOKUP = "SELECT * FROM sales.orders WHERE id = :key"
JOINED = "SELECT o.total, c.name FROM sales.orders o JOIN crm.customers c ON c.id = o.customer WHERE o.id = :key"
MILLION = "SELECT * FROM sales.orders"


def database(port: int, name: str) -> str:
    return f"postgresql://postgres@127.0.0.1:{port}/{name}"


def load(port: int) -> None:
    """Fills the sources, unless an earlier run has."""
    for name, statements in TABLES.items():
        if not psql(database(port, "postgres"), f"SELECT 1 FROM pg_database WHERE datname = '{name}'"):
            psql(database(port, "postgres"), "DROP DATABASE IF EXISTS draft", "CREATE DATABASE draft")
            psql(database(port, "draft"), statements, "VACUUM (FREEZE, ANALYZE)", "CHECKPOINT")
            psql(database(port, "postgres"), f"ALTER DATABASE draft RENAME TO {name}")


def postgres_fdw(port: int, remote_estimates: bool) -> str:
    """Makes a database of analyzed foreign tables, and gives its URL."""
    name = f"federation_{remote_estimates}".lower()
    quietly = "SET client_min_messages = warning"
    psql(database(port, "postgres"), quietly, f"DROP DATABASE IF EXISTS {name}", f"CREATE DATABASE {name}")
    statements = ["CREATE EXTENSION postgres_fdw"]
    for source in TABLES:
        place = f"host '127.0.0.1', port '{port}', dbname '{source}'"
        tuning = f"use_remote_estimate '{remote_estimates}', fetch_size '10000'"
        statements += [
            f"CREATE SERVER {source} FOREIGN DATA WRAPPER postgres_fdw OPTIONS ({place}, {tuning})",
            f"CREATE USER MAPPING FOR postgres SERVER {source} OPTIONS (user 'postgres')",
            f"CREATE SCHEMA {source}",
            f"IMPORT FOREIGN SCHEMA public FROM SERVER {source} INTO {source}",
        ]
    psql(database(port, name), *statements, "ANALYZE sales.orders, crm.customers")
    return database(port, name)


@contextlib.contextmanager
def aques(port: int, scratch: Path) -> Iterator[str]:
    """Serves a node with default settings, and gives the URL of a user who may read the sources."""
    node = scratch / "bench"
    init_node(node)
    for source in TABLES:
        output(AQUES, "source", "add", node, source, database(port, source))
    add_user = [str(AQUES), "user", "add", str(node), "bench", *(f"--grant={source}" for source in TABLES)]
    subprocess.run(add_user, input=PASSWORD, text=True, check=True, stdout=subprocess.DEVNULL)
    wire_port = json.loads((node / "aques.json").read_text())["port"] + 1
    with serve(node):
        yield f"postgresql://bench:{PASSWORD}@127.0.0.1:{wire_port}/bench"


def check_answers(url: str, peer: str) -> None:
    keys = (1, 77_777, ORDERS, ORDERS + 1)
    lookups = [sql.replace(":key", str(key)) for sql in (LOOKUP, JOINED) for key in keys]
    for statements in (lookups, [MILLION]):
        if sorted(psql(url, *statements).splitlines()) != sorted(psql(peer, *statements).splitlines()):
            raise RuntimeError(f"the answers differ from postgres_fdw's: {statements[0]}")


class Pgbench:
    """Runs one query again and again, with a random key each time."""

    def __init__(self, scratch: Path, protocol: str) -> None:
        self.script = scratch / "script.sql"
        self.protocol = protocol

    def per_second(self, url: str, sql: str, *options: str) -> float:
        """Raises if a client meets an error."""
        self.script.write_text(f"\\set key random(1, {ORDERS})\n{sql};\n")
        printed = output(
            "pgbench", "--no-vacuum", f"--protocol={self.protocol}", f"--file={self.script}", *options, url
        )
        found = re.search(r"failed transactions: 0 .*tps = ([\d.]+)", printed, re.DOTALL)
        if not found:
            raise RuntimeError(printed)
        return float(found[1])

    def compare(self, urls: list[str], sql: str, rounds: int, *options: str) -> tuple[float, float]:
        """The median rate of the first system, and of the best of the others. They take turns."""
        runs = [[self.per_second(url, sql, *options) for url in urls] for _ in range(rounds)]
        ours, *others = (median(rates) for rates in zip(*runs, strict=True))
        return ours, max(others)


def measure(report: Report, pgbench: Pgbench, urls: list[str], parts: list[str]) -> None:
    timed = {
        "lookup": ("a key lookup in one source", LOOKUP, "--time=2", 1),
        "joined": ("a lookup joined across two", JOINED, "--time=2", 1),
        "million": ("a million rows", MILLION, "--transactions=2", 2),
    }
    for title, sql, length, target in (timed[part] for part in parts if part in timed):
        ours, theirs = pgbench.compare(urls, sql, 3, length)
        report.figure(f"{title}: aques", 1000 / ours, "ms")
        report.figure("  postgres_fdw", 1000 / theirs, "ms")
        report.figure("  aques is faster", ours / theirs, "times", at_least=target)
    if "crowd" in parts:
        ours, theirs = pgbench.compare(urls, LOOKUP, 1, f"--client={CLIENTS}", "--transactions=250")
        report.figure(f"{CLIENTS} clients' lookups, with no error: aques", ours, "/s")
        report.figure("  postgres_fdw", theirs, "/s")
        report.figure("  aques is faster", ours / theirs, "times", at_least=1)


def main() -> None:
    parts = ["lookup", "joined", "million", "crowd"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--protocol", choices=["simple", "extended", "prepared"], default="simple")
    parser.add_argument("--hold", action="store_true", help="only run the servers, and print their URLs")
    arguments = parser.parse_args()
    build("aques")
    report = Report()
    with tempfile.TemporaryDirectory() as scratch, server("postgres", "clients", *SERVER_OPTIONS) as port:
        load(port)
        with aques(port, Path(scratch)) as url:
            urls = [url, postgres_fdw(port, remote_estimates=True), postgres_fdw(port, remote_estimates=False)]
            if arguments.hold:
                input("\n".join([*urls, "Press Enter to stop."]))
                return
            check_answers(url, urls[1])
            measure(report, Pgbench(Path(scratch), arguments.protocol), urls, arguments.parts)
    report.finish()


if __name__ == "__main__":
    main()
