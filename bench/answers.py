"""Checks an answer against DuckDB's on the same rows. Rows that tie in ORDER BY may come in any order."""

import math
import re
from collections import Counter
from decimal import Decimal
from functools import cached_property

from dataset import Dataset, Row

FLOAT_TOLERANCE = 1e-9  # relative: floating sums depend on the order of their terms
FLOAT_TYPES = ("DOUBLE", "FLOAT")
LAST_LIMIT = re.compile(r"\bLIMIT\s+\d+\s*$", re.IGNORECASE)
PARENTHESES = re.compile(r"\([^()]*\)")


def is_ordered(sql: str) -> bool:
    while PARENTHESES.search(sql):
        sql = PARENTHESES.sub("", sql)
    return re.search(r"\bORDER\s+BY\b", sql, re.IGNORECASE) is not None


def same_value(actual: str | None, expected: str | None, kind: str, rounded: bool) -> bool:
    if actual == expected or actual is None or expected is None:
        return actual == expected
    if kind in FLOAT_TYPES:
        half_digit = 0.5 * 10.0 ** int(Decimal(actual).as_tuple().exponent) if rounded and "." in actual else 0
        return math.isclose(float(actual), float(expected), rel_tol=FLOAT_TOLERANCE, abs_tol=half_digit * 1.001)
    return rounded and kind.startswith("DECIMAL") and Decimal(actual) == Decimal(expected)


class Expected:
    """DuckDB's answer to one query."""

    def __init__(self, dataset: Dataset, sql: str) -> None:
        self.dataset = dataset
        self.sql = sql
        self.types = [kind for _, kind in dataset.columns(sql)]
        self.rows = dataset.query(sql)

    def difference(self, rows: list[Row], rounded: bool) -> str | None:
        """What is wrong with the rows, if anything.

        `rounded` is for an engine with its own decimal rules, which may give fewer digits of a quotient.
        """

        def same(actual: Row, expected: Row) -> bool:
            return len(actual) == len(expected) and all(
                same_value(*values, rounded) for values in zip(actual, expected, self.types, strict=True)
            )

        if len(rows) != len(self.rows):
            return f"{len(rows)} rows instead of {len(self.rows)}"
        if all(map(same, rows, self.rows)):
            return None
        position = 0
        for tie in self.ties:
            unused = list(tie)
            for row in rows[position : position + len(tie)]:
                match = next((candidate for candidate in unused if same(row, candidate)), None)
                if match is None:
                    return f"row {position + 1} is {row} instead of {unused[0]}"
                unused.remove(match)
                position += 1
        return None

    @cached_property
    def ties(self) -> list[list[Row]]:
        """The answer without its LIMIT, in runs of rows that its ORDER BY does not tell apart.

        Breaking the ties one way and then the other reverses each run, so a run ends where the two orders have
        given the same rows.
        """
        start = LAST_LIMIT.sub("", self.sql) + (", " if is_ordered(self.sql) else " ORDER BY ")
        forward, backward = (
            self.dataset.query(
                "SET threads = 1; "  # so that floating sums come out the same both times
                + start
                + ", ".join(f"{column + 1} {direction}" for column in range(len(self.types)))
            )
            for direction in ("ASC NULLS FIRST", "DESC NULLS LAST")
        )
        runs: list[list[Row]] = []
        balance: Counter[tuple[str | None, ...]] = Counter()
        for one, other in zip(forward, backward, strict=True):
            if not balance:
                runs.append([])
            runs[-1].append(one)
            for row, step in ((tuple(one), 1), (tuple(other), -1)):
                balance[row] += step
                if balance[row] == 0:
                    del balance[row]
        return runs
