"""Runs a Trino server, and queries it through its HTTP protocol so that no client's start-up is charged to it."""

import contextlib
import http.client
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from harness import PROJECT, free_port, output

# Trino talks to itself over HTTP. On IPv6, that traffic can be told from its sources', which are on IPv4.
HOST = "::1"
HEAP_GB = 8
START_SECONDS = 600
# The options that Trino's manual recommends.
JVM_OPTIONS = (
    f"-Xmx{HEAP_GB}G",
    f"-Xms{HEAP_GB}G",
    "-XX:+UseG1GC",
    "-XX:G1HeapRegionSize=32M",
    "-XX:+ExplicitGCInvokesConcurrent",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:ReservedCodeCacheSize=512M",
    "-XX:PerMethodRecompilationCutoff=10000",
    "-XX:PerBytecodeRecompilationCutoff=10000",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-G1UsePreventiveGC",
    "-Djdk.attach.allowAttachSelf=true",
    "-Djdk.nio.maxCachedBufferSize=2000000",
    "-Dfile.encoding=UTF-8",
    "-Duser.timezone=UTC",
)

Properties = dict[str, str]


class TrinoError(RuntimeError):
    """A query failed."""


def bench_environment() -> Path:
    """The folder of environment-bench.yml's packages, which are installed on first use."""
    script = 'source "$1/scripts/environment.sh" && environment "$1/environment-bench.yml"'
    return Path(output("bash", "-c", script, "bash", PROJECT))


class Client:
    def __init__(self, port: int) -> None:
        self.port = port

    def query(self, sql: str, schema: str = "default", seconds: int = 3600) -> list[list[Any]]:
        """The rows of a statement, whose bare names are views in a schema of the `memory` catalog."""
        headers = {
            "X-Trino-User": "bench",
            "X-Trino-Catalog": "memory",
            "X-Trino-Schema": schema,
            "X-Trino-Session": f"query_max_run_time={seconds}s",
        }
        rows = []
        with contextlib.closing(http.client.HTTPConnection(HOST, self.port)) as connection:
            connection.request("POST", "/v1/statement", sql.encode(), headers)
            while True:
                response = connection.getresponse()
                if response.status != http.HTTPStatus.OK:
                    raise TrinoError(f"HTTP status {response.status}")
                page = json.load(response)
                if error := page.get("error"):
                    kind = TimeoutError if error["errorName"] == "EXCEEDED_TIME_LIMIT" else TrinoError
                    raise kind(error["message"])
                rows += page.get("data", [])
                if "nextUri" not in page:
                    return rows
                connection.request("GET", urlsplit(page["nextUri"]).path, headers=headers)


def write_properties(path: Path, properties: Properties) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))


def await_answer(client: Client, process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError, TrinoError):
            client.query("SELECT count(*) FROM system.runtime.nodes")
            return
        time.sleep(1)
    raise RuntimeError(f"Trino did not start:\n{log.read_text()[-3000:]}")


@contextlib.contextmanager
def trino(catalogs: dict[str, Properties]) -> Iterator[Client]:
    """Runs Trino with these catalogs, a `memory` one for views, and a `hive` one for Parquet files."""
    environment = bench_environment()
    home = environment / "opt" / "trino-server"
    port = free_port()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        hive = {
            "connector.name": "hive",
            "hive.metastore": "file",
            "hive.metastore.catalog.dir": (folder / "metastore").as_uri(),
            "hive.non-managed-table-writes-enabled": "true",
        }
        catalogs = catalogs | {"memory": {"connector.name": "memory"}, "hive": hive}
        for name, properties in catalogs.items():
            write_properties(folder / "etc" / "catalog" / f"{name}.properties", properties)
        # Loading all of its fifty plugins would double the time that Trino takes to start.
        (folder / "plugin").mkdir()
        for connector in {properties["connector.name"] for properties in catalogs.values()}:
            os.symlink(home / "plugin" / connector, folder / "plugin" / connector)
        config = {
            "node.environment": "bench",
            "node.bind-ip": HOST,
            "node.internal-address": f"[{HOST}]",
            "http-server.http.port": str(port),
            "http-server.log.enabled": "false",
            "discovery.uri": f"http://[{HOST}]:{port}",
            "query.max-memory-per-node": f"{HEAP_GB * 0.6:.1f}GB",
        }
        write_properties(folder / "etc" / "config.properties", config)
        java = [str(environment / "bin" / "java"), *JVM_OPTIONS, "-cp", f"{home}/lib/*"]
        command = [*java, "-Dconfig=etc/config.properties", "io.trino.server.TrinoServer"]
        log = folder / "log"
        with log.open("w") as file, subprocess.Popen(command, cwd=folder, stdout=file, stderr=file) as process:
            try:
                client = Client(port)
                await_answer(client, process, log)
                client.query("CREATE SCHEMA hive.files")
                yield client
            finally:
                process.kill()
