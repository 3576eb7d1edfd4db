"""Runs the benchmark that is named, or lists them. `./dev bench` starts it."""

import ast
import runpy
import sys
from pathlib import Path

FOLDER = Path(__file__).parent


def benchmarks() -> dict[str, str]:
    """The name and summary of each script here that has a main()."""
    found = {}
    for path in sorted(FOLDER.glob("*.py")):
        module = ast.parse(path.read_text())
        has_main = any(isinstance(node, ast.FunctionDef) and node.name == "main" for node in module.body)
        if has_main and path.name != "run.py":
            found[path.stem] = (ast.get_docstring(module) or "").partition("\n")[0]
    return found


def main() -> None:
    known = benchmarks()
    name = sys.argv[1] if len(sys.argv) > 1 else None
    if name in known:
        del sys.argv[0]
        runpy.run_path(str(FOLDER / f"{name}.py"), run_name="__main__")
        return
    if name is not None:
        print(f'error: there is no benchmark "{name}"', file=sys.stderr)
    for known_name, summary in known.items():
        print(f"./dev bench {known_name:<12}{summary}")
    sys.exit(0 if name is None else 2)


if __name__ == "__main__":
    main()
