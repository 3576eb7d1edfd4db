"""Streams 6 million PostgreSQL rows beside psql, and measures a trivial query and an idle node."""

import argparse
import os
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import AQUES, PROJECT, Report, build, init_node, measure, output, psql, serve, server

TPCH = PROJECT / "tests" / "tpch"
SCAN = "SELECT * FROM lineitem"
DIGEST = "SELECT count(*), sum(l_orderkey), sum(l_extendedprice), sum(length(l_comment)), max(l_shipdate) FROM {}"
IDLE_SECONDS = 5


def load(url: str, scratch: Path) -> None:
    """Fills TPC-H's line items at scale 1, unless an earlier run has."""
    if psql(url, "SELECT to_regclass('lineitem')"):
        return
    print("Generating and loading the rows; later runs reuse them.", flush=True)
    rows = scratch / "lineitem.csv"
    schema = (TPCH / "schema.sql").read_text()
    generate = (TPCH / "generate.sql").read_text()
    output("duckdb", "-c", f"SET VARIABLE scale = 1; {schema} {generate} COPY lineitem TO '{rows}'")
    psql(
        url,
        "BEGIN",
        schema,
        f"COPY lineitem FROM '{rows}' (FORMAT csv, HEADER, FREEZE)",
        "ANALYZE",
        "COMMIT",
        "CHECKPOINT",
    )
    rows.unlink()


def scan(report: Report, scratch: Path, repeats: int) -> None:
    with server("postgres", "scan") as port:
        url = f"postgresql://postgres@127.0.0.1:{port}/postgres"
        load(url, scratch)
        expected = psql(url, DIGEST.format("lineitem"))
        file = scratch / "lineitem.parquet"
        copies, exports = [], []
        for _ in range(repeats):
            copies.append(measure("psql", "-X", url, "-c", "COPY lineitem TO STDOUT (FORMAT binary)"))
            file.unlink(missing_ok=True)
            exports.append(measure(AQUES, "query", "-s", f"pg={url}", "-o", file, SCAN))
        if output("duckdb", "-list", "-noheader", "-c", DIGEST.format(f"'{file}'")) != expected:
            raise RuntimeError("the Parquet file does not hold PostgreSQL's rows")
        csv = measure(AQUES, "query", "-s", f"pg={url}", "--format", "csv", SCAN)

    copy_seconds = median(run.seconds for run in copies)
    export_seconds = median(run.seconds for run in exports)
    report.figure("rows", int(expected.partition("|")[0]) / 1e6, "million")
    report.figure("psql, binary COPY to /dev/null", copy_seconds, "s")
    report.figure("aques, to a Parquet file", export_seconds, "s")
    report.figure("  against psql", export_seconds / copy_seconds, "times", at_most=1.3)
    report.figure("  processor time", median(run.cpu_seconds for run in exports), "s")
    report.figure("  peak memory", max(run.peak_mb for run in exports), "MB")
    report.figure("  file size", file.stat().st_size / 1e6, "MB")
    report.figure("aques, as CSV to /dev/null", csv.seconds, "s")
    report.figure("  peak memory", csv.peak_mb, "MB", at_most=300)


def trivial_query_ms(*arguments: str | Path) -> float:
    return 1000 * median(measure(AQUES, "query", *arguments, "SELECT 1").seconds for _ in range(21))


def start_seconds(node: Path, kill: bool) -> float:
    """From launch to the answer of a first query, the slowest of several starts that each follow a stop."""
    times = []
    for _ in range(6):
        started = time.perf_counter()
        with serve(node) as process:
            measure(AQUES, "query", "--node", node, "SELECT 1")
            times.append(time.perf_counter() - started)
            if kill:
                process.kill()
    return max(times[1:])


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def idle(report: Report, scratch: Path) -> None:
    node, peer = scratch / "office", scratch / "depot"
    for folder in (node, peer):
        init_node(folder)
        data = scratch / f"{folder.name}.csv"
        data.write_text("n\n1\n")
        output(AQUES, "source", "add", folder, folder.name, data, "--share")
    output(AQUES, "peer", "add", node, output(AQUES, "id", peer))
    output(AQUES, "peer", "add", peer, output(AQUES, "id", node))

    report.figure('aques query "SELECT 1"', trivial_query_ms(), "ms", at_most=100)
    with serve(peer):
        report.figure("a node's start, to its first answer", start_seconds(node, kill=False), "s", at_most=0.3)
        report.figure("  after kill -9", start_seconds(node, kill=True), "s", at_most=0.3)
        with serve(node) as process:
            report.figure('aques query --node DIR "SELECT 1"', trivial_query_ms("--node", node), "ms")
            measure(AQUES, "query", "--node", node, "SELECT * FROM office.office")
            before = cpu_seconds(process.pid)
            time.sleep(IDLE_SECONDS)
            share = 100 * (cpu_seconds(process.pid) - before) / IDLE_SECONDS
            report.figure("an idle node with a source and a peer, of one core", share, "%", at_most=1)
            report.figure("  resident memory", resident_mb(process.pid), "MB", at_most=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="runs of each scan, whose median counts")
    arguments = parser.parse_args()
    build("aques")
    report = Report()
    with tempfile.TemporaryDirectory() as scratch:
        scan(report, Path(scratch), arguments.repeats)
        idle(report, Path(scratch))
    report.finish()


if __name__ == "__main__":
    main()
