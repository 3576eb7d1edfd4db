"""NetTraveler's experiment: the throughput of clients that keep losing their link, with recovery and without."""

import contextlib
import itertools
import os
import random
import select
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import AQUES, Report, Word, build, init_node, output, serve

BROKERS = 3
SOURCES = 6
CLIENTS = 5
DISCONNECTIONS = 5
RESULT_BYTES = (64_000, 300_000, 1_750_000)

# The paper's times, on a faster clock.
SPEED_UP = 50
RUN_SECONDS = 20 * 60 / SPEED_UP
ABSENCE_SECONDS = (60 / SPEED_UP, 120 / SPEED_UP)
IDLE_SECONDS = 30 / SPEED_UP
# The paper does not give its clients' speed, which decides how much work a disconnection destroys. It names these two
# kinds of network.
LINK_BITS_PER_SECOND = {"3G, 144 kbit/s": 144e3, "802.11b, 11 Mbit/s": 11e6}

ROW_BYTES = 100
PIPE_BYTES = 16384
HEADER = b"id,reading\n"


def make_rows(source: int) -> list[tuple[int, str]]:
    """Rows whose CSV lines have ROW_BYTES each."""
    chance = random.Random(source)
    count = max(RESULT_BYTES) // ROW_BYTES
    return [(row, "r" + chance.randbytes(ROW_BYTES).hex()[: ROW_BYTES - len(str(row)) - 3]) for row in range(count)]


@dataclass(frozen=True)
class World:
    brokers: list[Path]
    tables: list[bytes]  # Each source's rows, as CSV.


@contextlib.contextmanager
def start_world(folder: Path) -> Iterator[World]:
    """Brokers that are all peers of each other, and share two sources each."""
    world = World([folder / f"broker{number}" for number in range(BROKERS)], [])
    for broker in world.brokers:
        init_node(broker)
    for one, other in itertools.permutations(world.brokers, 2):
        output(AQUES, "peer", "add", one, output(AQUES, "id", other))
    for source in range(SOURCES):
        rows = make_rows(source)
        world.tables.append("".join(f"{row},{reading}\n" for row, reading in rows).encode())
        file = folder / f"source{source}.sqlite"
        with contextlib.closing(sqlite3.connect(file)) as database, database:
            database.execute("CREATE TABLE readings (id INTEGER PRIMARY KEY, reading TEXT)")
            database.executemany("INSERT INTO readings VALUES (?, ?)", rows)
        output(AQUES, "source", "add", world.brokers[source % BROKERS], f"source{source}", file, "--share")
    with contextlib.ExitStack() as running:
        for broker in world.brokers:
            running.enter_context(serve(broker))
        for broker, source in itertools.product(world.brokers, range(SOURCES)):
            await_source(broker, source)
        yield world


def await_source(broker: Path, source: int) -> None:
    command: list[Word] = [AQUES, "query", "--node", broker, f"SELECT count(*) FROM source{source}.readings"]
    deadline = time.monotonic() + 30
    while subprocess.run(command, capture_output=True, check=time.monotonic() > deadline).returncode != 0:
        time.sleep(0.1)


def draw_absences(client: int) -> list[tuple[float, float]]:
    """When the client leaves and returns: once in each fifth of the run."""
    chance = random.Random(f"absences {client}")
    share = RUN_SECONDS / DISCONNECTIONS
    absences = []
    for number in range(DISCONNECTIONS):
        length = chance.uniform(*ABSENCE_SECONDS)
        leaves = number * share + chance.uniform(0, share - length)
        absences.append((leaves, leaves + length))
    return absences


