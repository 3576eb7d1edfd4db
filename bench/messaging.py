"""A request and its reply through real dialogs and the router, beside plain ZeroMQ."""

import statistics
import tempfile

from harness import PROJECT, Report, build, output

ROUNDS = 5


def median_times(*cases: str) -> list[float]:
    """Nanoseconds per round trip. The cases take turns, so that a busy moment hits them alike."""
    times: list[list[float]] = [[] for _ in cases]
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(ROUNDS):
            for case, found in zip(cases, times, strict=True):
                found.append(float(output(PROJECT / "build/bench/messaging", case, folder).split()[-1]))
    return [statistics.median(found) for found in times]


def rates(report: Report, title: str, ours: float, typed: float, zeromq: float, at_least: float) -> None:
    print(title)
    for name, time in (("AQuES", ours), ("AQuES, typed JSON", typed), ("ZeroMQ", zeromq)):
        report.figure(f"  {name}", 1000 / time, "M/s")
    report.figure("  AQuES's rate over ZeroMQ's", zeromq / ours, "times", at_least=at_least)


def latencies(report: Report, title: str, case: str, at_least: float) -> None:
    ours, typed, zeromq = median_times(case, f"{case}-json", f"{case}-zeromq")
    print(title)
    for name, time in (("AQuES", ours), ("AQuES, typed JSON", typed), ("ZeroMQ", zeromq)):
        report.figure(f"  {name}", time / 1000, "µs")
    report.figure("  ZeroMQ's round trip over AQuES's", zeromq / ours, "times", at_least=at_least)


def first_transfer(report: Report, title: str, case: str) -> None:
    words = output(PROJECT / "build/bench/messaging", case, ".").split()
    share, rate, wait = words[words.index("figures") + 1 :][:3]
    page = words[-1]
    print(f"A new link's first transfer, {title}")
    report.figure("  contents delivered", 256 * 1024 / float(page) * 1000, "MB/s")
    report.figure("  bytes on the wire", 100 * float(share), "%")
    report.figure("  the rate that the link measured", 8 * float(rate) / 1e6, "Mbit/s")
    report.figure("  a small question's round trip meanwhile", 1000 * float(wait), "ms")


def main() -> None:
    build("bench/messaging")
    report = Report()

    ours, typed, zeromq, dialogs, idle = median_times(
        "threads", "threads-json", "threads-zeromq", "threads-dialogs", "threads-idle"
    )
    rates(report, "Own threads, 256 in flight (ZeroMQ inproc)", ours, typed, zeromq, at_least=2)
    report.figure("  share of that rate with 100,000 dialogs open", 100 * ours / dialogs, "%", at_least=70)
    report.figure("  share of that rate with 200 idle agents", 100 * ours / idle, "%", at_least=70)

    latencies(report, "The router's thread, one in flight (ZeroMQ inproc)", "router", at_least=30)
    latencies(report, "Two processes, one in flight (ZeroMQ ipc)", "processes", at_least=5)
    ours, zeromq = median_times("megabyte", "megabyte-zeromq")
    report.figure("  1 MB there and back, AQuES", ours / 1000, "µs")
    report.figure("  1 MB there and back, ZeroMQ", zeromq / 1000, "µs")

    ours, typed, zeromq, pages = median_times("nodes", "nodes-json", "nodes-zeromq", "nodes-pages")
    rates(report, "Two nodes, encrypted, 256 in flight (ZeroMQ tcp, unencrypted)", ours, typed, zeromq, at_least=0.5)
    report.figure("  pages of 256 KB, both ways together", 2 * 256 * 1024 / pages * 1000, "MB/s")

    first_transfer(report, "loopback", "link-loopback")
    first_transfer(report, "100 Mbit/s", "link-100")
    first_transfer(report, "1.5 Mbit/s", "link-1.5")

    report.figure("Start eight agents, ask one, and stop", median_times("start")[0] / 1e6, "ms")
    report.finish()


if __name__ == "__main__":
    main()
