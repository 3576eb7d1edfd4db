"""How fast a new source is learned of along twenty nodes in a chain, and what their links carry while idle."""

import contextlib
import itertools
import sqlite3
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import AQUES, Report, build, init_node, output, serve

NODES = 20
ROUNDS = 5
IDLE_SECONDS = 10
MANY_TABLES = 2000


def make_database(path: Path, tables: int) -> Path:
    with contextlib.closing(sqlite3.connect(path)) as database:
        statements = "".join(f"CREATE TABLE {path.stem}_{i} AS SELECT {i} AS n;" for i in range(tables))
        database.executescript(f"BEGIN; {statements} COMMIT;")
    return path


def seconds_to_answer(chain: list[Path], database: Path) -> float:
    """From before the command that adds a source at one end, until the other end has answered a query of it."""
    started = time.perf_counter()
    output(AQUES, "source", "add", chain[0], database.stem, database, "--share-onward")
    query = [str(AQUES), "query", "--node", str(chain[-1]), f"FROM {database.stem}_0"]
    while subprocess.run(query, capture_output=True, check=False).returncode != 0:
        if time.perf_counter() > started + 60:
            raise RuntimeError("the far end never learned of the source")
    return time.perf_counter() - started


def bytes_on_links(ports: list[int]) -> int:
    """What the connections to these ports have carried, both ways, as the kernel counts it."""
    sockets = output("ss", "-tinH", " or ".join(f"sport = :{port}" for port in ports)).split()
    return sum(int(word.split(":")[1]) for word in sockets if word.startswith(("bytes_sent:", "bytes_received:")))


def idle_rate(ports: list[int]) -> float:
    """Bytes a second on one link."""
    time.sleep(1)
    before = bytes_on_links(ports)
    time.sleep(IDLE_SECONDS)
    return (bytes_on_links(ports) - before) / IDLE_SECONDS / (NODES - 1)


def main() -> None:
    build("aques")
    report = Report()
    with contextlib.ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        chain = [root / f"n{i}" for i in range(NODES)]
        for node in chain:
            init_node(node)
            stack.enter_context(serve(node))
        ids = {node: output(AQUES, "id", node) for node in chain}
        for one, other in itertools.pairwise(chain):
            output(AQUES, "peer", "add", one, ids[other])
            output(AQUES, "peer", "add", other, ids[one])
        ports = [int(text.split(":")[1].split("/")[0]) for text in ids.values()]
        seconds_to_answer(chain, make_database(root / "first.db", 1))  # The links are up once this has come through.

        times = [seconds_to_answer(chain, make_database(root / f"small{i}.db", 1)) for i in range(ROUNDS)]
        report.figure("new source to first answer, 19 hops away: median", statistics.median(times), "s")
        report.figure("  the slowest", max(times), "s", at_most=2)
        few = idle_rate(ports)
        large = seconds_to_answer(chain, make_database(root / "large.db", MANY_TABLES))
        report.figure(f"  with {MANY_TABLES} tables", large, "s", at_most=2)
        many = idle_rate(ports)
        report.figure(f"idle traffic on one link, with {ROUNDS + 1} tables", few, "B/s")
        report.figure(f"  with {MANY_TABLES} more", many, "B/s")
        report.figure("  ratio", many / few, "x", at_most=1.1)
    report.finish()


if __name__ == "__main__":
    main()