class Client:
    """Asks one query after another through a slow link. A disconnection kills its `aques` process."""

    def __init__(self, world: World, number: int, link_rate: float, recovers: bool, disconnects: bool) -> None:
        self.world = world
        self.number = number
        self.bytes_per_second = link_rate / 8 * SPEED_UP
        self.recovers = recovers
        self.absences = draw_absences(number) if disconnects else []
        self.started = time.monotonic()
        self.solved = 0
        self.resumed = 0
        self.rows_twice = 0

    def now(self) -> float:
        return time.monotonic() - self.started

    def online_until(self) -> float:
        return self.absences[0][0] if self.absences else RUN_SECONDS

    def run(self) -> None:
        # Every run draws the same queries, and each three in a row have all three sizes.
        chance = random.Random(f"queries {self.number}")
        sizes = (size for _ in itertools.count() for size in chance.sample(RESULT_BYTES, len(RESULT_BYTES)))
        for turn, size in enumerate(sizes, self.number):
            if not self.solve(self.world.brokers[turn % BROKERS], chance.randrange(SOURCES), size):
                return
            self.solved += 1

    def solve(self, broker: Path, source: int, size: int) -> bool:
        """Gets one whole result and checks it. False if the run ends first."""
        sql = f"SELECT * FROM source{source}.readings WHERE id < {size // ROW_BYTES} ORDER BY id"
        keeping = ["--idle", str(IDLE_SECONDS)] if self.recovers else []
        rows = b""
        kept = None
        while True:
            if kept is None:
                self.rows_twice += len(rows) // ROW_BYTES
                rows, notes, is_whole = self.receive("query", "--node", broker, *keeping, sql)
                kept = notes.split()[-1] if notes.startswith("keeping result") else None
            else:
                self.resumed += 1
                more, _, is_whole = self.receive("result", "fetch", broker, kept, "--from", str(len(rows) // ROW_BYTES))
                self.rows_twice += len(set(rows.splitlines()) & set(more.splitlines()))
                rows += more
            if is_whole or len(rows) == size:
                break
            if not self.absences:
                return False
            time.sleep(max(0, self.absences.pop(0)[1] - self.now()))
        if rows != self.world.tables[source][:size]:
            raise RuntimeError(f"wrong rows for {sql}")
        return True

    def receive(self, *arguments: Word) -> tuple[bytes, str, bool]:
        """Runs a command until it ends or the link does: its whole rows, its notes, and whether it ended."""
        command: list[Word] = [AQUES, *arguments, "--format", "csv"]
        received = bytearray()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, pipesize=PIPE_BYTES) as process:
            assert process.stdout is not None
            link_free_at = None
            is_whole = False
            while not is_whole and (left := self.online_until() - self.now()) > 0:
                if not select.select([process.stdout], [], [], left)[0]:
                    break
                part = os.read(process.stdout.fileno(), PIPE_BYTES)
                is_whole = not part
                received += part
                link_free_at = (link_free_at or self.now()) + len(part) / self.bytes_per_second
                time.sleep(max(0, min(link_free_at, self.online_until()) - self.now()))
            if not is_whole:
                process.kill()
            rest, notes = process.communicate()
        if process.returncode > 0:
            raise RuntimeError(notes.decode())
        lines = bytes(received + rest)[len(HEADER) :]
        return lines[: len(lines) - len(lines) % ROW_BYTES], notes.decode(), is_whole


def run_clients(world: World, link_rate: float, recovers: bool, disconnects: bool) -> list[Client]:
    clients = [Client(world, number, link_rate, recovers, disconnects) for number in range(CLIENTS)]
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(Client.run, clients))
    return clients


def per_second(clients: list[Client]) -> float:
    return sum(client.solved for client in clients) / RUN_SECONDS


def main() -> None:
    build("aques")
    report = Report()
    absent = sum(back - left for client in range(CLIENTS) for left, back in draw_absences(client))
    online = 1 - absent / (CLIENTS * RUN_SECONDS)
    report.figure("Share of the time that clients are online", 100 * online, "%")
    with tempfile.TemporaryDirectory() as folder, start_world(Path(folder)) as world:
        for name, rate in LINK_BITS_PER_SECOND.items():
            print(f"Clients on {name}")
            undisturbed = per_second(run_clients(world, rate, recovers=True, disconnects=False))
            report.figure("  queries solved, with no failures", undisturbed, "/s")
            on = run_clients(world, rate, recovers=True, disconnects=True)
            report.figure("  with disconnections and recovery", per_second(on), "/s")
            off = run_clients(world, rate, recovers=False, disconnects=True)
            report.figure("  with disconnections and no recovery", per_second(off), "/s")
            share = 100 * per_second(on) / (undisturbed * online)
            report.figure("  with recovery, of no failures times the share online", share, "%", at_least=95)
            report.figure(
                "  gain from recovery (the paper's is 121%)", 100 * (per_second(on) / per_second(off) - 1), "%"
            )
            report.figure("  results taken up again", sum(client.resumed for client in on), "")
            report.figure(
                "  rows received twice, with recovery", sum(client.rows_twice for client in on), "", at_most=0
            )
            report.figure("  rows received twice, without", sum(client.rows_twice for client in off), "")
    report.finish()


if __name__ == "__main__":
    main()
