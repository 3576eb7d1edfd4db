"""Times queries on a system, checks their answers, and prints systems side by side."""

import argparse
import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from answers import Expected
from sites import Sites, Source
from systems import CUT_OFF_SECONDS, Ask, aques_node, ask_aques

# A query is not repeated once its runs have taken this long: noise matters less to a long one.
ENOUGH_SECONDS = 2

Queries = dict[int, Expected]
Meter = Callable[[], int]  # the bytes moved so far


@dataclass
class Outcome:
    seconds: float
    megabytes: float
    cut_off: bool = False
    error: str | None = None
    difference: str | None = None  # from DuckDB's answer

    @property
    def is_right(self) -> bool:
        return not (self.cut_off or self.error or self.difference)

    def cell(self) -> str:
        if self.error:
            return "failed "
        mark = ">" if self.cut_off else "*" if self.difference else ""
        return f"{mark}{self.seconds:.3f} s {self.megabytes:8.2f} MB"


Outcomes = dict[int, Outcome]


def add_options(parser: argparse.ArgumentParser, systems: list[str], query_count: int) -> None:
    numbers = list(range(1, query_count + 1))
    parser.add_argument("--systems", nargs="+", choices=systems, default=systems)
    parser.add_argument("--queries", nargs="+", type=int, choices=numbers, default=numbers, metavar="N")
    parser.add_argument(
        "--repeats", type=int, default=3, help="timed runs of each short query, whose median counts; 0 times AQuES cold"
    )
    parser.add_argument("--hold", action="store_true", help="only run the servers, until Ctrl-C; other runs share them")


def source_bytes() -> int:
    """IPv4 bytes on the loopback interface so far, both ways and with headers: all that passes to and from sources."""
    ipv6 = dict(line.split() for line in Path("/proc/net/dev_snmp6/lo").read_text().splitlines())
    return int(Path("/sys/class/net/lo/statistics/rx_bytes").read_text()) - int(ipv6["Ip6InOctets"])


def run_once(ask: Ask, query: Expected, is_peer: bool, meter: Meter) -> Outcome:
    rows, error = None, None
    bytes_before, started = meter(), time.perf_counter()
    try:
        rows = ask(query.sql)
    except TimeoutError:
        pass
    except RuntimeError as failure:
        error = str(failure) or "no message"
    seconds, megabytes = time.perf_counter() - started, (meter() - bytes_before) / 1e6
    if error:
        return Outcome(seconds, megabytes, error=error)
    if rows is None:
        return Outcome(CUT_OFF_SECONDS, megabytes, cut_off=True)
    return Outcome(seconds, megabytes, difference=query.difference(rows, rounded=is_peer))


def run(name: str, ask: Ask, queries: Queries, repeats: int, is_peer: bool, meter: Meter = source_bytes) -> Outcomes:
    """Each query's median run. Every answer is checked, and the first fault ends the query's runs."""
    outcomes = {}
    for number, query in queries.items():
        runs = [run_once(ask, query, is_peer, meter)]
        while len(runs) < repeats and runs[-1].is_right and sum(one.seconds for one in runs) < ENOUGH_SECONDS:
            runs.append(run_once(ask, query, is_peer, meter))
        outcome = runs[-1]
        if outcome.is_right:
            outcome = Outcome(median(one.seconds for one in runs), median(one.megabytes for one in runs))
        elif not outcome.cut_off:
            print(f"{name}, query {number}: {outcome.error or outcome.difference}", flush=True)
        outcomes[number] = outcome
    return outcomes


def run_warm(node: Path, queries: Queries, repeats: int, meter: Meter = source_bytes) -> Outcomes:
    """Warms a new node with one pass. Its plans may differ from later ones, so a fault there counts too."""
    outcomes = run("aques", ask_aques(node), queries, repeats=1, is_peer=False, meter=meter)
    right = {number: query for number, query in queries.items() if outcomes[number].is_right}
    return outcomes | (run("aques", ask_aques(node), right, repeats, is_peer=False, meter=meter) if repeats else {})


def run_aques(sites: Sites, sources: Sequence[Source], queries: Queries, repeats: int) -> Outcomes:
    with aques_node(sites, sources) as node:
        return run_warm(node, queries, repeats)


def warm_up(ask: Ask, queries: Queries) -> None:
    """An untimed pass. Its faults are left for the timed one to report."""
    for query in queries.values():
        with contextlib.suppress(TimeoutError, RuntimeError):
            ask(query.sql)


def count_faults(columns: dict[str, Outcomes]) -> int:
    """Failures and wrong answers of any system, and the queries of ours that were cut off."""
    faults = [one for outcomes in columns.values() for one in outcomes.values() if one.error or one.difference]
    return len(faults) + sum(one.cut_off for name in ("aques", "first") for one in columns.get(name, {}).values())


def mean_seconds(outcomes: Outcomes) -> float:
    return geometric_mean(outcome.seconds for outcome in outcomes.values())


def total_megabytes(outcomes: Outcomes) -> float:
    return sum(outcome.megabytes for outcome in outcomes.values())


def speedup(ours: Outcomes, theirs: Outcomes) -> float:
    """By geometric mean, over the queries that neither refused. One that was cut off counts as ending then."""
    both = [number for number in ours if not ours[number].error and not theirs[number].error]
    return geometric_mean(theirs[number].seconds / ours[number].seconds for number in both) if both else 0


def print_table(title: str, columns: dict[str, Outcomes]) -> None:
    def line(label: object, cells: list[str]) -> None:
        print(f"{label!s:<12}" + "".join(f"{cell:>24}" for cell in cells), flush=True)

    print(f"\n{title}")
    line("query", list(columns))
    for number in next(iter(columns.values())):
        line(number, [outcomes[number].cell() for outcomes in columns.values()])
    line("mean, total", [Outcome(mean_seconds(one), total_megabytes(one)).cell() for one in columns.values()])
    if not all(outcome.is_right for outcomes in columns.values() for outcome in outcomes.values()):
        print(f"> cut off at {CUT_OFF_SECONDS} s, and counted as far as it got; * not DuckDB's answer")
