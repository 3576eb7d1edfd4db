"""Runs TPC-H at scale 1 over three sources, beside Trino and postgres_fdw."""

import argparse
import functools
from pathlib import Path

from answers import Expected
from contest import (
    Outcomes,
    Queries,
    add_options,
    count_faults,
    mean_seconds,
    print_table,
    run,
    run_aques,
    speedup,
    total_megabytes,
    warm_up,
)
from dataset import Dataset, duckdb
from harness import PROJECT, Report, build
from sites import Sites, Source, sites
from systems import ask_trino, postgres_fdw, trino_server
from trino import trino

FOLDER = PROJECT / "tests" / "tpch"
PRIMARY_KEYS = {
    "region": "r_regionkey",
    "nation": "n_nationkey",
    "supplier": "s_suppkey",
    "customer": "c_custkey",
    "part": "p_partkey",
    "partsupp": "ps_partkey, ps_suppkey",
    "orders": "o_orderkey",
    "lineitem": "l_orderkey, l_linenumber",
}
INDEXES = {"lineitem": "l_partkey, l_suppkey", "orders": "o_custkey"}
SALES = Source("sales", "postgres", ("orders", "lineitem"))
SUPPLY = Source("supply", "postgres", ("part", "partsupp", "supplier"))
CRM = Source("crm", "postgres", ("customer", "nation", "region"))
PLACEMENTS = {
    "standard": (SALES, SUPPLY, CRM),
    "apart": (
        Source("shipping", "postgres", ("lineitem",)),
        SUPPLY,
        Source("shop", "postgres", ("orders", *CRM.tables)),
    ),
    "mysql": (SALES, Source("factory", "mysql", SUPPLY.tables), CRM),
}
SYSTEMS = ["aques", "first", "trino", "fdw"]  # "first" is AQuES with nothing learned
SUPPLY_QUERIES = (2, 11, 16)  # short ones that read every table of SUPPLY

Results = dict[str, dict[str, Outcomes]]  # by placement, then by system


def generate(scale: float, file: Path) -> None:
    """Has Trino's generator write Parquet, which is much quicker than fetching its rows."""
    catalog = {"connector.name": "tpch", "tpch.column-naming": "STANDARD", "tpch.double-type-mapping": "DECIMAL"}
    script = (FOLDER / "schema.sql").read_text()
    with trino({"tpch": catalog}) as client:
        for table, key in PRIMARY_KEYS.items():
            folder = file.with_name(table)
            place = f"format = 'PARQUET', external_location = '{folder.as_uri()}'"
            client.query(f'CREATE TABLE hive.files.{table} WITH ({place}) AS SELECT * FROM tpch."sf{scale:g}".{table}')
            script += f"INSERT INTO {table} FROM read_parquet('{folder}/[!.]*') ORDER BY {key};"
    duckdb(script, file)


def dataset_at(scale: float) -> Dataset:
    name = "tpch" if scale == 1 else f"tpch-{scale:g}"
    return Dataset(name, functools.partial(generate, scale), PRIMARY_KEYS, INDEXES)


def expected_answers(dataset: Dataset, numbers: list[int]) -> Queries:
    return {number: Expected(dataset, (FOLDER / "queries" / f"{number:02}.sql").read_text()) for number in numbers}


def run_first(running: Sites, queries: Queries) -> Outcomes:
    """Each query once, on a node of its own."""
    outcomes: Outcomes = {}
    for number, query in queries.items():
        outcomes |= run_aques(running, PLACEMENTS["standard"], {number: query}, repeats=0)
    return outcomes


def run_systems(running: Sites, queries: Queries, options: argparse.Namespace) -> Results:
    """One system at a time, so that none runs in another's background."""
    results: Results = {placement: {} for placement in options.placements}
    if "aques" in options.systems:
        for placement, columns in results.items():
            columns["aques"] = run_aques(running, PLACEMENTS[placement], queries, options.repeats)
    if "standard" in results and "first" in options.systems:
        results["standard"]["first"] = run_first(running, queries)
    if "standard" in results and "fdw" in options.systems:
        with postgres_fdw(running, PLACEMENTS["standard"]) as ask:
            results["standard"]["fdw"] = run("fdw", ask, queries, options.repeats, is_peer=True)
    if "trino" in options.systems:
        with trino_server(running, sources_of(options.placements)) as client:
            for index, (placement, columns) in enumerate(results.items()):
                ask = ask_trino(client, running, PLACEMENTS[placement])
                # One whole pass has the JVM compile the engine. After that, only another connector can be cold.
                warm_up(ask, queries if index == 0 else {n: queries[n] for n in SUPPLY_QUERIES if n in queries})
                columns["trino"] = run("trino", ask, queries, options.repeats, is_peer=True)
    return results


def judge(report: Report, placement: str, columns: dict[str, Outcomes]) -> None:
    report.figure("queries that failed or differ from DuckDB", count_faults(columns), "", at_most=0)
    if "aques" not in columns:
        return
    ours = columns["aques"]
    if "trino" in columns:
        target = 6 if placement == "standard" else 2
        report.figure("as fast as Trino", speedup(ours, columns["trino"]), "times", at_least=target)
    if "fdw" in columns:
        report.figure("as fast as postgres_fdw", speedup(ours, columns["fdw"]), "times", at_least=4)
        fewer = total_megabytes(columns["fdw"]) / total_megabytes(ours)
        report.figure("postgres_fdw's bytes against ours", fewer, "times", at_least=20)
    peers = [columns[peer] for peer in ("trino", "fdw") if peer in columns]
    if peers and placement == "standard":
        ratio, worst = max((ours[n].seconds / min(peer[n].seconds for peer in peers), n) for n in ours)
        report.figure(f"worst against the better peer, query {worst}", ratio, "times", at_most=1.2)
    if "first" in columns:
        ratio = mean_seconds(columns["first"]) / mean_seconds(ours)
        report.figure("a first run against a warm one", ratio, "times", at_most=1.3)


def sources_of(placements: list[str]) -> list[Source]:
    return [source for placement in placements for source in PLACEMENTS[placement]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser, SYSTEMS, query_count=22)
    parser.add_argument("--placements", nargs="+", choices=PLACEMENTS, default=list(PLACEMENTS))
    options = parser.parse_args()
    if not options.hold and {"aques", "first"} & set(options.systems):
        build("aques")
    dataset = dataset_at(1)
    with sites(dataset, sources_of(options.placements)) as running:
        if options.hold:
            running.hold({placement: PLACEMENTS[placement] for placement in options.placements})
            return
        results = run_systems(running, expected_answers(dataset, options.queries), options)
    report = Report()
    for placement, columns in results.items():
        if columns:
            print_table(f"Placement: {placement}", columns)
            judge(report, placement, columns)
    report.finish()


if __name__ == "__main__":
    main()
