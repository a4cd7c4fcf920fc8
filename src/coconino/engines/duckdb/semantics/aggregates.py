"""Aggregate and window functions. Each rule's first parameter is how the function was called."""

import functools
from typing import NamedTuple

from coconino.engines.duckdb.semantics.arithmetic import number, rounded_quotient, scaled, unscaled
from coconino.engines.duckdb.semantics.casts import cast
from coconino.engines.duckdb.semantics.coercion import coerced
from coconino.engines.duckdb.semantics.values import (
    BOOLEAN,
    BYTE,
    DOUBLE,
    DURATION,
    DURATIONS,
    INT,
    INTEGERS,
    LONG,
    MODE,
    NULL,
    Rule,
    Value,
    fill,
    listed,
    rule,
    type_sql,
    whole,
    written_out,
)
from coconino.errors import AnalysisException
from coconino.types import ArrayType, DataType, DecimalType, GeometryType

AGGREGATES: dict[str, Rule] = {}


class Use(NamedTuple):
    distinct: bool = False
    ignore_nulls: bool = False
    condition: str = ""  # of FILTER
    window: str = ""

    def call(self, function: str, arguments: str, only: str = "") -> str:
        """One of DuckDB's aggregates, called in this way, on the rows for which `only` holds."""
        condition = " AND ".join(filter(None, (self.condition, only)))
        inside = f"{'DISTINCT ' * self.distinct}{arguments}"
        return f"{function}({inside}){f' FILTER (WHERE {condition})' if condition else ''}{self.window}"


def _typed(sql: str, kind: DataType) -> Value:
    return Value(f"CAST({sql} AS {type_sql(kind)})", kind)


def _present(*values: Value) -> str:
    return " AND ".join(f"{value.sql} IS NOT NULL" for value in values)


@rule("count", AGGREGATES)
def count(use: Use, *values: Value) -> Value:
    if len(values) > 1:
        return Value(use.call("count", f"row({listed(values)})", _present(*values)), LONG)
    return Value(use.call("count", listed(values) or "*"), LONG)


@rule("sum", AGGREGATES)
def total(use: Use, value: Value) -> Value:
    if value.type in DURATIONS:
        return Value(f"to_microseconds(CAST({use.call('sum', f'epoch_us({value.sql})')} AS BIGINT))", value.type)
    if isinstance(kind := value.type, DecimalType):
        return _typed(use.call("sum", value.sql), DecimalType(min(kind.precision + 10, 38), kind.scale))
    if kind in INTEGERS:
        return _typed(use.call("sum", value.sql), LONG)
    return Value(use.call("sum", coerced(value, DOUBLE).sql), DOUBLE)


@rule("avg mean", AGGREGATES)
def average(use: Use, value: Value) -> Value:
    if value.type in DURATIONS:
        micros = f"epoch_us({value.sql})"
        mean = rounded_quotient(use.call("sum", micros), use.call("count", micros))
        return Value(f"to_microseconds(CAST({mean} AS BIGINT))", DURATION)
    if isinstance(value.type, DecimalType):
        kind = DecimalType(min(value.type.precision + 4, 38), min(value.type.scale + 4, 38))
        top = f"{unscaled(use.call('sum', value.sql))} * {10 ** (kind.scale - value.type.scale)}"
        return Value(scaled(rounded_quotient(top, use.call("count", value.sql)), kind), kind)
    return Value(use.call("avg", number(value).sql), DOUBLE)


def _same_type(function: str, use: Use, value: Value) -> Value:
    return Value(use.call(function, value.sql), value.type)


def _fixed(function: str, parameters: tuple[DataType, ...], result: DataType, use: Use, *values: Value) -> Value:
    if len(values) != len(parameters):
        raise AnalysisException(f"It cannot take {len(values)} arguments.")
    arguments = list(map(coerced, values, parameters))
    return _typed(use.call(function, listed(arguments)), result)


