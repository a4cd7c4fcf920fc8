"""Run one query on one engine, in this process, and print its times and peak memory as JSON lines.

It runs in each engine's own environment, so it imports nothing else of ours. The job is a JSON argument.
"""

import json
import os
import re
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

UTC = {"spark.sql.session.timeZone": "UTC"}  # the peers truncate times without a zone
Query = Callable[[str], pa.Table]


def coconino(tables: dict[str, str], conf: dict[str, str], session: object = None, target: str = "") -> Query:
    from coconino import SedonaContext

    sedona = SedonaContext.create(session or SedonaContext.builder().config(map=UTC | conf).getOrCreate())
    for name, path in tables.items():
        sedona.read.parquet(path).createOrReplaceTempView(name)
    if target:
        return lambda sql: sedona.sql(sql).write.mode("overwrite").parquet(target) or pa.table({})
    return lambda sql: sedona.sql(sql).toArrow()


def spark(tables: dict[str, str], conf: dict[str, str]) -> Query:
    """Coconino on stock PySpark, with room for the largest result. A tiny query starts its Python workers."""
    from pyspark.sql import SparkSession

    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {
        "spark.driver.memory": "12g",
        "spark.driver.maxResultSize": "0",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    query = coconino(
        tables, {}, SparkSession.builder.master("local[*]").config(map=settings | UTC | conf).getOrCreate()
    )
    query("SELECT ST_Point(id, 0) FROM range(10)")
    return query


def sedonadb(tables: dict[str, str], conf: dict[str, str]) -> Query:
    import sedonadb

    session = sedonadb.connect()
    for name, path in tables.items():
        session.read_parquet(path).to_view(name)
    return lambda sql: session.sql(sql).to_arrow_table()


def duckdb(tables: dict[str, str], conf: dict[str, str]) -> Query:
    import duckdb
    from duckdb_extensions import import_extension

    connection = duckdb.connect()
    import_extension("spatial", con=connection)
    connection.execute("LOAD spatial; SET enable_external_file_cache = false; SET enable_progress_bar = false")
    for name, path in tables.items():
        connection.read_parquet(path).create_view(name)
    return lambda sql: connection.sql(sql).to_arrow_table()


def peak_memory() -> int:
    if sys.platform == "linux":  # there, getrusage would report the parent's peak if that is higher
        return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main() -> None:
    job = json.loads(sys.argv[1])
    engine = {"coconino": coconino, "spark": spark, "sedonadb": sedonadb, "duckdb": duckdb}[job["engine"]]
    query = engine(job["tables"], job["conf"], **({"target": job["target"]} if job["target"] else {}))
    for _ in range(job["runs"]):
        table = None  # the last result must not count towards this run's memory
        start = time.perf_counter()
        table = query(job["sql"])
        seconds = time.perf_counter() - start
        print(json.dumps({"seconds": seconds, "peak": peak_memory()}), flush=True)
    # A view column would be written with all of its shared buffers in every batch, which can fill a disk.
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    schema = pa.schema([(field.name, plain.get(field.type, field.type)) for field in table.schema])
    with pa.ipc.new_file(job["answer"], schema) as answer:
        for batch in table.to_batches():
            answer.write_batch(batch.cast(schema))


if __name__ == "__main__":
    main()
