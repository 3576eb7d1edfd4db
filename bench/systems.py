"""The systems that are compared. Each becomes a function from a query to its rows, over the same sources."""

import contextlib
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dataset import Row, parse_csv
from harness import AQUES, init_node, output, psql, serve
from sites import Sites, Source
from trino import Client, Properties, trino

CUT_OFF_SECONDS = 45

# Raises TimeoutError if the query is cut off, and RuntimeError if it fails.
Ask = Callable[[str], list[Row]]


@contextlib.contextmanager
def aques_node(sites: Sites, sources: Sequence[Source]) -> Iterator[Path]:
    """Serves a new node, which has listed its sources' tables and learned nothing."""
    with tempfile.TemporaryDirectory() as scratch:
        node = Path(scratch) / "bench"
        init_node(node)
        for source in sources:
            output(AQUES, "source", "add", node, source.name, sites.url(source), "--no-check")
        with serve(node):
            output(AQUES, "query", "--node", node, "SHOW TABLES")
            yield node


def ask_aques(node: Path) -> Ask:
    def ask(sql: str) -> list[Row]:
        command = [str(AQUES), "query", "--node", str(node), "--format=csv", "-f", "-"]
        try:
            done = subprocess.run(
                command, input=sql, capture_output=True, text=True, check=False, timeout=CUT_OFF_SECONDS
            )
        except subprocess.TimeoutExpired as expired:
            raise TimeoutError from expired
        if done.returncode != 0:
            raise RuntimeError(done.stderr.strip())
        return parse_csv(done.stdout)[1:]

    return ask


def trino_server(sites: Sites, sources: Sequence[Source]) -> contextlib.AbstractContextManager[Client]:
    """Runs Trino with a catalog for each database. The connectors keep their defaults."""
    catalogs: dict[str, Properties] = {}
    for source in sources:
        if source.kind == "postgres":
            host, port = sites.address(source)
            url = f"jdbc:postgresql://{host}:{port}/{source.name}"
            catalogs[source.name] = {"connector.name": "postgresql", "connection-url": url}
            catalogs[source.name]["connection-user"] = "postgres"
        elif source.kind == "mysql":
            url = f"jdbc:mysql://127.0.0.1:{sites.ports['mysql']}"
            catalogs[source.name] = {"connector.name": "mysql", "connection-url": url, "connection-user": "root"}
    return trino(catalogs)


def ask_trino(client: Client, sites: Sites, sources: Sequence[Source]) -> Ask:
    """Gives the tables their bare names through views, which Trino expands before it optimizes."""
    schema = "_".join(source.name for source in sources)
    client.query(f"CREATE SCHEMA memory.{schema}")
    for source in sources:
        home = {"postgres": f"{source.name}.public", "mysql": f"{source.name}.{source.name}", "parquet": "hive.files"}
        for table in source.tables:
            name = f"{home[source.kind]}.{table}"
            if source.kind == "parquet":
                place = f"format = 'PARQUET', external_location = '{(sites.folder(source) / table).as_uri()}'"
                client.query(f"CREATE TABLE {name} ({sites.dataset.definition(table)}) WITH ({place})")
                client.query(f"ANALYZE {name}")
            client.query(f"CREATE VIEW {table} AS SELECT * FROM {name}", schema)

    def ask(sql: str) -> list[Row]:
        rows = client.query(sql, schema, CUT_OFF_SECONDS)
        return [[None if value is None else str(value) for value in row] for row in rows]

    return ask


def create_foreign_tables(sites: Sites, sources: Sequence[Source]) -> str:
    """Gives the URL of a database of analyzed foreign tables, which later runs reuse."""
    port = sites.ports["postgres"]
    # Over the Unix socket, so that the answers are not counted as bytes from the sources.
    url = f"postgresql://postgres@/federation?host={sites.folder(sources[0]).parent}&port={port}"
    if not psql(sites.postgres_url("postgres"), "SELECT 1 FROM pg_database WHERE datname = 'federation'"):
        psql(sites.postgres_url("postgres"), "CREATE DATABASE federation")
    if not psql(url, "SELECT 1 FROM pg_foreign_server"):
        print("Analyzing the foreign tables; later runs reuse them.", flush=True)
        statements = ["CREATE EXTENSION postgres_fdw"]
        for source in sources:
            name = source.name
            host, far_port = sites.address(source)
            options = f"host '{host}', port '{far_port}', dbname '{name}', use_remote_estimate 'on', fetch_size '10000'"
            statements += [
                f"CREATE SERVER {name} FOREIGN DATA WRAPPER postgres_fdw OPTIONS ({options})",
                f"CREATE USER MAPPING FOR postgres SERVER {name} OPTIONS (user 'postgres')",
                f"IMPORT FOREIGN SCHEMA public FROM SERVER {name} INTO public",
                f"ANALYZE {', '.join(source.tables)}",
            ]
        psql(url, "BEGIN", *statements, "COMMIT")
    psql(url, *(f"ALTER SERVER {source.name} OPTIONS (SET port '{sites.address(source)[1]}')" for source in sources))
    return url


@contextlib.contextmanager
def postgres_fdw(sites: Sites, sources: Sequence[Source]) -> Iterator[Ask]:
    """Asks through one psql session, which keeps its connections to the sources."""
    command = ["psql", "-Xq", create_foreign_tables(sites, sources)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True) as session:

        def ask(sql: str) -> list[Row]:
            assert session.stdin and session.stdout
            print(f"COPY ({sql}) TO STDOUT (FORMAT csv);\n\\echo SQLSTATE :SQLSTATE", file=session.stdin, flush=True)
            text = ""
            for line in session.stdout:
                if line == "SQLSTATE 00000\n":
                    return parse_csv(text)
                if line.startswith("SQLSTATE "):
                    break
                text += line
            # psql does not keep the SQLSTATE of a COPY that fails midway.
            raise TimeoutError if "due to statement timeout" in text else RuntimeError(text.strip())

        print(f"SET statement_timeout = '{CUT_OFF_SECONDS}s';", file=session.stdin)
        for source in sources:
            for table in source.tables:
                ask(f"SELECT * FROM {table} LIMIT 1")
        yield ask
