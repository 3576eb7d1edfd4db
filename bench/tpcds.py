"""Checks the 99 TPC-DS queries over PostgreSQL, MySQL and Parquet files, and times them beside Trino."""

import argparse
import json
import re

from answers import Expected
from contest import Outcomes, add_options, print_table, run, speedup, warm_up
from dataset import Dataset
from harness import Report, build, output
from sites import Source, sites
from systems import aques_node, ask_aques, ask_trino, trino_server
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
TPCDS = Dataset(
    name="tpcds",
    catalog={"connector.name": "tpcds"},
    scale="tiny",
    primary_keys=STORES | WEB | ARCHIVE,
    indexes={},
)
SOURCES = (
    Source("stores", "postgres", tuple(STORES)),
    Source("web", "mysql", tuple(WEB)),
    Source("archive", "parquet", tuple(ARCHIVE)),
)
# Made in the queries for every system, so that one text serves all.
RESPELLINGS = (
    (r"(?i)(date\s+)?('\d{4}-\d\d?-\d\d?')", r"DATE \2"),  # Trino compares no date with text
    (r"\) AT,", ') "at",'),  # a keyword in DuckDB
)
WORST_SHOWN = 5


def query_texts() -> list[str]:
    script = "import duckdb, json; print(json.dumps(duckdb.sql('FROM tpcds_queries() ORDER BY query_nr').fetchall()))"
    texts = [
        text.strip().rstrip(";") for _, text in json.loads(output(bench_environment() / "bin/python", "-c", script))
    ]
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
    options = parser.parse_args()
    if not options.hold and "aques" in options.systems:
        build("aques")
    columns: dict[str, Outcomes] = {}
    with sites(TPCDS, SOURCES) as running:
        if options.hold:
            running.hold({"sources": SOURCES})
            return
        texts = query_texts()
        queries = {number: Expected(TPCDS, texts[number - 1]) for number in options.queries}
        if "aques" in options.systems:
            with aques_node(running, SOURCES) as node:
                warm_up(ask_aques(node), queries)
                columns["aques"] = run("aques", ask_aques(node), queries, options.repeats, is_peer=False)
        if "trino" in options.systems:
            with trino_server(running, SOURCES) as client:
                ask = ask_trino(client, running, SOURCES)
                warm_up(ask, queries)
                columns["trino"] = run("trino", ask, queries, options.repeats, is_peer=True)
    print_table("TPC-DS", columns)
    report = Report()
    report.figure("queries that return rows", sum(bool(query.rows) for query in queries.values()), "")
    judge(report, columns)
    report.finish()


if __name__ == "__main__":
    main()
