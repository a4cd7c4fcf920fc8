"""What the benchmarks share: environments for the peers, the data, and timing a query in a process of its own."""

import json
import subprocess
import sys
import venv
from pathlib import Path
from typing import NamedTuple

from answers import disagreement
from tasks import Task

HERE = Path(__file__).parent
DEFAULT_FOLDER = HERE / "work"
REQUIREMENTS = {
    "sedonadb": ["sedonadb==0.5.0", "geoarrow-pyarrow", "pyarrow", "pyproj", "pyogrio"],
    "duckdb": ["duckdb==1.5.5", "duckdb-extension-spatial==1.5.5", "duckdb-extensions", "pyarrow"],
    "generator": ["spatialbench-cli==0.2.0"],
}


class Timing(NamedTuple):
    seconds: float
    peak: int  # bytes
    answer: Path

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.peak / 1e9:.1f} GB"


def programs(folder: Path, name: str) -> Path:
    """The bin folder of an environment that is apart from the product's."""
    environment = folder / f"{name}-env"
    if not (environment / "ready").exists():
        venv.create(environment, with_pip=True, clear=True)
        subprocess.run([environment / "bin/pip", "install", "--quiet", *REQUIREMENTS[name]], check=True)
        (environment / "ready").touch()
    return environment / "bin"


def generate(folder: Path, data: Path, scale: int, names: list[str]) -> dict[str, str]:
    if not (data / "ready").exists():
        generator = programs(folder, "generator") / "spatialbench-cli"
        subprocess.run([generator, "-s", str(scale), "-T", ",".join(names), "-o", data], check=True)
        (data / "ready").touch()
    return {name: str(data / f"{name}.parquet") for name in names}


def spatialbench_tables(folder: Path, seed: int = 1) -> dict[str, str]:
    """The seed draws the zones."""
    tables = generate(folder, folder / "data", 1, ["trip", "customer", "building"])
    if not (zones := folder / "data" / f"zone{seed}.parquet").exists():
        unfinished = zones.with_suffix(".part")
        subprocess.run([sys.executable, HERE / "make_zones.py", unfinished, "--seed", str(seed)], check=True)
        unfinished.rename(zones)
    return tables | {"zone": str(zones)}


def time_query(
    folder: Path,
    engine: str,
    sql: str,
    tables: dict[str, str],
    conf: dict[str, str] | None = None,
    runs: int = 3,
    limit: float | None = None,
    target: Path | None = None,
) -> Timing | None:
    """The best of some runs, or None if together they take more than `limit` seconds.

    With a `target`, Coconino writes the rows there as Parquet, and the answer is empty.
    """
    python = programs(folder, engine) / "python" if engine in REQUIREMENTS else sys.executable
    answer = folder / f"{engine}.arrow"
    job = {"engine": engine, "sql": sql, "tables": tables, "conf": conf or {}, "runs": runs, "answer": str(answer)}
    job["target"] = target and str(target)
    try:
        done = subprocess.run(
            [python, HERE / "worker.py", json.dumps(job)], stdout=subprocess.PIPE, text=True, check=True, timeout=limit
        )
    except subprocess.TimeoutExpired:
        return None
    results = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    return Timing(min(each["seconds"] for each in results), results[-1]["peak"], answer)


class Comparison(NamedTuple):
    timings: dict[str, Timing]  # by engine, of those that finished
    cells: list[str]
    failures: list[str]

    @property
    def ratio(self) -> float:
        peers = [timing.seconds for engine, timing in self.timings.items() if engine in REQUIREMENTS]
        return min(peers) / self.timings["coconino"].seconds


def compare(
    folder: Path, task: Task, queries: dict[str, str | None], tables: dict[str, str], runs: int = 3
) -> Comparison:
    """Time each engine's form of a query, Coconino's first and SedonaDB's next, and check the others' answers."""
    result = Comparison({}, [], [])
    for engine, sql in queries.items():
        # Past this limit, DuckDB's three runs average more than SedonaDB's best.
        rival = result.timings.get("sedonadb")
        limit = 10 + 4 * rival.seconds if rival and engine == "duckdb" else None
        try:
            timing = sql and time_query(folder, engine, sql, tables, runs=1 if engine == "spark" else runs, limit=limit)
        except subprocess.CalledProcessError:
            if engine not in REQUIREMENTS:
                raise
            result.cells.append("fails")
            continue
        if not timing:
            result.cells.append(f"over {limit / 3:.0f} s" if sql else "no such join")
            continue
        result.cells.append(str(timing))
        if result.timings and (problem := disagreement(task, result.timings["coconino"].answer, timing.answer)):
            result.failures.append(f"{task.title}: {engine} disagrees: {problem}")
        result.timings[engine] = timing
    return result


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))
