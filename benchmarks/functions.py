"""Time single functions on points, lines and polygons, on Coconino and its peers, and check that the answers agree.

Each time is that of a whole query, which also reads Parquet and decodes WKB. On the small tables that is mostly the
fixed cost of a query, and on the large ones mostly the cost per row. It takes under three minutes.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import shapely
from harness import DEFAULT_FOLDER, HERE, REQUIREMENTS, print_header, print_row, programs

ENGINES = {"coconino": "Coconino", "sedonadb": "SedonaDB", "duckdb": "DuckDB spatial"}
ROWS = {"points": 400_000, "lines": 60_000, "polygons": 60_000}
SIZES = {"small": 1, "large": 4}  # multiples of ROWS
POINTS, LINES, POLYGONS = ("points",), ("lines",), ("polygons",)
PATHS, ALL = LINES + POLYGONS, tuple(ROWS)
_VERTICES = 16
_SHORT_SHARE = 8  # a costly function reads one row in this many
_COLUMNS = "ST_GeomFromWKB(first) AS a, ST_GeomFromWKB(second) AS b, ST_GeomFromWKB(area) AS zone, x, y, wkt"

# A number that stands for a result, by the result's type.
NUMBER, FLAG, TEXT = "{0}", "CASE WHEN {0} THEN 1 ELSE 0 END", "ST_XMax(ST_GeomFromText({0}))"
SHAPE = "CASE WHEN ST_IsEmpty({0}) THEN 0 ELSE ST_XMax({0}) - ST_YMin({0}) + 100 * ST_Area({0}) END"
BYTES = "ST_XMax(ST_GeomFromWKB({0}))"


class Case(NamedTuple):
    call: str
    digest: str
    tables: tuple[str, ...] = ALL
    is_costly: bool = False


CASES = [
    Case("ST_Point(x, y)", SHAPE, POINTS),
    Case("ST_GeomFromText(wkt)", SHAPE, is_costly=True),
    Case("ST_AsText(a)", TEXT, is_costly=True),
    Case("ST_AsBinary(a)", BYTES),
    *(Case(f"ST_{name}(a)", NUMBER, POINTS) for name in ("X", "Y")),
    *(Case(f"ST_{name}(a)", NUMBER) for name in ("XMin", "YMax", "NPoints", "Dimension")),
    Case("ST_NumGeometries(a)", NUMBER, POLYGONS),
    Case("ST_Length(a)", NUMBER, LINES),
    *(Case(f"ST_{name}(a)", NUMBER, POLYGONS) for name in ("Area", "Perimeter")),
    Case("ST_Distance(a, b)", NUMBER, POINTS),
    Case("ST_Distance(a, b)", NUMBER, PATHS, is_costly=True),
    Case("ST_Azimuth(a, b)", NUMBER, POINTS),
    Case("ST_IsEmpty(a)", FLAG),
    Case("ST_IsClosed(a)", FLAG, LINES),
    Case("ST_IsSimple(a)", FLAG, LINES, is_costly=True),
    Case("ST_IsValid(a)", FLAG, POLYGONS, is_costly=True),
    *(
        Case(f"ST_{call}", FLAG, is_costly=True)
        for call in ("Intersects(a, zone)", "Contains(zone, a)", "Covers(zone, a)", "Disjoint(a, zone)")
    ),
    *(Case(f"ST_{name}(a, b)", FLAG, POLYGONS, is_costly=True) for name in ("Touches", "Overlaps", "Equals")),
    Case("ST_Crosses(a, b)", FLAG, LINES, is_costly=True),
    Case("ST_DWithin(a, b, 0.5)", FLAG, is_costly=True),
    *(Case(f"ST_{name}(a)", SHAPE, PATHS) for name in ("Envelope", "Centroid", "Reverse")),
    *(Case(f"ST_{name}(a)", SHAPE) for name in ("FlipCoordinates", "Force2D")),
    Case("ST_Translate(a, 1.0, 2.0)", SHAPE),
    *(Case(f"ST_{call}", SHAPE, LINES) for call in ("StartPoint(a)", "EndPoint(a)", "PointN(a, 3)")),
    Case("ST_MakeLine(a, b)", SHAPE, POINTS),
    Case("ST_LineInterpolatePoint(a, 0.3)", SHAPE, LINES),
    *(Case(f"ST_{call}", SHAPE, PATHS, is_costly=True) for call in ("Boundary(a)", "ConvexHull(a)", "Buffer(a, 0.1)")),
    Case("ST_SimplifyPreserveTopology(a, 0.1)", SHAPE, LINES, is_costly=True),
    *(Case(f"ST_{name}(a, b)", SHAPE, POLYGONS, is_costly=True) for name in ("Intersection", "Union", "Difference")),
]


def random_shapes(rng: np.random.Generator, kind: str, centres: np.ndarray) -> np.ndarray:
    """Points near the centres, random walks from them, or stars around them."""
    count = len(centres)
    if kind == "points":
        return shapely.points(centres + rng.uniform(-1, 1, (count, 2)))
    if kind == "lines":
        return shapely.linestrings(centres[:, None] + rng.normal(0, 0.15, (count, _VERTICES, 2)).cumsum(axis=1))
    angles = np.linspace(0, 2 * np.pi, _VERTICES, endpoint=False)
    spokes = rng.uniform(0.6, 1, (count, _VERTICES, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    return shapely.polygons(centres[:, None] + rng.uniform(-1, 1, (count, 1, 2)) + spokes)


def make_tables(folder: Path, scale: float, seed: int) -> dict[str, str]:
    """For each kind a table, and a short one with the wide columns that only costly functions read."""
    data, tables = folder / "functions", {}
    data.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    for kind, rows in ROWS.items():
        for name, share in ((kind, 1), (f"{kind}_short", _SHORT_SHARE)):
            centres = rng.uniform(10, 80, (max(int(rows * scale / share), 8), 2))
            first, second = random_shapes(rng, kind, centres), random_shapes(rng, kind, centres)
            zones = random_shapes(rng, "polygons", centres) if share > 1 else second
            columns = {"first": first, "second": second, "area": zones}
            table = pa.table(
                {key: pa.array(shapely.to_wkb(values), pa.binary()) for key, values in columns.items()}
                | {"id": np.arange(len(centres)), "x": centres[:, 0], "y": centres[:, 1]}
                | {"wkt": shapely.to_wkt(first).tolist() if share > 1 else [""] * len(first)}
            )
            tables[name] = str(data / f"{name}.parquet")
            pq.write_table(table, tables[name], row_group_size=max(len(table) // 8, 1))  # so that all threads work
    return tables


def queries(case: Case, table: str) -> tuple[str, str]:
    """The query to time, in which a geometry or text is only counted, and one that looks into some results."""
    rows = f"SELECT {_COLUMNS} FROM {table}{'_short' * case.is_costly}"
    total = f"sum({case.digest.format(case.call)})" if case.digest in (NUMBER, FLAG) else f"count({case.call})"
    results = f"SELECT {case.call} AS result FROM ({rows} WHERE id < 200) t"
    return f"SELECT {total} FROM ({rows}) t", f"SELECT sum({case.digest.format('result')}) FROM ({results}) u"


def run(folder: Path, engine: str, job: dict[str, Any]) -> list[dict[str, Any]]:
    python = programs(folder, engine) / "python" if engine in REQUIREMENTS else sys.executable
    command, text = [python, HERE / "function_worker.py"], json.dumps({**job, "engine": engine})
    done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


def agree(case: Case, ours: list[float], theirs: list[float]) -> bool:
    tolerance = 1e-3 if "Buffer" in case.call else 1e-8  # engines round a corner with different numbers of segments
    return all(math.isclose(a, b, rel_tol=tolerance) for a, b in zip(ours, theirs, strict=True))


def compare(options: argparse.Namespace, size: str) -> list[str]:
    """Print the times for one size, and return what went wrong."""
    wanted = [case for case in CASES if any(name in case.call for name in options.names or [""])]
    cases = [(case, table) for case in wanted for table in case.tables]
    tables = make_tables(options.folder, options.scale * SIZES[size], options.seed)
    job = {"tables": tables, "queries": [queries(*each) for each in cases], "runs": options.runs}
    results, ratios, failures = [run(options.folder, engine, job) for engine in ENGINES], {}, []
    print(f"\n## {size.capitalize()} tables\n")
    print_header("Call", *ENGINES.values(), "Faster peer / Coconino")
    for (case, table), ours, *others in zip(cases, *results, strict=True):
        title = f"`{case.call}` on {table}"
        peers = {name: each for name, each in zip(list(ENGINES.values())[1:], others) if "error" not in each}
        if "error" in ours or not peers:
            failures.append(f"{title} failed: {ours.get('error') or others[0]['error']}")
            continue
        for name, peer in peers.items():
            if not agree(case, ours["answers"], peer["answers"]):
                failures.append(f"{title} disagrees with {name}: {ours['answers']} and {peer['answers']}")
        ratios[title] = min(peer["seconds"] for peer in peers.values()) / ours["seconds"]
        times = ("cannot run it" if "error" in each else f"{each['seconds'] * 1e3:.1f} ms" for each in (ours, *others))
        print_row(title, *times, f"{ratios[title]:.2f}")
    if ratios:
        mean = statistics.geometric_mean(ratios.values())
        print(f"\nGeometric mean of {len(ratios)} cases: {mean:.2f} times as fast as the faster peer.\n")
        print_header("The ten worst", "Faster peer / Coconino")
        for title in sorted(ratios, key=ratios.__getitem__)[:10]:
            print_row(title, f"{ratios[title]:.2f}")
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the calls that contain one of these")
    parser.add_argument("--folder", type=Path, default=DEFAULT_FOLDER, help="for the data and the peers")
    parser.add_argument("--size", choices=SIZES, help="only this size of table")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of rows")
    parser.add_argument("--seed", type=int, default=1, help="of the random geometries")
    parser.add_argument("--runs", type=int, default=3, help="the best of this many counts")
    options = parser.parse_args()
    failures = [each for size in SIZES if options.size in (None, size) for each in compare(options, size)]
    print("\n" + ("\n".join(failures) or "All answers agree."))
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
