"""Messages that drivers seldom send, or never should."""

import contextlib
import random
import socket
import struct
import tempfile
import unittest
from pathlib import Path

import psycopg
from office import ENDLESS, PATIENCE_SECONDS, Connection, Node, OfficeTest, eventually

SYNC = b"S\0\0\0\4"


def message(kind: bytes, body: bytes) -> bytes:
    return kind + struct.pack("!I", len(body) + 4) + body


def parse(sql: str, name: bytes = b"") -> bytes:
    return message(b"P", name + b"\0" + sql.encode() + b"\0\0\0")


def bind(portal: bytes = b"", statement: bytes = b"") -> bytes:
    return message(b"B", portal + b"\0" + statement + b"\0" + bytes(6))


def execute(portal: bytes = b"", rows: int = 0) -> bytes:
    return message(b"E", portal + b"\0" + struct.pack("!I", rows))


class Line:
    """A socket to the node."""

    def __init__(self, opened: socket.socket) -> None:
        opened.settimeout(PATIENCE_SECONDS)
        self.socket = opened
        self.input = opened.makefile("rb")

    def close(self) -> None:
        self.input.close()
        self.socket.close()

    def ask(self, sent: bytes) -> str:
        """The types of the messages up to ReadyForQuery or the end, each error with its code."""
        self.socket.sendall(sent)
        heard = ""
        while not heard.endswith("Z") and (head := self.input.read(5)):
            body = self.input.read(struct.unpack("!I", head[1:])[0] - 4)
            code = body.partition(b"\0C")[2][:5]
            heard += f"[{code.decode()}]" if head.startswith(b"E") else chr(head[0])
        return heard


def take_over(db: Connection) -> Line:
    """The socket of a connection that has logged in."""
    return Line(socket.fromfd(db.pgconn.socket, socket.AF_INET, socket.SOCK_STREAM))


class Protocol(OfficeTest):
    def stranger(self) -> Line:
        return self.enterContext(contextlib.closing(Line(socket.create_connection(("127.0.0.1", self.node.port)))))

    def guest(self, user: str = "ana") -> Line:
        return self.enterContext(contextlib.closing(take_over(self.connect(user))))

    def tearDown(self) -> None:
        self.assertEqual(self.rows("SELECT count(*) FROM customers"), [(3,)])

    def test_a_row_limit_suspends_a_portal(self) -> None:
        line = self.guest()
        self.assertEqual(line.ask(message(b"Q", b"BEGIN\0")), "CZ")
        opening = parse("FROM range(5)") + bind(b"a") + bind(b"b")
        self.assertEqual(line.ask(opening + execute(b"a", 2) + execute(b"b", 1) + SYNC), "122DDsDsZ")
        self.assertEqual(line.ask(execute(b"a", 3) + execute(b"a", 3) + execute(b"b") + SYNC), "DDDsCDDDDCZ")
        self.assertEqual(line.ask(message(b"Q", b"COMMIT\0")), "CZ")
        self.assertEqual(line.ask(execute(b"a") + execute(b"b") + SYNC), "[34000]Z")

    def test_rows_keep_to_the_types_that_were_described(self) -> None:
        boss, line = self.connect("boss"), self.guest("boss")
        boss.execute("CREATE TABLE drifting AS SELECT 1 AS v")
        self.assertEqual(line.ask(parse("FROM drifting", b"s") + message(b"D", b"Ss\0") + SYNC), "1tTZ")
        self.assertEqual(line.ask(bind(b"", b"s") + execute() + SYNC), "2DCZ")
        boss.execute("CREATE OR REPLACE TABLE drifting AS SELECT 1.5::DOUBLE AS v")
        self.assertEqual(line.ask(bind(b"", b"s") + execute() + SYNC), "2[0A000]Z")

    def test_a_newer_protocol_is_negotiated_down(self) -> None:
        self.assertEqual(self.connect(max_protocol_version="3.2").pgconn.full_protocol_version, 30000)

    def test_bad_first_messages(self) -> None:
        tls = message(b"", struct.pack("!I", 80877103))
        cases = {
            b"GET / HTTP/1.1\r\n\r\n": "[54000]",
            b"\0\0\0\1": "[08P01]",
            message(b"", b"\0\2\0\0"): "[0A000]",
            message(b"", b"\0\3\0\0\0"): "[28000]",
            message(b"", b"\0\3\0\0user\0ana"): "[08P01]",
            message(b"", b"\0\3\0\0user\0ana\0\0") + message(b"Q", b"SELECT 1\0"): "R[08P01]",
            message(b"", b"\0\3\0\0user\0ana\0\0") + message(b"p", b"SCRAM-SHA-256\0\0\0\0\1x"): "R[08P01]",
            tls + b"smuggled": "[08P01]",
            message(b"", struct.pack("!III", 80877102, self.db.info.backend_pid, 0)): "",
        }
        self.assertEqual({sent: self.stranger().ask(sent) for sent in cases}, cases)

    def test_bad_messages_after_the_login(self) -> None:
        int4 = message(b"P", b"\0SELECT $1\0\0\1\0\0\0\x17")
        cases = {
            b"Q\x7f\xff\xff\xff": "[54000]",
            b"Q\0\0\0\0": "[08P01]",
            message(b"?", b""): "[08P01]",
            message(b"Q", b"SELECT 1"): "[08P01]Z",
            message(b"Q", b"SELECT '\xff'\0"): "[22021]Z",
            message(b"Q", b"SELECT '" + b"x" * (9 << 20) + b"'\0"): "[54000]Z",
            message(b"Q", b"DECLARE c CURSOR FOR " * 50000 + b"SELECT 1\0"): "[42601]Z",
            message(b"F", b""): "[0A000]Z",
            parse("SELECT 1; SELECT 2") + SYNC: "[42601]Z",
            parse("SELECT $99999999999999999999") + SYNC: "[54000]Z",
            parse("SELECT $1") + bind() + SYNC: "1[08P01]Z",
            int4 + message(b"B", b"\0\0\0\1\0\1\0\1\0\0\0\2ab\0\0") + SYNC: "1[22P03]Z",
            int4 + message(b"B", b"\0\0\0\0\0\1\x7f\xff\xff\xff") + SYNC: "1[08P01]Z",
            parse("SELECT 1, 2, 3") + message(b"B", b"\0\0\0\0\0\0\0\2\0\0\0\0") + execute() + SYNC: "12[08P01]Z",
            parse("SELECT 1") + b"".join(bind(b"%d" % n) for n in range(257)) + SYNC: "1" + "2" * 256 + "[54000]Z",
        }
        self.assertEqual([self.guest().ask(sent) for sent in cases], list(cases.values()))

    def test_damaged_messages_get_an_answer(self) -> None:
        chance = random.Random(6)
        line = self.guest()
        array = struct.pack("!iiiiii", 1, 0, 1700, 1, 1, 10) + struct.pack("!hhhhh", 1, 0, 0, 2, 7)
        bodies = {
            b"P": b"\0SELECT $1\0\0\1" + struct.pack("!I", 1231),
            b"B": b"\0\0\0\1\0\1\0\1" + struct.pack("!I", len(array)) + array + b"\0\1\0\1",
            b"D": b"P\0",
            b"E": bytes(5),
        }
        self.assertEqual(line.ask(b"".join(message(*item) for item in bodies.items()) + SYNC), "12TDCZ")
        for _ in range(300):
            kind = chance.choice([b"B", *bodies])
            body = bytearray(bodies[kind])
            body[chance.randrange(len(body))] = chance.choice([0, 1, 127, 128, 255])
            damaged = bodies | {kind: bytes(body[: chance.choice([None, None, None, chance.randrange(len(body))])])}
            heard = line.ask(b"".join(message(*item) for item in damaged.items()) + SYNC)
            self.assertRegex(heard, r"Z$")
            self.assertNotIn("XX000", heard)

    def test_silent_strangers_keep_nobody_out(self) -> None:
        strangers = [self.stranger() for _ in range(300)]
        self.assertEqual(strangers[0].ask(b""), "[57P01]")
        self.connect()


