"""What the benchmarks share: building, servers, nodes, timing and the report."""

import contextlib
import os
import random
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
AQUES = PROJECT / "build" / "aques"
# Generated data stays here between runs. It is not in the checkout, whose path may be too long for a server's socket.
DATA = Path(tempfile.gettempdir()) / f"aques-bench-{os.getuid()}"

Word = str | Path


def build(*targets: str) -> None:
    subprocess.run(["ninja", "--quiet", "-C", PROJECT / "build", *targets], check=True)


def output(*command: Word) -> str:
    """What a command prints. Raises if it fails."""
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def measure(*command: Word) -> Run:
    """Runs a command with its output going to /dev/null. Raises if it fails."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def free_port(count: int = 1) -> int:
    """The first of `count` free loopback ports in a row."""
    while True:
        first = random.randrange(20000, 30000)
        with contextlib.suppress(OSError):
            for port in range(first, first + count):
                socket.create_server(("127.0.0.1", port)).close()
            return first


def await_ready(process: subprocess.Popen[str]) -> None:
    if process.stdout is None or not process.stdout.readline().startswith("ready"):
        raise RuntimeError(f"did not start: {process.args!r}")


@contextlib.contextmanager
def server(kind: str, name: str, *options: str) -> Iterator[int]:
    """Runs a "postgres" or "mysql" server on the data kept under `name`, and gives its loopback port."""
    DATA.mkdir(mode=0o700, exist_ok=True)
    port = free_port()
    command: list[Word] = [PROJECT / "tests/support/server.sh", kind, DATA / name, str(port), *options]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        await_ready(process)
        yield port


def psql(url: str, *statements: str) -> str:
    """Runs statements in one session, and gives their rows."""
    return output("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", url, *(f"--command={sql}" for sql in statements))


def init_node(folder: Path, host: str | None = None) -> None:
    """With a `host`, its peers reach it there."""
    port = free_port(4)
    reachable = ("--listen", host, "--advertise", f"{host}:{port + 2}") if host else ()
    output(AQUES, "init", folder, "--name", folder.name, "--port", str(port), *reachable)


@contextlib.contextmanager
def serve(folder: Path) -> Iterator[subprocess.Popen[str]]:
    """Runs the node in `folder`, from the moment that it is ready."""
    environment = {"AQUES_LOG": "warn", **os.environ}
    with subprocess.Popen([AQUES, "serve", folder], stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            await_ready(process)
            yield process
        finally:
            process.terminate()


class Report:
    """Prints figures beside their targets."""

    def __init__(self) -> None:
        self.missed = False

    def figure(
        self, name: str, value: float, unit: str, at_most: float | None = None, at_least: float | None = None
    ) -> None:
        line = f"{name:<58}{value:>10.2f} {unit:<6}"
        if at_most is not None or at_least is not None:
            met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
            target = f"at most {at_most:g}" if at_most is not None else f"at least {at_least:g}"
            line += f"{'met' if met else 'MISSED'}: {target}"
            self.missed |= not met
        print(line.rstrip(), flush=True)

    def finish(self) -> None:
        """Ends the program, with status 1 if a target was missed."""
        raise SystemExit(self.missed)
