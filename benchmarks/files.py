"""Time writing and reading each format on Coconino, GeoPandas and SedonaDB, and check that the rows agree.

Each engine writes the same rows, with the same compression and indexes, and GeoPandas reads them back. Then each
reads the file that GeoPandas wrote, and SedonaDB also reads our GeoParquet. It takes about two minutes.

Each engine runs with its default checks, which are part of its time. Coconino checks all WKB that it reads, and infers
a CSV file's types from all its rows, where SedonaDB checks none and takes the first rows. GeoPandas makes objects.
Coconino also forces what it writes to disk.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import pyarrow as pa
import shapely
from file_worker import GeoPandas
from functions import random_shapes
from harness import DEFAULT_FOLDER, HERE, REQUIREMENTS, print_header, print_row, programs

ENGINES = {"coconino": "Coconino", "geopandas": "GeoPandas", "sedonadb": "SedonaDB"}
FORMATS = {
    "parquet": "GeoParquet",
    "gpkg": "GeoPackage",
    "fgb": "FlatGeobuf",
    "shp": "Shapefile",
    "geojson": "GeoJSON",
    "csv": "CSV",
}
SIZES = [("polygons", 1_000), ("points", 100_000), ("polygons", 20_000)]
PARQUET_SIZES = [("points", 2_000_000), ("polygons", 300_000)]  # which would take minutes in the other formats
_PATIENCE = 0.5  # seconds after which a task is not run again


def make_source(folder: Path, kind: str, count: int) -> tuple[Path, Any]:
    """A GeoParquet file, and the rows of it that answers are compared with."""
    rng, path = np.random.default_rng(1), folder / f"{kind}-{count}.parquet"
    columns = {"id": np.arange(count), "name": rng.integers(0, 5000, count).astype(str), "value": rng.random(count)}
    rows = geopandas.GeoDataFrame(columns, geometry=random_shapes(rng, kind, rng.uniform(10, 80, (count, 2))), crs=4326)
    rows["name"] = "place " + rows["name"]
    rows.to_parquet(path, row_group_size=120_000)
    return path, rows[::16]


def run(folder: Path, engine: str, tasks: list[dict[str, str]], runs: int) -> list[dict[str, Any]]:
    python = programs(folder, engine) / "python" if engine in REQUIREMENTS else sys.executable
    job = json.dumps({"engine": engine, "tasks": tasks, "runs": runs, "patience": _PATIENCE})
    done = subprocess.run([python, HERE / "file_worker.py"], input=job, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


def agree(wanted: Any, found: Any) -> bool:
    """A shapefile turns rings round and keeps 15 places, and so does GDAL's GeoJSON."""
    found = found[found["id"] % 16 == 0].sort_values("id")
    return (
        all(list(found[name]) == list(wanted[name]) for name in ("id", "name"))
        and np.allclose(found["value"], wanted["value"], 0, 1e-14)
        and shapely.equals_exact(*(np.array(each["geometry"]) for each in (found, wanted)), 1e-13, normalize=True).all()
    )


def read_answer(path: str) -> Any:
    rows = pa.ipc.open_file(path).read_pandas()
    return rows.assign(geometry=shapely.from_wkb(rows["geometry"]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", metavar="extension", help=f"only these of {', '.join(FORMATS)}")
    parser.add_argument("--folder", type=Path, default=DEFAULT_FOLDER, help="for the data and the peers")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of rows")
    parser.add_argument("--runs", type=int, default=5, help="the best of at most this many counts")
    options = parser.parse_args()
    shutil.rmtree(work := options.folder.absolute() / "files", ignore_errors=True)
    work.mkdir(parents=True)
    cases = [
        (extension, kind, max(int(count * options.scale), 16))
        for extension in options.formats or FORMATS
        for kind, count in SIZES + PARQUET_SIZES * (extension == "parquet")
    ]
    sources = {size: make_source(work, *size) for size in {case[1:] for case in cases}}

    def path(engine: str, case: tuple[str, str, int]) -> str:
        return str(work / engine / "-".join(map(str, case)) / f"rows.{case[0]}")

    def reading(engine: str, writer: str, case: tuple[str, str, int]) -> dict[str, str]:
        return {"path": path(writer, case), "answer": f"{path(writer, case)}.{engine}.arrow"}

    written, read, failures = {}, {}, []
    for engine in ("geopandas", "coconino", "sedonadb"):
        tasks = [{"source": str(sources[case[1:]][0]), "path": path(engine, case)} for case in cases]
        tasks += [reading(engine, "geopandas", case) for case in cases]
        ours = [case for case in cases if engine == "sedonadb" and case[0] == "parquet"]
        tasks += [reading(engine, "coconino", case) for case in ours]
        results = run(options.folder, engine, tasks, options.runs)
        written[engine], read[engine] = results[: len(cases)], results[len(cases) : 2 * len(cases)]
        for case, task, result in zip(cases + cases + ours, tasks, results, strict=True):
            if "error" in result:
                is_ours = engine == "coconino" or "coconino" in Path(task["path"]).parts[-3]
                print(f"{ENGINES[engine]} on {task['path']}: {result['error']}", file=sys.stderr)
                failures += [f"{ENGINES[engine]} failed on {task['path']}."] * is_ours
            elif "answer" in task or engine != "geopandas":  # whose files every engine reads
                rows = read_answer(task["answer"]) if "answer" in task else GeoPandas().read(task["path"])
                if result.get("rows", len(rows)) != case[2] or not agree(sources[case[1:]][1], rows):
                    failures.append(f"{ENGINES[engine]} has other rows for {task['path']}.")
    for verb, results in (("Writing", written), ("Reading", read)):
        print_header(verb, "Rows", *ENGINES.values(), "Faster peer / Coconino")
        ratios = []
        for place, (extension, kind, count) in enumerate(cases):
            own, *peers = times = [results[engine][place].get("seconds") for engine in ENGINES]
            ratios += [min(filter(None, peers)) / own] if own else []
            cells = (f"{each * 1e3:.1f} ms" if each else "cannot run it" for each in times)
            print_row(FORMATS[extension], f"{count:,} {kind}", *cells, f"{ratios[-1]:.2f}" if own else "")
        print(f"\nGeometric mean: {statistics.geometric_mean(ratios or [np.nan]):.2f} times the faster peer's speed.\n")
    print("\n".join(failures) or "All answers agree.")
    shutil.rmtree(work)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
