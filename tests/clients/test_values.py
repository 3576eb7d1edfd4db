"""Values go out, and parameters come in, exactly as they do with PostgreSQL."""

import datetime
import random
import uuid
from decimal import Decimal
from typing import ClassVar

import psycopg
from office import OfficeTest, postgres

SAMPLES = {
    "bool": ["true", "false"],
    "int2": ["0", "-32768", "32767"],
    "int4": ["-2147483648", "2147483647"],
    "int8": ["-9223372036854775808", "9223372036854775807"],
    "float4": ["0", "1.5", "100000", "1e6", "1e-5", "3.4e38", "NaN", "-Infinity"],
    "float8": ["-0", "0.1", "0.0001", "1e-5", "123456789012345", "1e15", "1.7976931348623157e308", "Infinity"],
    "numeric(4,2)": ["0", "0.05", "-99.99", "10"],
    "numeric(18,9)": ["0.000000001", "-0.00001", "100000000", "999999999.999999999"],
    "numeric(18,0)": ["0", "10000", "-100000000", "12345"],
    "numeric(38,10)": ["0.5", "-0.0000000001", "9999999999999999999999999999.9999999999"],
    "text": ["", "plain", "Zoë 🌍", 'a "b" \\ {c}, d\n', "NULL"],
    "bytea": ["", "\\x00ff5c"],
    "date": ["2000-01-01", "1969-12-31", "0001-01-01", "0044-03-15 BC", "12026-02-03", "infinity", "-infinity"],
    "time": ["00:00", "24:00", "12:34:56.7", "01:02:03.000004"],
    "timetz": ["12:00+00", "01:02:03.5-05:30"],
    "timestamp": ["1969-12-31 23:59:59.999999", "2026-10-05 12:00", "0044-03-15 01:02:03 BC", "infinity", "-infinity"],
    "timestamptz": ["2026-01-01 01:00+00", "2026-07-01 23:59:59.25+00", "1800-01-01 00:00+00", "-infinity"],
    "interval": ["0", "1 day", "-1 day +2 hours", "14 mons -3 days 00:00:00.5", "-1 year", "100 hours", "-1 second"],
    "uuid": ["00000000-0000-0000-0000-000000000001", "f81d4fae-7dec-11d0-a765-00a0c91e6bf6"],
    "int4[]": ["{}", "{1,NULL,-3}"],
    "text[]": ['{a,"b c","",NULL,"NULL","\\"\\\\{"}'],
    "numeric(6,2)[]": ["{1.50,-0.01}"],
    "date[]": ["{2026-01-02,NULL}"],
}
TEXT, BINARY = 0, 1


def raw(url: str, sql: str, form: int, zone: str = "UTC") -> tuple[int, list[bytes | None]]:
    """The type of a query's column, and its values as they cross the wire."""
    with psycopg.connect(url, options=f"-c TimeZone={zone}") as db:
        result = db.pgconn.exec_params(sql.encode(), [], result_format=form)
        if result.error_message:
            raise RuntimeError(result.error_message)
        return result.ftype(0), [result.get_value(row, 0) for row in range(result.ntuples)]


class BesidePostgres(OfficeTest):
    url: ClassVar[str]

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.url = cls.enterClassContext(postgres(cls.scratch / "postgres"))
        chance = random.Random(6)
        SAMPLES["numeric(18,9)"] += [f"{chance.randint(-999, 999)}e{chance.randint(-9, 5)}" for _ in range(100)]
        SAMPLES["float8"] += [repr(chance.random() * 10 ** chance.randint(-9, 14)) for _ in range(100)]
        with psycopg.connect(cls.url) as db:
            for number, (kind, values) in enumerate(SAMPLES.items()):
                db.execute(f"CREATE TABLE t{number} (n serial, v {kind})".encode())
                db.cursor().executemany(
                    f"INSERT INTO t{number} (v) VALUES (%s)".encode(), [[v] for v in [*values, None]]
                )
        cls.node.add_source("pg", cls.url)
        cls.node.add_user("ana", "pg")

    def test_results_have_the_same_bytes(self) -> None:
        for number, kind in enumerate(SAMPLES):
            sql = f"SELECT v FROM t{number} ORDER BY n"
            for form, zone in [(TEXT, "UTC"), (BINARY, "UTC"), (TEXT, "America/St_Johns")]:
                with self.subTest(kind=kind, form=form, zone=zone):
                    self.assertEqual(raw(self.node.address(), sql, form, zone), raw(self.url, sql, form, zone))

    def test_parameters_keep_their_values(self) -> None:
        for number, kind in enumerate(SAMPLES):
            for form in (TEXT, BINARY):
                oid, values = raw(self.url, f"SELECT v FROM t{number} ORDER BY n LIMIT 20", form)
                for value in values:
                    with self.subTest(kind=kind, form=form, value=value):
                        result = self.db.pgconn.exec_params(b"SELECT $1", [value], [oid], [form], form)
                        self.assertEqual(result.error_message, b"")
                        self.assertEqual((result.ftype(0), result.get_value(0, 0)), (oid, value))


