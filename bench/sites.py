"""Spreads a data set over PostgreSQL databases, MySQL databases and folders of Parquet files."""

import contextlib
import fcntl
import signal
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from dataset import Dataset
from harness import DATA, output, psql, server
from trino import bench_environment

# Settings for a machine of 16 GB or more whose data fits in memory. All systems are measured on the same servers.
SERVER_OPTIONS = {
    "postgres": (
        "--shared_buffers=4GB",
        "--effective_cache_size=12GB",
        "--work_mem=64MB",
        "--maintenance_work_mem=512MB",
        "--random_page_cost=1.1",
        "--jit=off",
        "--wal_level=minimal",
        "--max_wal_senders=0",
    ),
    "mysql": ("--innodb-buffer-pool-size=1G", "--tls-version=", "--secure-file-priv="),
}

Address = tuple[str, int]


@dataclass(frozen=True)
class Source:
    name: str
    kind: Literal["postgres", "mysql", "parquet"]
    tables: tuple[str, ...]


@contextlib.contextmanager
def shared_server(kind: str, name: str, *options: str) -> Iterator[int]:
    """Starts the server, unless another run of the benchmark is holding it."""
    with (DATA / f"{name}.port").open("a+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except BlockingIOError:
            is_ours = False
        if not is_ours:
            file.seek(0)
            yield int(file.read())
            return
        file.truncate(0)
        with server(kind, name, *SERVER_OPTIONS[kind], *options) as port:
            print(port, file=file, flush=True)
            yield port


class Sites:
    """A data set's running servers."""

    def __init__(
        self, dataset: Dataset, ports: dict[str, int], name: str, far: Mapping[str, Address] | None = None
    ) -> None:
        """Their data is kept under `name`. The sources in `far` are on other servers than these."""
        self.dataset = dataset
        self.ports = ports
        self.name = name
        self.far = far or {}

    def address(self, source: Source) -> Address:
        return self.far.get(source.name) or ("127.0.0.1", self.ports[source.kind])

    def postgres_url(self, database: str) -> str:
        return f"postgresql://postgres@127.0.0.1:{self.ports['postgres']}/{database}"

    def folder(self, source: Source) -> Path:
        return DATA / f"{self.name}-{source.kind}" / source.name

    def url(self, source: Source) -> str:
        """The source as AQuES names it."""
        if source.kind == "postgres":
            return self.postgres_url(source.name)
        if source.kind == "mysql":
            return f"mysql://root@127.0.0.1:{self.ports['mysql']}/{source.name}"
        return str(self.folder(source))

    def hold(self, placements: Mapping[str, Iterable[Source]]) -> None:
        """Prints each placement's options for `aques query`, and waits for Ctrl-C."""
        for name, sources in placements.items():
            print(f"{name}:", *(f"-s {source.name}={self.url(source)}" for source in sources), flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            signal.pause()

    def mysql(self, *statements: str) -> None:
        client = bench_environment() / "bin" / "mysql"
        port = f"--port={self.ports['mysql']}"
        output(client, "--no-defaults", "--user=root", "--host=127.0.0.1", port, "--execute", ";".join(statements))

    def load(self, source: Source) -> None:
        """Fills the source, unless an earlier run has."""
        loaded = self.folder(source).with_suffix(".loaded")
        if loaded.exists():
            return
        print(f"Loading {source.name}; later runs reuse it.", flush=True)
        {"postgres": self.load_postgres, "mysql": self.load_mysql, "parquet": self.load_parquet}[source.kind](source)
        loaded.touch()

    def warm(self, source: Source) -> None:
        """Reads the source into its server's cache."""
        if source.kind == "postgres":
            relations = "pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')"
            psql(self.url(source), f"SELECT extensions.pg_prewarm(oid) FROM {relations}")
        elif source.kind == "mysql":
            self.mysql(f"USE {source.name}", f"CHECKSUM TABLE {', '.join(source.tables)}")

    @contextlib.contextmanager
    def exported(self, table: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=DATA) as scratch:
            file = Path(scratch) / "rows.csv"
            self.dataset.query(f"COPY {table} TO '{file}' (HEADER false, NULLSTR 'NULL')")
            yield file

    def index(self, table: str) -> list[str]:
        columns = self.dataset.indexes.get(table)
        return [f"CREATE INDEX {table}_index ON {table} ({columns})"] if columns else []

    def load_postgres(self, source: Source) -> None:
        name = source.name
        psql(
            self.postgres_url("postgres"),
            "SET client_min_messages = warning",
            f"DROP DATABASE IF EXISTS {name}",
            f"CREATE DATABASE {name}",
        )
        psql(self.url(source), "CREATE SCHEMA extensions", "CREATE EXTENSION pg_prewarm SCHEMA extensions")
        for table in source.tables:
            with self.exported(table) as file:
                psql(
                    self.url(source),
                    "BEGIN",
                    f"CREATE TABLE {table} ({self.dataset.definition(table)})",
                    f"COPY {table} FROM '{file}' (FORMAT csv, NULL 'NULL', FREEZE)",
                    f"ALTER TABLE {table} ADD PRIMARY KEY ({self.dataset.primary_keys[table]})",
                    *self.index(table),
                    "COMMIT",
                    f"VACUUM ANALYZE {table}",
                )
        psql(self.url(source), "CHECKPOINT")

    def load_mysql(self, source: Source) -> None:
        self.mysql(f"DROP DATABASE IF EXISTS {source.name}", f"CREATE DATABASE {source.name}")
        for table in source.tables:
            columns = self.dataset.definition(table)
            with self.exported(table) as file:
                self.mysql(
                    f"USE {source.name}",
                    f"CREATE TABLE {table} ({columns}, PRIMARY KEY ({self.dataset.primary_keys[table]}))",
                    f"LOAD DATA INFILE '{file}' INTO TABLE {table} FIELDS TERMINATED BY ',' ENCLOSED BY '\"' ESCAPED BY ''",
                    *self.index(table),
                    f"ANALYZE TABLE {table}",
                )

    def load_parquet(self, source: Source) -> None:
        for table in source.tables:
            folder = self.folder(source) / table
            folder.mkdir(parents=True, exist_ok=True)
            self.dataset.query(f"COPY {table} TO '{folder}/rows.parquet'")


@contextlib.contextmanager
def sites(dataset: Dataset, sources: Iterable[Source], name: str = "", options: Sequence[str] = ()) -> Iterator[Sites]:
    """Runs the servers that these sources need, with the sources loaded and in cache."""
    dataset.generate()
    name = name or dataset.name
    distinct = list(dict.fromkeys(sources))
    with contextlib.ExitStack() as stack:
        kinds = {source.kind for source in distinct if source.kind in SERVER_OPTIONS}
        ports: dict[str, int] = {
            kind: stack.enter_context(shared_server(kind, f"{name}-{kind}", *options)) for kind in kinds
        }
        running = Sites(dataset, ports, name)
        for source in distinct:
            running.load(source)
        for source in distinct:
            running.warm(source)
        yield running
