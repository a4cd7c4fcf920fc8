"""Set up .venv if need be, then run a task in it: example, test, fuzz, compare, judge, lint, docs or benchmark."""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).parent.resolve()
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
AIRPORTS = """SELECT s.name, count(*) AS airports, s.geometry
FROM states s JOIN airports a ON ST_Contains(s.geometry, ST_Point(a.lon, a.lat))
GROUP BY ALL ORDER BY airports DESC"""
COUNTS = f"SELECT name, airports FROM ({AIRPORTS}) ORDER BY airports DESC"
SQL = ["-m", "coconino", "sql"]
TABLES = ["--table", "examples/data/states.geojson", "--table", "examples/data/airports.csv"]
TO_MAP = ["-o", "map.png", "--output-option", "column=airports", "--overwrite"]
QUICK = ("-m", "not slow", "--numprocesses", "auto", "--dist", "loadfile")
CHECK_LAYERS = ["-c", "from importlinter.cli import lint_imports_command as run; run(['--no-cache'])"]
# Each task's extras, and its commands. Further arguments go to the last command.
TASKS = {
    "example": ("[maps]", [[*SQL, COUNTS, *TABLES, "--max-rows", "5"], [*SQL, AIRPORTS, *TABLES, *TO_MAP]]),
    "test": ("[test]", [["-m", "pytest", "-q"]]),
    "fuzz": ("[test]", [["tests/support/run_fuzzers.py"]]),
    "compare": ("[test]", [["tests/support/compare_with_spark.py"]]),
    "judge": ("[judge]", [["tests/support/second_judge.py"]]),
    "lint": (
        "[test,lint]",
        [["-m", "ruff", "check"], ["-m", "ruff", "format", "--check"], CHECK_LAYERS, ["-m", "mypy"]],
    ),
    "docs": ("", [["docs/generate.py"]]),
    "benchmark": ("[test]", [["benchmarks/run.py"]]),
}


def install(extras: str) -> None:
    project, stamp = (ROOT / "pyproject.toml").read_bytes(), ENVIRONMENT / f"installed{extras}"
    if not stamp.exists() or stamp.read_bytes() != project:
        if not PYTHON.exists():
            venv.create(ENVIRONMENT, with_pip=True)
        subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}"], cwd=ROOT, check=True)
        stamp.write_bytes(project)


def test_all_engines(pytest: list[str]) -> int:
    """The Spark cluster's tests take as long as the others together, so they run beside them."""
    with tempfile.TemporaryFile("w+") as log:
        with subprocess.Popen([PYTHON, *pytest, "--engine", "spark"], cwd=ROOT, stdout=log, stderr=log) as cluster:
            others = [
                subprocess.call([PYTHON, *pytest, "--engine", each], cwd=ROOT) for each in ("embedded", "connect")
            ]
        log.seek(0)
        print(log.read())
    return int(any([cluster.returncode, *others]))


def main(task: str = "", *arguments: str) -> int | str:
    if task not in TASKS:
        return f"Usage: python3 dev.py {'|'.join(TASKS)} [arguments]"
    extras, commands = TASKS[task]
    install(extras)
    if task == "test" and "--quick" in arguments:
        arguments = (*QUICK, *(each for each in arguments if each != "--quick"))
    if task == "test" and not arguments:
        if shutil.which("java"):
            return test_all_engines(commands[0])
        print("Skipping the Spark tests: they need Java 17 on the PATH.")
    for command in (*commands[:-1], [*commands[-1], *arguments]):
        if status := subprocess.call([PYTHON, *command], cwd=ROOT):
            return status
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
