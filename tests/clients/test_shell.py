"""`aques shell`, typed at through a pseudo-terminal."""

import os
import pty
import re
import select
import subprocess
import termios
import time
from pathlib import Path

from office import AQUES, ENDLESS, PATIENCE_SECONDS, OfficeTest, aques

UP, TAB, CONTROL_C, CONTROL_D = "\x1b[A", "\t", "\x03", "\x04"


class Terminal:
    def __init__(self, home: Path, *arguments: str) -> None:
        self.unread = ""
        self.status: int | None = None
        self.process, self.descriptor = pty.fork()
        if self.process == 0:
            termios.tcsetwinsize(0, (24, 100))
            settings = {"HOME": str(home), "TERM": "xterm", "LANG": "C.UTF-8", "PATH": os.environ["PATH"]}
            os.execve(AQUES, [AQUES, "shell", *arguments], settings | {"PAGER": "head -n 3 | sed s/^/paged:/"})
        self.expect(r"\w> $")

    def expect(self, pattern: str) -> str:
        """Waits for the pattern, and gives all that has been shown up to its end."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := re.search(pattern, self.unread, re.DOTALL)):
            if not select.select([self.descriptor], [], [], max(deadline - time.monotonic(), 0))[0]:
                raise TimeoutError(f"no {pattern!r} in {self.unread!r}")
            self.unread += os.read(self.descriptor, 65536).decode(errors="replace")
        shown, self.unread = self.unread[: found.end()], self.unread[found.end() :]
        return shown

    def type(self, keys: str, until: str = r"(Time: |error: | is o).*\w> $") -> str:
        os.write(self.descriptor, keys.encode())
        return self.expect(until)

    def quit(self, keys: str = CONTROL_D) -> int:
        if self.status is None:
            os.write(self.descriptor, keys.encode())
            self.status = os.waitstatus_to_exitcode(os.waitpid(self.process, 0)[1])
            os.close(self.descriptor)
        return self.status

    def close(self) -> None:
        if self.status is None:
            os.kill(self.process, 15)
            self.quit("")


class Shell(OfficeTest):
    def open(self, *arguments: str) -> Terminal:
        terminal = Terminal(self.scratch / self.id(), *(arguments or ("--node", str(self.node.folder))))
        self.addCleanup(terminal.close)
        return terminal

    def test_a_statement_spans_lines_that_can_be_edited(self) -> None:
        terminal = self.open()
        shown = terminal.type(f"SELECT 'a;\rb', 1000\r + 2000;{UP}0\r")
        self.assertIn("12000", shown)
        self.assertRegex(shown, r"Time: \d+\.\d ms")
        self.assertEqual(terminal.quit(), 0)

    def test_history_outlives_the_shell(self) -> None:
        first = self.open()
        first.type("SELECT 6 *\r7000;\r")
        first.type("SELECT 1;\r")
        self.assertEqual(first.quit("\\q\r"), 0)
        self.assertIn("42000", self.open().type(f"{UP}{UP}{UP}\r"))
        self.assertEqual((self.scratch / self.id() / ".local/state/aques/history").stat().st_mode & 0o077, 0)

    def test_completion(self) -> None:
        terminal = self.open("-s", f"crm={self.scratch / 'crm.sqlite'}")
        self.assertIn("Oslo", terminal.type(f"sel{TAB}* FROM cr{TAB}{TAB}c WHERE c.ci{TAB}> 'M';\r"))

    def test_only_a_long_result_is_paged(self) -> None:
        terminal = self.open()
        self.assertNotIn("paged:", terminal.type("FROM range(5);\r"))
        terminal.type("FROM range(1000000000000);\r", until=r"(paged:.*){3}\w> $")
        terminal.type("\\pager off\r")
        self.assertNotIn("paged:", terminal.type("FROM range(50);\r"))

    def test_control_c_ends_a_query_or_an_entry_but_not_the_shell(self) -> None:
        terminal = self.open()
        terminal.type(ENDLESS + ";\r", until=r"\d\.\d s")
        self.assertIn("cancelled", terminal.type(CONTROL_C))
        terminal.type("SELECT nonsense", until="nonsense")
        terminal.type(CONTROL_C, until=r"\^C.*\w> $")
        self.assertIn("did you mean crm.customers?", terminal.type("FROM custmers;\r"))
        self.assertIn("city", terminal.type("\\d customers\r"))

    def test_a_script_stops_at_its_first_error(self) -> None:
        script = "\\format csv\nSELECT 1 AS a; SELECT\n2 AS b;\nSELECT 3 AS c"
        self.assertEqual(aques("shell", stdin=script), "a\n1\nb\n2\nc\n3\n")
        done = subprocess.run(
            [AQUES, "shell"], input="FROM nowhere;\nSELECT 1;", capture_output=True, text=True, check=False
        )
        self.assertEqual((done.returncode, done.stdout), (1, ""))
