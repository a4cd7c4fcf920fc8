"""Read or write files on one engine, in this process, and print each task's time and answer as a JSON line.

It runs in each engine's own environment. The job is JSON on standard input. A writer starts from rows in the engine's
own memory, and a reader ends with all the rows in memory: an Arrow table, or for GeoPandas a GeoDataFrame.
"""

import json
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc


class Coconino:
    def __init__(self) -> None:
        from coconino import SedonaContext

        self.session = SedonaContext.create(SedonaContext.builder().getOrCreate())

    def hold(self, path: str) -> Any:
        return self.session.read.format("geoparquet").load(path).localCheckpoint()

    def write(self, rows: Any, path: str) -> None:
        rows.write.save(path, singleFile=True)

    def read(self, path: str) -> pa.Table:
        if path.endswith(".csv"):
            rows = self.session.read.csv(path, header=True, inferSchema=True)
            return rows.selectExpr("id", "name", "value", "ST_GeomFromWKT(geometry) AS geometry").toArrow()
        return self.session.read.load(path, "geoparquet" if path.endswith(".parquet") else None, flatten=True).toArrow()

    def arrow(self, rows: pa.Table) -> pa.Table:
        return rows


class GeoPandas:
    def __init__(self) -> None:
        import geopandas
        import pandas

        self.geopandas, self.pandas = geopandas, pandas

    def hold(self, path: str) -> Any:
        return self.geopandas.read_parquet(path)

    def write(self, rows: Any, path: str) -> None:
        if path.endswith(".parquet"):
            rows.to_parquet(path, write_covering_bbox=True)
        elif path.endswith(".csv"):
            rows.to_csv(path, index=False)
        else:
            rows.to_file(path, use_arrow=True, **({"SPATIAL_INDEX": "NO"} if path.endswith(".fgb") else {}))

    def read(self, path: str) -> Any:
        if path.endswith(".csv"):
            rows = self.pandas.read_csv(path, engine="pyarrow")
            return self.geopandas.GeoDataFrame(rows, geometry=self.geopandas.GeoSeries.from_wkt(rows["geometry"]))
        return self.hold(path) if path.endswith(".parquet") else self.geopandas.read_file(path, use_arrow=True)

    def arrow(self, rows: Any) -> pa.Table:
        return pa.table(rows.to_arrow())


class SedonaDB:
    def __init__(self) -> None:
        import sedonadb

        self.session = sedonadb.connect()

    def hold(self, path: str) -> Any:
        return self.session.read_parquet(path).to_memtable()

    def write(self, rows: Any, path: str) -> None:
        if path.endswith(".parquet"):
            rows.to_parquet(path, geoparquet_version="1.1", compression="snappy")
        elif path.endswith(".csv"):
            rows.to_view("rows", overwrite=True)
            query = "SELECT id, name, value, ST_AsText(geometry) AS geometry FROM rows"
            self.session.sql(f"COPY ({query}) TO '{path}' STORED AS CSV").execute()
        else:
            rows.to_pyogrio(path, **({"SPATIAL_INDEX": "NO"} if path.endswith(".fgb") else {}))

    def read(self, path: str) -> pa.Table:
        if path.endswith(".csv"):
            rows = self.session.sql(f"SELECT id, name, value, ST_GeomFromWKT(geometry) AS geometry FROM '{path}'")
        else:
            rows = self.session.read_parquet(path) if path.endswith(".parquet") else self.session.read_pyogrio(path)
        return rows.to_arrow_table()

    def arrow(self, rows: pa.Table) -> pa.Table:
        return rows


def best(task: Callable[[], Any], before: Callable[[], None], runs: int, patience: float) -> tuple[float, Any]:
    """The first run may load and compile, so there are always two. A task that is slow has no more."""
    seconds: list[float] = []
    while len(seconds) < 2 or (len(seconds) < runs and sum(seconds[1:]) < patience):
        before()
        start = time.perf_counter()
        result = task()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def keep_answer(table: pa.Table, path: str) -> None:
    """Some of the rows, in plain types."""
    name = next(name for name in table.column_names if "geom" in name and "bbox" not in name)
    shapes = pa.chunked_array(getattr(chunk, "storage", chunk).cast(pa.binary()) for chunk in table[name].chunks)
    plain = {"id": table["id"].cast(pa.int64()), "name": table["name"].cast(pa.string())}
    table = pa.table({**plain, "value": table["value"].cast(pa.float64()), "geometry": shapes})
    table = table.filter(pc.equal(pc.bit_wise_and(table["id"], 15), 0))
    with pa.ipc.new_file(path, table.schema) as file:
        file.write_table(table)


def main() -> None:
    job = json.load(sys.stdin)
    engine = {"coconino": Coconino, "geopandas": GeoPandas, "sedonadb": SedonaDB}[job["engine"]]()
    held: dict[str, Any] = {}

    def measure(task: dict[str, str]) -> dict[str, float]:
        path, source = task["path"], task.get("source")
        if source is None:
            seconds, rows = best(lambda: engine.read(path), lambda: None, job["runs"], job["patience"])
            keep_answer(engine.arrow(rows), task["answer"])
            return {"seconds": seconds, "rows": len(rows)}

        def clear() -> None:
            shutil.rmtree(Path(path).parent, ignore_errors=True)
            Path(path).parent.mkdir(parents=True)

        if source not in held:
            held[source] = engine.hold(source)
        return {"seconds": best(lambda: engine.write(held[source], path), clear, job["runs"], job["patience"])[0]}

    for task in job["tasks"]:
        try:
            result: dict[str, Any] = measure(task)
        except Exception as error:  # each engine has its own way to say that it lacks a format
            result = {"error": str(error).partition("\n")[0]}
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