class Limits(unittest.TestCase):
    def serve(self, **settings: object) -> Node:
        node = Node(Path(self.enterContext(tempfile.TemporaryDirectory())) / "office", **settings)
        node.add_user("ana")
        self.enterContext(node.served())
        return node

    def test_connections_are_capped(self) -> None:
        node = self.serve(max_clients=2)
        with node.connect(), node.connect():
            self.assertRaisesRegex(psycopg.OperationalError, "too many clients", node.connect)
        eventually(lambda: node.psql("SELECT 1 AS n") == "n\n1\n(1 row)\n")

    def test_an_idle_connection_is_closed(self) -> None:
        with (
            contextlib.closing(self.serve(client_idle_seconds=1).connect()) as db,
            contextlib.closing(take_over(db)) as line,
        ):
            self.assertEqual(line.ask(b"Q\0\0"), "[57P05]")

    def test_a_query_that_fails_in_a_transaction_stops_at_once(self) -> None:
        node = self.serve(max_queries=1)
        with contextlib.closing(node.connect(autocommit=False, options="-c statement_timeout=200")) as db:
            self.assertRaises(psycopg.errors.QueryCanceled, db.execute, ENDLESS.encode(), binary=True)
            self.assertEqual(node.psql("SET statement_timeout = '60s'", "SELECT 1 AS n"), "SET\nn\n1\n(1 row)\n")

    def test_the_query_of_a_client_that_vanishes_is_cancelled(self) -> None:
        node = self.serve(max_queries=1)
        with contextlib.closing(node.connect()) as db, contextlib.closing(take_over(db)) as line:
            line.socket.sendall(message(b"Q", ENDLESS.encode() + b"\0"))
            self.assertEqual(line.input.read(1), b"T")
            line.socket.shutdown(socket.SHUT_RDWR)
        self.assertEqual(node.psql("SET statement_timeout = '60s'", "SELECT 1 AS n"), "SET\nn\n1\n(1 row)\n")
