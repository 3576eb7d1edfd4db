"""Runs TPC-H over three sites behind 100 Mbit/s links, beside Trino and postgres_fdw."""

import argparse
import contextlib
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import tpch
from contest import Outcomes, Queries, add_options, count_faults, print_table, run, run_warm, speedup, warm_up
from dataset import Dataset
from harness import AQUES, DATA, Report, build, init_node, output, serve
from network import SUBNET, Network
from sites import Sites, shared_server, sites
from systems import ask_trino, postgres_fdw, trino_server
from trino import bench_environment

MEGABITS = 100
TARGET = 8
LINK_SECONDS = 30
OFFICE = "office"
SOURCES = tpch.PLACEMENTS["standard"]  # each at the place that has its name


@contextlib.contextmanager
def databases(network: Network, dataset: Dataset) -> Iterator[tuple[Sites, dict[str, str]]]:
    """Runs a server at each site, and an empty one at the office.

    Gives them as the office sees them, and each source's URL at its own site.
    """
    rules = DATA / "wan-hba.conf"
    rules.write_text(f"local all all trust\nhost all all 127.0.0.1/32 trust\nhost all all {SUBNET}.0/24 trust\n")
    options = ("--listen_addresses=*", f"--hba_file={rules}", "--shared_buffers=2GB")
    with contextlib.ExitStack() as stack:
        addresses, urls = {}, {}
        for source in SOURCES:
            with network.at(source.name):
                site = stack.enter_context(sites(dataset, [source], f"{dataset.name}-{source.name}", options))
            addresses[source.name] = (network.addresses[source.name], site.ports["postgres"])
            urls[source.name] = site.url(source)
        name = f"{dataset.name}-{OFFICE}"
        port = stack.enter_context(shared_server("postgres", f"{name}-postgres"))
        yield Sites(dataset, {"postgres": port}, name, addresses), urls


def await_tables(node: Path) -> None:
    tables = ", ".join(table for source in SOURCES for table in source.tables)
    command = [str(AQUES), "query", "--node", str(node), f"DESCRIBE FROM {tables}"]
    deadline = time.monotonic() + LINK_SECONDS
    while (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode != 0:
        if time.monotonic() > deadline:
            raise RuntimeError(done.stderr)
        time.sleep(0.1)


@contextlib.contextmanager
def nodes(network: Network, urls: dict[str, str]) -> Iterator[Path]:
    """Serves a new node at each place, all sharing with each other, and gives the office's."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        folders = {place: Path(scratch) / place for place in network.addresses}
        for place, folder in folders.items():
            with network.at(place):
                init_node(folder, network.addresses[place])
                if place in urls:
                    output(AQUES, "source", "add", folder, place, urls[place], "--share")
        for place, folder in folders.items():
            for other in folders.values():
                if other != folder:
                    output(AQUES, "peer", "add", folder, output(AQUES, "id", other))
            with network.at(place):
                stack.enter_context(serve(folder))
        for folder in folders.values():
            await_tables(folder)
        yield folders[OFFICE]


def run_systems(
    network: Network, dataset: Dataset, queries: Queries, options: argparse.Namespace
) -> dict[str, Outcomes]:
    """One system at a time. The links are slow for all but loading, analyzing and warming the peers."""
    columns = {}
    meter = network.bytes_sent
    with databases(network, dataset) as (office, urls):
        if options.hold:
            with network.limited(MEGABITS), nodes(network, urls) as node:
                print(f"aques query --node {node}", flush=True)
                office.hold({})
        if "aques" in options.systems:
            with network.limited(MEGABITS), nodes(network, urls) as node:
                columns["aques"] = run_warm(node, queries, options.repeats, meter)
        if "fdw" in options.systems:
            with postgres_fdw(office, SOURCES) as ask, network.limited(MEGABITS):
                columns["fdw"] = run("fdw", ask, queries, options.repeats, is_peer=True, meter=meter)
        if "trino" in options.systems:
            with trino_server(office, SOURCES) as client:
                ask = ask_trino(client, office, SOURCES)
                warm_up(ask, queries)
                with network.limited(MEGABITS):
                    columns["trino"] = run("trino", ask, queries, options.repeats, is_peer=True, meter=meter)
    return columns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser, ["aques", "trino", "fdw"], query_count=22)
    parser.add_argument("--scale", type=float, default=0.2, help="the TPC-H scale factor")
    options = parser.parse_args()
    if options.hold:
        options.systems = []
    if options.hold or "aques" in options.systems:
        build("aques")
    # Whatever may need the machine's own network comes first.
    bench_environment()
    dataset = tpch.dataset_at(options.scale)
    dataset.generate()
    queries = tpch.expected_answers(dataset, options.queries)
    columns = run_systems(Network([OFFICE, *(source.name for source in SOURCES)]), dataset, queries, options)
    if not columns:
        return
    print_table(f"Scale {options.scale:g}, over links of {MEGABITS} Mbit/s", columns)
    report = Report()
    report.figure("queries that failed or differ from DuckDB", count_faults(columns), "", at_most=0)
    for peer, name in (("trino", "Trino"), ("fdw", "postgres_fdw")):
        if peer in columns and "aques" in columns:
            report.figure(f"as fast as {name}", speedup(columns["aques"], columns[peer]), "times", at_least=TARGET)
    report.finish()


if __name__ == "__main__":
    main()
