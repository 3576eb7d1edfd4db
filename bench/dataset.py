"""A TPC data set: generated once by Trino, and kept as the DuckDB file that sources are filled from."""

import csv
import io
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import DATA
from trino import Properties, trino

Row = list[str | None]


def parse_csv(text: str) -> list[Row]:
    """An empty field is NULL unless it is quoted."""
    rows = csv.reader(io.StringIO(text, newline=""), quoting=csv.QUOTE_NOTNULL)
    return [list(row) or [None] for row in rows]


def duckdb(sql: str, *arguments: str | Path) -> list[Row]:
    command = ["duckdb", "-init", "/dev/null", "-bail", "-csv", "-noheader", "-nullvalue", "", *arguments]
    return parse_csv(subprocess.run(command, input=sql, check=True, stdout=subprocess.PIPE, text=True).stdout)


@dataclass
class Dataset:
    name: str
    catalog: Properties  # Trino's generator
    scale: str  # the generator's schema
    primary_keys: dict[str, str]  # of every table
    indexes: dict[str, str]
    schema: str = ""  # CREATE TABLE statements; without them, the generator's types are kept

    @property
    def file(self) -> Path:
        return DATA / f"{self.name}.duckdb"

    def query(self, sql: str) -> list[Row]:
        return duckdb(sql, "-readonly", self.file)

    def columns(self, table_or_query: str) -> list[tuple[str, str]]:
        """The name and type of each column."""
        return [(str(row[0]), str(row[1])) for row in self.query(f"DESCRIBE {table_or_query}")]

    def definition(self, table: str) -> str:
        """A table's columns, for CREATE TABLE in PostgreSQL, MySQL or Trino."""
        lengths = self.query(f"SELECT greatest(max(length(COLUMNS(*)::VARCHAR)), 1) FROM {table}")[0]
        return ", ".join(
            f"{name} {kind}({length})" if kind == "VARCHAR" else f"{name} {kind}"
            for (name, kind), length in zip(self.columns(table), lengths, strict=True)
        )

    def generate(self) -> None:
        """Makes the file, unless an earlier run has."""
        if self.file.exists():
            return
        print(f"Generating {self.name}; later runs reuse it.", flush=True)
        DATA.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=DATA) as scratch:
            script = [self.schema]
            with trino({"generator": self.catalog}) as client:
                for table in self.primary_keys:
                    source, folder = f"generator.{self.scale}.{table}", Path(scratch) / table
                    described = client.query(f"DESCRIBE {source}")
                    columns = ", ".join(without_padding(name, kind) for name, kind, *_ in described)
                    client.query(
                        f"CREATE TABLE hive.files.{table} WITH (format = 'PARQUET', external_location = "
                        f"'{folder.as_uri()}') AS SELECT {columns} FROM {source}"
                    )
                    fill = f"INSERT INTO {table}" if self.schema else f"CREATE TABLE {table} AS"
                    script.append(f"{fill} FROM read_parquet('{folder}/[!.]*') ORDER BY {self.primary_keys[table]};")
            whole = Path(scratch) / self.file.name
            duckdb("\n".join(script), whole)
            whole.rename(self.file)


def without_padding(column: str, kind: str) -> str:
    """Engines disagree on CHAR's padding, so all text is VARCHAR."""
    return f"rtrim(CAST({column} AS varchar)) AS {column}" if kind.startswith("char") else column
