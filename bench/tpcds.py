"""Checks the 99 TPC-DS queries over PostgreSQL, MySQL and Parquet files, and times them beside Trino."""

import argparse
import json
import re
from pathlib import Path

from answers import Expected
from contest import Outcomes, add_options, print_table, run, run_aques, speedup, warm_up
from dataset import Dataset
from harness import Report, build, output
from sites import Source, sites
from systems import ask_trino, trino_server
from trino import bench_environment

STORES = {
    "store_sales": "ss_ticket_number, ss_item_sk",
    "store_returns": "sr_ticket_number, sr_item_sk",
    "store": "s_store_sk",
    "item": "i_item_sk",
    "promotion": "p_promo_sk",
    "reason": "r_reason_sk",
    "date_dim": "d_date_sk",
    "time_dim": "t_time_sk",
}
WEB = {
    "web_sales": "ws_order_number, ws_item_sk",
    "web_returns": "wr_order_number, wr_item_sk",
    "web_site": "web_site_sk",
    "web_page": "wp_web_page_sk",
    "customer": "c_customer_sk",
    "customer_address": "ca_address_sk",
    "household_demographics": "hd_demo_sk",
    "income_band": "ib_income_band_sk",
}
ARCHIVE = {
    "catalog_sales": "cs_order_number, cs_item_sk",
    "catalog_returns": "cr_order_number, cr_item_sk",
    "catalog_page": "cp_catalog_page_sk",
    "call_center": "cc_call_center_sk",
    "inventory": "inv_date_sk, inv_item_sk, inv_warehouse_sk",
    "warehouse": "w_warehouse_sk",
    "ship_mode": "sm_ship_mode_sk",
    "customer_demographics": "cd_demo_sk",
}
SOURCES = (
    Source("stores", "postgres", tuple(STORES)),
    Source("web", "mysql", tuple(WEB)),
    Source("archive", "parquet", tuple(ARCHIVE)),
)
# Made in the queries for every system, so that one text serves all.
RESPELLINGS = (
    (r"(?i)(date\s+)?('\d{4}-\d\d?-\d\d?')", r"DATE \2"),  # Trino compares no date with text
    (r"d_date \+ (\d+)", r"d_date + INTERVAL '\1' DAY"),  # nor adds a number to one
    (r"(ORDER BY lochierarchy[\w\s,]*)grouping\(\w+\)\+grouping\(\w+\)", r"\1lochierarchy"),  # nor sorts by grouping()
    (r"\) AT,", ') "at",'),  # a keyword in DuckDB
)
WORST_SHOWN = 5


def tpcds_kit(sql: str, database: Path | str = ":memory:") -> list[list[str]]:
    """Runs SQL on the release of DuckDB that has TPC-DS's generator and queries built in."""
    script = (
        "import duckdb, json, sys; connection = duckdb.connect(sys.argv[1]); "
        "connection.execute('SET enable_progress_bar = false'); "
        "print(json.dumps(connection.execute(sys.argv[2]).fetchall())); connection.close()"
    )
    return list(json.loads(output(bench_environment() / "bin" / "python", "-c", script, database, sql)))


def tpcds(scale: float) -> Dataset:
    def generate(file: Path) -> None:
        tpcds_kit(f"CALL dsdgen(sf = {scale})", file)

    return Dataset(f"tpcds-{scale:g}", generate, STORES | WEB | ARCHIVE, indexes={})


def query_texts() -> list[str]:
    texts = [text.strip().rstrip(";") for (text,) in tpcds_kit("SELECT query FROM tpcds_queries() ORDER BY query_nr")]
    for pattern, replacement in RESPELLINGS:
        texts = [re.sub(pattern, replacement, text) for text in texts]
    return texts


def judge(report: Report, columns: dict[str, Outcomes]) -> None:
    ours, theirs = columns.get("aques"), columns.get("trino")
    if ours:
        right = sum(outcome.is_right for outcome in ours.values())
        report.figure("queries with DuckDB's answer", right, "", at_least=len(ours))
    if theirs:
        report.figure("  from Trino", sum(outcome.is_right for outcome in theirs.values()), "")
    if ours and theirs:
        report.figure("as fast as Trino", speedup(ours, theirs), "times")
        ratios = sorted(
            (theirs[n].seconds / ours[n].seconds, n) for n in ours if not (ours[n].error or theirs[n].error)
        )
        for ratio, number in ratios[:WORST_SHOWN]:
            report.figure(f"  query {number}", ratio, "times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser, ["aques", "trino"], query_count=99)
    parser.add_argument("--scale", type=float, default=0.1, help="at 1, nearly every query finds rows")
    options = parser.parse_args()
    if not options.hold and "aques" in options.systems:
        build("aques")
    columns: dict[str, Outcomes] = {}
    dataset = tpcds(options.scale)
    with sites(dataset, SOURCES) as running:
        if options.hold:
            running.hold({"sources": SOURCES})
            return
        texts = query_texts()
        queries = {number: Expected(dataset, texts[number - 1]) for number in options.queries}
        if "aques" in options.systems:
            columns["aques"] = run_aques(running, SOURCES, queries, options.repeats)
        if "trino" in options.systems:
            with trino_server(running, SOURCES) as client:
                ask = ask_trino(client, running, SOURCES)
                warm_up(ask, queries)
                columns["trino"] = run("trino", ask, queries, options.repeats, is_peer=True)
    print_table("TPC-DS", columns)
    report = Report()
    found = sum(any(value not in (None, "0") for row in query.rows for value in row) for query in queries.values())
    report.figure("queries whose answer is more than nothing, NULL or 0", found, "")
    judge(report, columns)
    report.finish()


if __name__ == "__main__":
    main()
