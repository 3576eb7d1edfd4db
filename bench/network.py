"""Places on one machine, each a network namespace, joined by a switch through slow links. It needs no root."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import output

SUBNET = "10.77.0"
OWN_NAMESPACE = "/proc/thread-self/ns/net"


def become_root() -> None:
    """Makes this process root of a user namespace, where it may set up networks of its own."""
    user, group = os.getuid(), os.getgid()
    os.unshare(os.CLONE_NEWUSER)
    for name, text in (("setgroups", "deny"), ("uid_map", f"0 {user} 1"), ("gid_map", f"0 {group} 1")):
        Path("/proc/self", name).write_text(text)


def new_namespace() -> int:
    """Moves this process to a new network, and gives a descriptor that keeps it."""
    os.unshare(os.CLONE_NEWNET)
    output("ip", "link", "set", "lo", "up")
    return os.open(OWN_NAMESPACE, os.O_RDONLY)


class Network:
    """From its making, this process is at the first place, and can no longer reach the machine's own network."""

    def __init__(self, places: Sequence[str]) -> None:
        become_root()
        self.addresses = {place: f"{SUBNET}.{number}" for number, place in enumerate(places, start=1)}
        self.namespaces = {place: new_namespace() for place in (*places, "switch")}
        output("ip", "link", "add", "name", "switch", "up", "type", "bridge")
        for place, address in self.addresses.items():
            far_end = ("peer", "name", "uplink", "netns", f"/proc/{os.getpid()}/fd/{self.namespaces[place]}")
            output("ip", "link", "add", "name", place, "up", "master", "switch", "type", "veth", *far_end)
            with self.at(place):
                output("ip", "address", "add", f"{address}/24", "dev", "uplink")
                output("ip", "link", "set", "uplink", "up")
        os.setns(self.namespaces[places[0]])

    @contextlib.contextmanager
    def at(self, place: str) -> Iterator[None]:
        """The programs that are started within run at that place."""
        with Path(OWN_NAMESPACE).open() as before:
            os.setns(self.namespaces[place])
            try:
                yield
            finally:
                os.setns(before)

    @contextlib.contextmanager
    def limited(self, megabits: int) -> Iterator[None]:
        """Holds each place's link to that many megabits a second, in each direction."""
        ends = [end for place in self.addresses for end in ((place, "uplink"), ("switch", place))]

        def shape(action: str, *shaper: str) -> None:
            for place, device in ends:
                with self.at(place):
                    output("tc", "qdisc", action, "dev", device, "root", *shaper)

        shape("add", "tbf", "rate", f"{megabits}mbit", "burst", "32kb", "latency", "50ms")
        try:
            yield
        finally:
            shape("delete")

    def bytes_sent(self) -> int:
        """By all the places so far, with headers."""
        with self.at("switch"):
            devices = [line.split() for line in Path("/proc/thread-self/net/dev").read_text().splitlines()]
        return sum(int(fields[1]) for fields in devices if fields[0].rstrip(":") in self.addresses)