class Psycopg(OfficeTest):
    def test_python_values_come_back(self) -> None:
        values = [
            None,
            True,
            -(2**40),
            10**30,
            0.1,
            Decimal("-12.3400"),
            b"\x00\xff",
            datetime.date(2026, 2, 3),
            datetime.time(1, 2, 3, 4),
            datetime.datetime(2026, 2, 3, 4, 5, 6, 7, datetime.UTC),
            datetime.timedelta(days=-2, microseconds=5),
            uuid.UUID(int=2**127 + 5),
            [1, None, 3],
            "'; DROP TABLE customers; --",
        ]
        for mark, binary in [("%t", False), ("%b", True)]:
            with self.subTest(binary=binary):
                sql = "SELECT " + ", ".join([mark] * len(values))
                self.assertEqual(self.db.execute(sql.encode(), values, binary=binary).fetchall(), [tuple(values)])

    def test_types_that_postgres_lacks(self) -> None:
        sql = """SELECT {'a': 1, 'b': ['x']}, MAP {'k': 2}, [[1], [2, 3]], [1, 2]::INT[2], 255::UTINYINT,
            18446744073709551615::UBIGINT, 'b'::ENUM('a', 'b'), '{"j": null}'::JSON, NULL"""
        expected = ({"a": 1, "b": ["x"]}, {"k": 2}, [[1], [2, 3]], [1, 2], 255, 2**64 - 1, "b", {"j": None}, None)
        for binary in (False, True):
            self.assertEqual(self.db.execute(sql.encode(), binary=binary).fetchall(), [expected])

    def test_a_parameter_without_a_type_takes_that_of_its_place(self) -> None:
        count = "SELECT count(*) FROM orders WHERE "
        self.assertEqual(self.rows("SELECT name FROM customers WHERE id = %s", "2"), [("O'Brien",)])
        self.assertEqual(self.rows(count + "total > %s", "49.985"), [(2,)])
        self.assertEqual(self.rows(count + "id = %s", "1.5"), [(0,)])
        self.assertEqual(self.rows(count + "total * %s > 99.97", "2"), [(2,)])
        self.assertEqual(self.rows(count + "id < 9 AND placed = %s", "2026-01-02 00:00:00+09"), [(1,)])
        self.assertEqual(self.rows(count + "id = ANY(%s)", "{1,2,9999}"), [(2,)])
        self.assertEqual(self.rows(count + "id <> ALL(%s)", [1, 2]), [(4998,)])
        self.assertEqual(self.rows(count + "id = ANY(%s)", []), [(0,)])
        self.assertEqual(self.rows("SELECT id FROM customers WHERE name = ANY(%s)", ["O'Brien", "a,b"]), [(2,)])
        self.assertEqual(self.rows("SELECT id FROM orders ORDER BY id LIMIT %s OFFSET %s", "1", "4"), [(5,)])
        self.assertEqual(self.rows("SELECT strftime(DATE '2026-01-02', %s)", "%d"), [("02",)])
        self.assertEqual(self.refusal(count + "id = %s", "1 OR true").sqlstate, "22P02")

    def given(self, oid: int, text: str) -> str:
        """What comes back for a parameter of that type, or the code of the error."""
        result = self.db.pgconn.exec_params(b"SELECT $1", [text.encode()], [oid])
        return (result.error_field(psycopg.pq.DiagnosticField.SQLSTATE) or result.get_value(0, 0) or b"NULL").decode()

    def test_a_parameter_is_read_exactly_or_refused(self) -> None:
        bytea, int4, timestamp, timestamptz, instants, numeric, numerics = 17, 23, 1114, 1184, 1185, 1700, 1231
        cases = {
            (timestamptz, "2020-01-01T00:00Z"): "2020-01-01 00:00:00+00",
            (timestamptz, "2020-01-01 10:00+02"): "2020-01-01 08:00:00+00",
            (timestamptz, "2020-01-01 10:00 Asia/Tokyo"): "2020-01-01 01:00:00+00",
            (timestamptz, "garbage"): "22007",
            (instants, "{garbage}"): "22007",
            (instants, "[garbage]"): "22007",
            (timestamp, "2020-01-01T10:00Z"): "2020-01-01 10:00:00",
            (numeric, "1.2345678901234567890123E+25"): "12345678901234567890123000",
            (numeric, " -1.50e-3 "): "-0.00150",
            (numeric, "0e99"): "0",
            (numeric, "1.5" + "0" * 60): "1.5" + "0" * 36,
            (numeric, str(10**38 + 1)): str(10**38 + 1),
            (numeric, "9" * 39): "22003",
            (numeric, "1e-39"): "22003",
            (numeric, "1e99999999999"): "22003",
            (numerics, f"{{{10**30},0.123456789012}}"): "22003",
            (numerics, f"{{{10**37},NULL}}"): f"{{{10**37},NULL}}",
            (numerics, "{1e2,0.25}"): "{100.00,0.25}",
            (1083, "10:00:00 PM"): "22P02",
            (int4, "1.5"): "22P02",
            (int4, "15e-1"): "22P02",
            (int4, "2.0"): "2",
            (bytea, "a\\000\\\\\\377"): "\\x61005cff",
            (bytea, "a\\9"): "22P02",
            (bytea, "\\400"): "22P02",
        }
        self.assertEqual({case: self.given(*case) for case in cases}, cases)
        self.assertEqual(self.rows("SELECT count(*) FROM orders WHERE id = %s", "15e-1"), [(0,)])

    def test_a_write_stores_a_parameter_exactly_or_not_at_all(self) -> None:
        self.db = self.connect("boss")
        self.db.execute("CREATE TABLE kept (n DECIMAL(38, 10), moment TIMESTAMPTZ)")
        number = Decimal("1.2345678901234567890123E+25")
        self.db.execute("INSERT INTO kept VALUES (%t, %s)", [number, "2020-01-01T00:00Z"])
        self.refusal("INSERT INTO kept VALUES (1, %s)", "garbage")
        self.assertEqual(self.rows("FROM kept"), [(number, datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC))])

    def test_parameters_reach_the_source(self) -> None:
        plan = self.rows("EXPLAIN SELECT name FROM customers WHERE id = ANY(%s)", [11, 22, 44])
        self.assertRegex("".join(line for (line,) in plan), r"IN \(11, 22, 44\)")

    def test_describing_runs_nothing(self) -> None:
        link = self.db.pgconn
        link.prepare(b"s", b"SELECT id, total + $3, error('ran')::TEXT FROM orders WHERE placed > $1 AND id = ANY($2)")
        shape = link.describe_prepared(b"s")
        self.assertEqual([shape.param_type(i) for i in range(shape.nparams)], [1082, 1007, 1700])
        self.assertEqual([shape.ftype(i) for i in range(shape.nfields)], [23, 1700, 25])

    def test_a_large_result_is_whole(self) -> None:
        for binary in (False, True):
            rows = self.db.execute("SELECT n, repeat('x', n % 50) FROM range(100000) t(n)", binary=binary).fetchall()
            self.assertEqual(rows, [(n, "x" * (n % 50)) for n in range(100000)])
        self.assertEqual(self.rows("SELECT repeat('é', 3000000)"), [("é" * 3000000,)])
