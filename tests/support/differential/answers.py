"""Each engine's answer to a case, in one form, and the verdict on a pair of answers."""

import contextlib
import decimal
import itertools
import math
import re
from typing import NamedTuple
from unittest import mock

import pyarrow as pa

from coconino.engines.duckdb.errors import UNEXPECTED
from coconino.errors import AnalysisException, CoconinoError
from coconino.formats.python_rows import stored_type
from coconino.types import NumericType
from differential.cases import query_for

_BATCH = 16
_DAY = 86_400_000_000
SAME, BOTH_RAISE, REFUSED = "same", "both raise", "refused"
OTHER_CLASS = "raises only while running"  # Spark rejects the query whatever the rows
FAULTS = DIFFERENT, LENIENT, RAW = "different", "answered though Spark raises", "raw error"


class Answer(NamedTuple):
    """Dates, timestamps and intervals are whole numbers of days, microseconds or months, so any year can be held."""

    types: tuple[str, ...] = ()
    rows: tuple = ()
    error: str = ""  # "analysis", "execution" or "raw"
    message: str = ""

    def __str__(self):
        return f"{self.error}: {self.message}" if self.error else f"{', '.join(self.types)} {list(self.rows)}"


def _plain(value):
    if isinstance(value, dict):  # Python's pickles do not keep the order of a map
        return tuple(sorted(((_plain(key), _plain(item)) for key, item in value.items()), key=repr))
    if isinstance(value, (list, tuple)):
        return tuple(map(_plain, value))
    if isinstance(value, decimal.Decimal):
        digits = f"{value.copy_abs() if value == 0 else value:f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits  # the type has the scale
    return bytes(value) if isinstance(value, bytearray) else value


def _from_arrow(scalar, kind):
    if not scalar.is_valid:
        return None
    if pa.types.is_map(scalar.type):
        return {_plain(_from_arrow(e[0], kind.keyType)): _from_arrow(e[1], kind.valueType) for e in scalar.values}
    if hasattr(kind, "elementType"):
        return [_from_arrow(each, kind.elementType) for each in scalar.values]
    if hasattr(kind, "fields"):
        return [_from_arrow(scalar[place], field.dataType) for place, field in enumerate(kind.fields)]
    if pa.types.is_interval(scalar.type):
        months, days, nanoseconds = scalar.as_py()
        return months + days * _DAY + nanoseconds // 1000
    return scalar.value if pa.types.is_temporal(scalar.type) else scalar.as_py()


def _answer(case, kinds, rows):
    rows = [_plain(row) for row in rows]
    return Answer(
        tuple(kind.simpleString() for kind in kinds), tuple(rows if case.shares_a_query else sorted(rows, key=repr))
    )


def _configure(session, case):
    session.conf.set("spark.sql.ansi.enabled", str(case.is_ansi).lower())
    session.conf.set("spark.sql.session.timeZone", case.zone)


def embedded_answer(session, case, sql=None):
    try:
        frame = session.sql(sql or query_for([case]))
        kinds, table = [field.dataType for field in frame.schema], frame.toArrow()
    except Exception as error:
        is_raw = not isinstance(error, CoconinoError) or UNEXPECTED in str(error)
        stage = "raw" if is_raw else "analysis" if isinstance(error, AnalysisException) else "execution"
        return Answer(error=stage, message=f"{type(error).__name__}: {error}"[:300])
    if any(column.null_count and not field.nullable for column, field in zip(table.columns, frame.schema)):
        return Answer(error="raw", message="A column has NULL, though its schema says that it cannot.")
    for column, kind in zip(table.columns, kinds):
        if isinstance(kind, NumericType) and column.type != stored_type(kind):
            return Answer(error="raw", message=f"A column has {column.type}, though its schema says {kind}.")
    columns = [[_from_arrow(each, kind) for each in column] for column, kind in zip(table.columns, kinds)]
    return _answer(case, kinds, zip(*columns))


def embedded_answers(session, cases):
    found = {}
    for _, group in itertools.groupby(sorted(cases), lambda case: case[:2]):
        members = list(group)
        _configure(session, members[0])
        found.update((case, embedded_answer(session, case)) for case in members)
    return found


@contextlib.contextmanager
def _internal_values():
    """PySpark hands over Spark's own numbers for dates and the like."""
    from pyspark.sql import types

    kinds = (types.DateType, types.TimestampType, types.TimestampNTZType)
    kinds += (types.DayTimeIntervalType, types.YearMonthIntervalType, types.CalendarIntervalType)
    with contextlib.ExitStack() as patches:
        for kind in kinds:
            patches.enter_context(mock.patch.object(kind, "fromInternal", lambda _, value: value))
        yield


def spark_batch(spark, batch, sql=None):
    """A failing batch is halved until the cases that fail stand alone."""
    stage = "analysis"
    try:
        frame = spark.sql(sql or query_for(batch))
        stage = "execution"
        rows, kinds = frame.collect(), [field.dataType for field in frame.schema]
    except Exception as error:
        if len(batch) > 1:
            return spark_batch(spark, batch[: len(batch) // 2]) + spark_batch(spark, batch[len(batch) // 2 :])
        message = getattr(error, "_desc", None) or str(error)
        return [Answer(error=stage, message=message.strip().partition("\n")[0][:300])]
    if len(batch) == 1:
        return [_answer(batch[0], kinds, rows)]
    return [_answer(case, [kinds[place]], [[row[place]] for row in rows]) for place, case in enumerate(batch)]


def spark_answers(spark, cases, likely_to_raise=frozenset()):
    """Cases share a query where they can. Those that are likely to raise run alone, which only saves time."""

    def batch_key(case):
        # A DISTINCT aggregate in the same query would change the order of the rows.
        is_ordered = re.search(r"collect_list|array_agg|first|last|any_value", case.expression)
        return *case[:3], case.shares_a_query and case not in likely_to_raise and not is_ordered

    found = {}
    with _internal_values():
        for key, group in itertools.groupby(sorted(cases, key=batch_key), batch_key):
            members, size = list(group), _BATCH if key[-1] else 1
            _configure(spark, members[0])
            for start in range(0, len(members), size):
                batch = members[start : start + size]
                found.update(zip(batch, spark_batch(spark, batch), strict=True))
    return found


def _agree(ours, theirs, depth=0):
    """Only the last digits of a float may differ. A zero keeps its sign, unless it is within a column's value."""
    if isinstance(ours, float) and isinstance(theirs, float):
        is_close = math.isclose(ours, theirs, rel_tol=1e-12)
        return repr(ours) == repr(theirs) or (is_close and (ours != 0 or depth > 2))
    if isinstance(ours, tuple) and isinstance(theirs, tuple):
        return len(ours) == len(theirs) and all(_agree(a, b, depth + 1) for a, b in zip(ours, theirs))
    return ours == theirs


def verdict(ours, theirs):
    if ours.error == "raw":
        return RAW
    if theirs.error:
        if not ours.error:
            return LENIENT
        return OTHER_CLASS if (ours.error, theirs.error) == ("execution", "analysis") else BOTH_RAISE
    if ours.error:
        return REFUSED
    return SAME if ours.types == theirs.types and _agree(ours.rows, theirs.rows) else DIFFERENT
