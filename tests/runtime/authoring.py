#!/usr/bin/env python3
"""Checks what an agent's author meets: the tutorial, a wrong table, the examples, and builds outside the checkout."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE, BUILD = Path(sys.argv[1]), Path(sys.argv[2])
COMPILER = [*sys.argv[3:], "-std=c++23"]
SMALLEST = SOURCE / "examples/agents/doubler.cpp"


def run(*command: str | Path, status: int = 0, **environment: str) -> str:
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    assert done.returncode == status, f"{command} ended with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def install(folder: Path) -> list[str]:
    """Installs the library under `folder`, and gives the flags that pkg-config has for it."""
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--tags", "devel", "--destdir", folder)
    description = next(folder.rglob("aques-runtime.pc"))
    prefix = next(folder.rglob("include")).parent
    text = description.read_text()
    description.write_text(re.sub("^prefix=.*", f"prefix={prefix}", text))
    path = f"{description.parent}:{os.environ.get('PKG_CONFIG_PATH', '')}"
    flags = run("pkg-config", "--cflags", "--libs", "aques-runtime", PKG_CONFIG_PATH=path)
    return shlex.split(f"{flags} {os.environ.get('LDFLAGS', '')}")


def check_tutorial(folder: Path, flags: list[str]) -> None:
    """Its first block is the smallest agent. The others make one program, which checks itself."""
    smallest, *others = re.findall(r"```cpp\n(.*?)```", (SOURCE / "docs/agents.md").read_text(), re.DOTALL)
    assert smallest == SMALLEST.read_text()
    assert len(smallest.splitlines()) <= 15
    for name, code in (("smallest", smallest), ("tutorial", "\n".join(others))):
        (folder / f"{name}.cpp").write_text(code)
        run(*COMPILER, folder / f"{name}.cpp", "-o", folder / name, *flags)
    assert "no node is running" in run(folder / "smallest", folder, status=1)
    run(folder / "tutorial")


def check_wrong_tables(folder: Path, flags: list[str]) -> None:
    tables = {
        "'2' .*this_row_repeats_an_earlier_row": "{start, tell, no_action, finish}, {start, tell, no_action, finish}",
        "'2' .*this_row_is_unreachable": "{start, tell, no_action, finish}, {lost, tell, no_action, finish}",
        "'1' .*state_that_cannot_finish": "{start, tell, no_action, lost}, {lost, tell, no_action, stay}",
    }
    code = '#include "dialog/protocol.hpp"\nusing namespace aques;\nconstexpr State lost{"lost"};\n'
    for number, rows in enumerate(tables.values()):
        code += f'constexpr auto table{number} = protocol<NoAgent>("wrong", {{{rows}}});\n'
    (folder / "wrong.cpp").write_text(code)
    errors = run(*COMPILER, "-fsyntax-only", folder / "wrong.cpp", *flags, status=1, LC_ALL="C")
    for expected in tables:
        assert re.search(f"error: .*{expected}", errors), errors


def check_subproject(folder: Path) -> None:
    (folder / "subprojects").mkdir(parents=True)
    (folder / "subprojects/aques").symlink_to(SOURCE)
    (folder / "doubler.cpp").write_text(SMALLEST.read_text())
    (description,) = re.findall(r"```meson\n(.*?)```", (SOURCE / "docs/agents.md").read_text(), re.DOTALL)
    (folder / "meson.build").write_text(description)
    run("meson", "setup", folder / "build", folder, "-Doptimization=0", "-Daques:optimization=0", "-Ddebug=false")
    run("ninja", "-C", folder / "build", "-j", str(os.cpu_count()))
    assert "usage" in run(folder / "build/doubler", status=2)


def main() -> None:
    auction = run(BUILD / "examples/agents/auction")
    for line in ("swift bids 1080", "busy@harbour declines: no lorry is free", "steady@harbour has delivered for 840"):
        assert line in auction, auction
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        flags = install(folder / "installed")
        check_wrong_tables(folder, flags)
        check_tutorial(folder, flags)
        check_subproject(folder / "project")


if __name__ == "__main__":
    main()
