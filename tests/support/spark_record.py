"""The cases in `spark_sql/cases.txt`, and how an engine's answers to them are written down.

Run this file to record real Spark's answers in `spark_sql/answers.jsonl`.
"""

import contextlib
import itertools
import json
import re
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent / "spark_sql"
BATCH = 40
# One partition, because `first` and its kin take whichever arrives first.
DEFAULTS = {
    "spark.sql.leafNodeDefaultParallelism": "1",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.ansi.enabled": "true",
}
VIEWS = {
    "t": """VALUES
        (7, 2, 1700000005L, 2.675D, 1.1F, CAST(12.25 AS DECIMAL(10,2)), true, 'Hello world', DATE '2024-01-31',
         TIMESTAMP '2024-02-29 13:45:01.5', array(3, 1, NULL, 3), array('b', NULL, 'a'), map('k', 1, 'l', 2),
         named_struct('x', 1, 'y', 'z'), '{"a": "x", "b": {"c": [1, 2.50]}}'),
        (-7, 3, -15L, -2.5D, -0.25F, CAST(-0.35 AS DECIMAL(10,2)), false, ' héLLo  wörld ', DATE '2023-12-31',
         TIMESTAMP '1969-12-31 23:59:58.25', array(5, 4, 6), array('é'), map('m', NULL),
         named_struct('x', NULL, 'y', ''), '{"a": null}'),
        (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
        AS t(i, n, l, d, f, m, b, s, dt, ts, a, w, mp, st, j)""",
    "g": """VALUES
        (1, 'a', 1, 1.5D, 1.10, TIMESTAMP '2024-01-01 00:00:01'), (2, 'a', 2, 2.5D, 2.25, TIMESTAMP '2024-03-05'),
        (3, 'b', 2, -1D, 0.02, TIMESTAMP '2024-01-01 00:00:00.000001'), (4, NULL, 7, 8D, NULL, NULL),
        (5, 'b', NULL, NULL, NULL, NULL) AS g(id, k, v, d, m, ts)""",
}


class Case(NamedTuple):
    settings: str
    template: str
    text: str
    raises: bool = False

    @property
    def key(self):
        return f"{self.settings} {self.template.format(self.text)}".strip()


def read_cases():
    for line in (FOLDER / "cases.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("@"):
            settings, template = (part.strip() for part in line[1:].split("|"))
        elif not line.startswith("#"):
            yield from (Case(settings, template, each.removeprefix("!"), each[0] == "!") for each in line.split(" ; "))


def read_record():
    return dict(map(json.loads, (FOLDER / "answers.jsonl").read_text(encoding="utf-8").splitlines()))


def written(value):
    """Floats keep 12 digits, since mathematical libraries differ in the last."""
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, dict):
        return {written(key): written(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [written(each) for each in value]
    if hasattr(value, "timestamp"):  # it is naive, in this computer's zone
        return value.isoformat(" ")
    return None if value is None else bytes(value).hex() if isinstance(value, (bytes, bytearray)) else str(value)


@contextlib.contextmanager
def configured(session, settings):
    wanted = {**DEFAULTS, **dict(each.split("=") for each in settings.split())}
    before = {key: session.conf.get(key, None) for key in wanted}
    for key, value in wanted.items():
        session.conf.set(key, value)
    try:
        yield
    finally:
        for key, value in before.items():
            session.conf.unset(key)
            if value is not None:
                session.conf.set(key, value)


def _columns(session, sql):
    views = ", ".join(
        f"{name} AS (SELECT * FROM {rows})" for name, rows in VIEWS.items() if re.search(rf"(FROM|JOIN) {name}\b", sql)
    )
    frame = session.sql(f"WITH {views} {sql}" if views else sql)
    rows, columns = frame.collect(), []
    for place, field in enumerate(frame.schema):
        kind, values = field.dataType.simpleString(), [row[place] for row in rows]
        if kind == "timestamp":
            values = [value and f"{value.timestamp():.6f}" for value in values]
        columns.append({"name": field.name, "type": kind, "values": written(values)})
    return columns


def _run(session, batch):
    try:
        columns = _columns(session, batch[0].template.format(", ".join(case.text for case in batch)))
    except Exception as error:
        if not type(error).__module__.startswith(("coconino", "pyspark")):
            raise
        if len(batch) == 1:
            return [{"error": str(error).strip().splitlines()[0][:160]}]
        return _run(session, batch[: len(batch) // 2]) + _run(session, batch[len(batch) // 2 :])
    if batch[0].template != "{}":
        return columns
    whole = {key: [each[key] for each in columns] for key in ("name", "type")}
    return [{**whole, "values": sorted(map(list, zip(*(each["values"] for each in columns))), key=repr)}]


def answers(session, cases):
    """By key. Expressions share a query where they can."""
    found = {}
    for (settings, template, raises), group in itertools.groupby(
        sorted(cases, key=lambda case: (*case[:2], case.raises)), lambda case: (*case[:2], case.raises)
    ):
        size, members = 1 if raises or template == "{}" else BATCH, list(group)
        with configured(session, settings):
            for start in range(0, len(members), size):
                batch = members[start : start + size]
                found.update(zip((case.key for case in batch), _run(session, batch), strict=True))
    return found


def record():
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    builder = builder.config("spark.driver.bindAddress", "127.0.0.1").config("spark.driver.host", "127.0.0.1")
    with builder.getOrCreate() as spark:
        spark.sparkContext.setLogLevel("OFF")
        lines = [json.dumps(pair, ensure_ascii=False) for pair in answers(spark, read_cases()).items()]
    (FOLDER / "answers.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    record()
