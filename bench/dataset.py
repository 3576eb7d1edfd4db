"""A TPC data set: generated once, and kept as the DuckDB file that sources are filled from."""

import csv
import io
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import DATA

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
    generator: Callable[[Path], object]  # writes the DuckDB file, and may leave others beside it
    primary_keys: dict[str, str]  # of every table
    indexes: dict[str, str]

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
            whole = Path(scratch) / "generated.duckdb"
            self.generator(whole)
            whole.rename(self.file)