def _at_end(function: str, use: Use, value: Value, ignore_nulls: Value | None = None) -> Value:
    ignores = use.ignore_nulls or (
        ignore_nulls is not None and written_out(ignore_nulls, "the choice to ignore NULLs", bool)
    )
    if use.window:
        return Value(use.call(f"{function}_value", value.sql + " IGNORE NULLS" * ignores), value.type)
    return Value(use.call(function, value.sql, _present(value) * ignores), value.type)


def _offset(function: str, use: Use, value: Value, offset: Value | None = None, default: Value = NULL) -> Value:
    arguments = [value, offset or whole(1), *([] if function == "nth_value" else [coerced(default, value.type)])]
    return Value(use.call(function, listed(arguments) + " IGNORE NULLS" * use.ignore_nulls), value.type)


@rule("collect_list array_agg", AGGREGATES)
def collect(use: Use, value: Value) -> Value:
    if value.type == GeometryType() and not (use.distinct or use.window):
        function, pool = MODE.get().gatherer()
        members = use.call(function, f"{pool}, {value.sql}")
    else:  # filtering afterwards computes the value once, and is quicker than FILTER
        members = f"list_filter({use.call('list', value.sql)}, lambda member: member IS NOT NULL)"
    return Value(f"coalesce({members}, [])", ArrayType(value.type))


def _shares(shares: Value, kind: DataType) -> tuple[Value, DataType]:
    is_list = isinstance(shares.type, ArrayType)
    return cast(shares, ArrayType(DOUBLE) if is_list else DOUBLE), ArrayType(kind) if is_list else kind


@rule("percentile", AGGREGATES)
def percentile(use: Use, value: Value, shares: Value) -> Value:
    shares, kind = _shares(shares, DOUBLE)
    return Value(use.call("quantile_cont", listed([coerced(value, DOUBLE), shares])), kind)


@rule("percentile_approx approx_percentile", AGGREGATES)
def nearest_percentile(use: Use, value: Value, shares: Value, _accuracy: Value = NULL) -> Value:
    """It is exact, which is within any accuracy."""
    shares, kind = _shares(shares, value.type)
    return Value(use.call("quantile_disc", listed([value, shares])), kind)


@rule("corr", AGGREGATES)
def correlation(use: Use, a: Value, b: Value) -> Value:
    both = listed([coerced(a, DOUBLE), coerced(b, DOUBLE)])
    pairs, result = Value(use.call("regr_count", both), LONG), Value(use.call("corr", both), DOUBLE)
    template = "CASE WHEN $0 < 2 THEN NULL WHEN isnan($1) THEN ansi_error('corr needs columns that vary.') ELSE $1 END"
    return fill(template, DOUBLE, pairs, result)


def _register(shape: Rule, names: str, *fixed: object) -> None:
    """`names` are Spark's. Where DuckDB's differs, it follows a colon."""
    for name in names.split():
        AGGREGATES[name.partition(":")[0]] = functools.partial(shape, name.rpartition(":")[2], *fixed)


_register(_same_type, "min max mode bit_and bit_or bit_xor")
_register(_at_end, "first last first_value:first last_value:last any_value:first")
_register(_offset, "lag lead nth_value")
_register(_fixed, "stddev stddev_samp stddev_pop std:stddev variance var_samp var_pop median", (DOUBLE,), DOUBLE)
_register(_fixed, "covar_pop covar_samp", (DOUBLE, DOUBLE), DOUBLE)
_register(_fixed, "bool_and bool_or every:bool_and some:bool_or", (BOOLEAN,), BOOLEAN)
_register(_fixed, "row_number rank dense_rank", (), INT)
_register(_fixed, "percent_rank cume_dist", (), DOUBLE)
_register(_fixed, "ntile", (INT,), INT)
AGGREGATES.update(
    count_if=lambda use, value: count(use, fill("nullif($0, false)", BOOLEAN, coerced(value, BOOLEAN))),
    collect_set=lambda use, value: collect(use._replace(distinct=True), value),
    max_by=lambda use, value, key: Value(use.call("arg_max_null", listed([value, key]), _present(key)), value.type),
    min_by=lambda use, value, key: Value(use.call("arg_min_null", listed([value, key]), _present(key)), value.type),
    grouping=lambda _, value: _typed(f"grouping({value.sql})", BYTE),
)
