"""node-postgres and the JDBC driver. Each has its checks in a program of its own."""

import os
import subprocess

from office import FOLDER, PASSWORD, OfficeTest


class Drivers(OfficeTest):
    def check(self, *command: str) -> None:
        login = {"PGHOST": "127.0.0.1", "PGPORT": str(self.node.port), "PGUSER": "ana", "PGPASSWORD": PASSWORD}
        environment = os.environ | login | {"TZ": "Asia/Tokyo"}
        done = subprocess.run(command, cwd=FOLDER, env=environment, capture_output=True, text=True, check=False)
        self.assertEqual((done.returncode, done.stdout), (0, "done\n"), done.stderr)

    def test_node_postgres(self) -> None:
        self.check("node", "node_postgres.mjs")

    def test_jdbc(self) -> None:
        self.check(
            os.environ["AQUES_JAVA"], "-XX:TieredStopAtLevel=1", "-cp", os.environ["AQUES_JDBC_JAR"], "Jdbc.java"
        )
