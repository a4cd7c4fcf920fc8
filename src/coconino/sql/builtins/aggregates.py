"""Aggregate and window functions. Each rule's first parameter is how the function was called."""

from decimal import Decimal
from functools import partial
from typing import NamedTuple

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.casts.coercion import as_decimal, coerced, integer, number, uncast
from coconino.sql.builtins.casts.numbers import saturated, wrapped
from coconino.sql.builtins.decimals import MOST_DIGITS, exact_template
from coconino.sql.builtins.declaration import AGGREGATE, WINDOW, Nulls, builtin, declare
from coconino.sql.builtins.ordering import is_nested, normalised, require_order, sort_key
from coconino.sql.builtins.times import intervals
from coconino.sql.builtins.values import (
    BOOLEAN,
    BYTE,
    DOUBLE,
    DURATION,
    DURATIONS,
    INT,
    INTEGERS,
    INTERVALS,
    LOCAL,
    LONG,
    MODE,
    MOMENTS,
    MONTHS,
    NULL,
    STRING,
    TIMESTAMP,
    Value,
    each_of,
    fill,
    listed,
    members,
    struct,
    type_sql,
    whole,
    written_out,
)
from coconino.types import ArrayType, DataType, DecimalType, GeometryType

_WITHOUT_FLAG = {2: "{name}({0})"}  # a column's name does not show the choice to ignore NULLs
_MOST_VALUES = 100_000  # that max_by and min_by give, as on Spark


class Use(NamedTuple):
    """How an aggregate or a window function was called: the clauses around its arguments."""

    distinct: bool = False
    ignore_nulls: bool = False
    condition: str = ""  # of FILTER
    window: str = ""  # the OVER clause, with a space before it

    def call(self, function: str, arguments: str, only: str = "") -> str:
        """One of DuckDB's aggregates, called in this way, on the rows for which `only` holds."""
        condition = " AND ".join(filter(None, (self.condition, only)))
        inside = f"DISTINCT {arguments}" if self.distinct else arguments
        filter_clause = f" FILTER (WHERE {condition})" if condition else ""
        return f"{function}({inside}){filter_clause}{self.window}"


def _typed(sql: str, data_type: DataType) -> Value:
    return Value(f"CAST({sql} AS {type_sql(data_type)})", data_type)


def _nulls_clause(ignores_nulls: bool) -> str:
    return " IGNORE NULLS" if ignores_nulls else ""


def _present(*values: Value) -> str:
    return " AND ".join(f"{value.sql} IS NOT NULL" for value in values)


@builtin("count(col)", role=AGGREGATE, nulls=Nulls.NEVER)
def count(use: Use, *values: Value) -> Value:
    if len(values) > 1:
        return Value(use.call("count", f"row({listed(values)})", _present(*values)), LONG)
    return Value(use.call("count", listed(values) or "*"), LONG)


def _summed(value: Value) -> Value:
    """An argument of sum or avg. Spark adds up timestamps as their seconds."""
    return cast(value, DOUBLE) if value.type == TIMESTAMP else number(value)


@builtin("sum(col)", role=AGGREGATE)
def total(use: Use, value: Value) -> Value:
    if value.type in INTERVALS:
        return intervals.total(use.call, value)
    value = _summed(value)
    data_type = value.type
    if isinstance(data_type, DecimalType):
        exact = Value(use.call("sum", value.sql), DecimalType(MOST_DIGITS, data_type.scale))
        return cast(exact, DecimalType(min(data_type.precision + 10, MOST_DIGITS), data_type.scale))
    if data_type == LONG and not MODE.get().ansi:
        return Value(wrapped(use.call("sum", value.sql), LONG), LONG)
    if data_type in INTEGERS:
        return _typed(use.call("sum", value.sql), LONG)
    return Value(use.call("sum", cast(value, DOUBLE).sql), DOUBLE)


@builtin("avg|mean(col)", role=AGGREGATE, python_calls="avg")
def average(use: Use, value: Value) -> Value:
    if value.type in INTERVALS:
        return intervals.mean(use.call, value)
    value = _summed(value)
    data_type = value.type
    if isinstance(data_type, DecimalType):
        mean = DecimalType(min(data_type.precision + 4, MOST_DIGITS), min(data_type.scale + 4, MOST_DIGITS))
        sum_type = DecimalType(min(data_type.precision + 10, MOST_DIGITS), data_type.scale)
        template = f"CASE WHEN $1 > 0 THEN {exact_template('/', sum_type, as_decimal(LONG), mean)} END"
        return fill(template, mean, Value(use.call("sum", value.sql), sum_type), count(use, value))
    return Value(use.call("avg", (value if use.distinct else cast(value, DOUBLE)).sql), DOUBLE)


def _extreme(function: str, use: Use, value: Value) -> Value:
    require_order(value.type)
    if is_nested(value.type):
        return Value(use.call(f"arg_{function}", listed([value, sort_key(value)])), value.type)
    return Value(use.call(function, value.sql), value.type)


def _at_extreme(function: str, use: Use, value: Value, key: Value, most: Value | None = None) -> Value:
    """The value at the greatest or least key, or an array of those at the `most` first keys."""
    if most is None:
        return Value(use.call(f"arg_{function}_null", listed([value, sort_key(key)]), _present(key)), value.type)
    length = written_out(most, "the number of values", int)
    if not 1 <= length <= _MOST_VALUES:
        raise AnalysisException(f"The number of values must be from 1 to {_MOST_VALUES:,}.")
    boxed = struct({"value": value})  # or DuckDB would leave out NULLs
    found = Value(use.call(f"arg_{function}", listed([boxed, sort_key(key), whole(length)])), ArrayType(boxed.type))
    return each_of(found, lambda box: members(box)["value"])


def _bitwise(function: str, use: Use, value: Value) -> Value:
    return Value(use.call(function, integer(value).sql), integer(value).type)


@builtin("mode(col, deterministic: lit = False)", role=AGGREGATE)
def most_common(use: Use, value: Value) -> Value:
    return Value(use.call("mode", normalised(value).sql), value.type)


def _spread(function: str, use: Use, *values: Value) -> Value:
    """A variance or the like. Of a lone infinity or NaN, DuckDB's is 0 and Spark's is NaN."""
    result = _fixed(function, (DOUBLE,) * (2 if function.startswith("covar") else 1), DOUBLE, use, *values)
    if function.endswith("_pop") and not all(value.type in INTEGERS for value in values):
        zeros = " + ".join(f"{coerced(value, DOUBLE).sql} * 0" for value in values)
        return Value(f"({result.sql} + {use.call('sum', zeros)})", DOUBLE)
    return result


def _fixed(function: str, parameters: tuple[DataType, ...], result: DataType, use: Use, *values: Value) -> Value:
    """A call of DuckDB's `function`, with the arguments cast to `parameters` and the result to `result`."""
    if len(values) != len(parameters):
        raise AnalysisException(f"It cannot take {len(values)} arguments.")
    arguments = list(map(coerced, values, parameters))
    return _typed(use.call(function, listed(arguments)), result)


def _at_end(function: str, use: Use, value: Value, ignore_nulls: Value | None = None) -> Value:
    """The first or the last value."""
    ignores = use.ignore_nulls or (
        ignore_nulls is not None and written_out(ignore_nulls, "the choice to ignore NULLs", bool)
    )
    if use.window:
        return Value(use.call(f"{function}_value", value.sql + _nulls_clause(ignores)), value.type)
    return Value(use.call(function, value.sql, _present(value) if ignores else ""), value.type)


def _offset(function: str, use: Use, value: Value, offset: Value | None = None, default: Value = NULL) -> Value:
    """lag or lead."""
    rows = written_out(offset or whole(1), "the offset", int)
    if value.type in INTERVALS and default.type == STRING and not MODE.get().ansi:
        raise AnalysisException(f"{value.type.simpleString()} is needed as the default, not string.")
    arguments = [value, whole(abs(rows)), coerced(default, value.type)]
    if rows == 0:
        return value._replace(is_bare=False, literal=None)
    if rows < 0:
        function = "lag" if function == "lead" else "lead"
    return Value(use.call(function, listed(arguments) + _nulls_clause(use.ignore_nulls)), value.type)


def _positive(value: Value, what: str) -> Value:
    if written_out(value, what, int) < 1:
        raise AnalysisException(f"It needs at least 1 as {what}.")
    return value


@builtin("nth_value(col, offset: lit, ignoreNulls=False)", role=WINDOW)
def nth_value(use: Use, value: Value, position: Value) -> Value:
    arguments = listed([value, _positive(position, "the position")])
    return Value(use.call("nth_value", arguments + _nulls_clause(use.ignore_nulls)), value.type)


@builtin("ntile(n: lit)", role=WINDOW, nulls=Nulls.NEVER)
def tile(use: Use, buckets: Value) -> Value:
    return _typed(use.call("ntile", uncast(_positive(buckets, "the number of buckets"), INT).sql), INT)


@builtin("collect_set(col)", role=AGGREGATE, nulls=Nulls.NEVER)
def collect_set(use: Use, value: Value) -> Value:
    require_order(value.type)
    return collect(use._replace(distinct=True), normalised(value))


@builtin("collect_list|array_agg(col)", role=AGGREGATE, nulls=Nulls.NEVER, shown={1: "collect_list({0})"})
def collect(use: Use, value: Value) -> Value:
    if value.type == GeometryType() and not (use.distinct or use.window):
        function, pool = MODE.get().gatherer()
        members = use.call(function, f"{pool}, {value.sql}")
    else:  # filtering afterwards computes the value once, and is quicker than FILTER
        members = f"list_filter({use.call('list', value.sql)}, lambda member: member IS NOT NULL)"
    return Value(f"coalesce({members}, [])", ArrayType(value.type))


def _shares(shares: Value, data_type: DataType) -> tuple[Value, DataType]:
    """The percentiles that are asked for, as doubles, and the type of the result: an array if they are one."""
    if isinstance(shares.type, ArrayType):
        return cast(shares, ArrayType(DOUBLE)), ArrayType(data_type)
    if isinstance(shares.literal, (int, float, Decimal)) and not 0 <= shares.literal <= 1:
        raise AnalysisException("A percentile is a share from 0 to 1.")
    return coerced(shares, DOUBLE), data_type


@builtin("percentile(col, percentage: lit, frequency=1)", role=AGGREGATE, defaults={2: "1"})
def percentile(use: Use, value: Value, shares: Value) -> Value:
    shares, data_type = _shares(shares, DOUBLE)
    numbers = cast(intervals.units(value), DOUBLE) if value.type in INTERVALS else coerced(value, DOUBLE)
    found = Value(use.call("quantile_cont", listed([numbers, shares])), data_type)

    def finished(found: Value) -> Value:
        if value.type in INTERVALS:
            return intervals.from_units(cast(found, LONG), DURATION if value.type in DURATIONS else MONTHS)
        # There Spark's answer is NaN or minus infinity, by the ranks on either side, which DuckDB does not tell.
        template = "if($0 = '-inf', error('The embedded engine finds no percentile at minus infinity.'), $0)"
        return found if value.type in INTEGERS else fill(template, DOUBLE, found)

    return finished(found) if data_type == DOUBLE else each_of(found, finished)


@builtin(
    "percentile_approx|approx_percentile(col, percentage: lit, accuracy: lit = 10000)",
    role=AGGREGATE,
    defaults={2: "10000"},
)
def nearest_percentile(use: Use, value: Value, shares: Value, _accuracy: Value = NULL) -> Value:
    """The exact percentile, which is within any accuracy. As on Spark, it has only the digits of a double."""
    value = value if value.type in (*MOMENTS, *INTERVALS) else number(value)
    shares, data_type = _shares(shares, value.type)
    found = Value(use.call("quantile_disc", listed([value, shares])), data_type)
    return _through_double(found) if data_type == value.type else each_of(found, _through_double)


def _through_double(value: Value) -> Value:
    """A value rounded to the nearest double, in its own type."""
    if value.type in (LOCAL, TIMESTAMP):
        make = "make_timestamp" if value.type == LOCAL else "make_timestamptz"
        return fill(f"{make}(CAST(CAST(epoch_us($0) AS DOUBLE) AS BIGINT))", value.type, value)
    if value.type == LONG:
        return fill(saturated("$0", LONG), LONG, cast(value, DOUBLE))
    return cast(cast(value, DOUBLE), value.type, attempt=True) if isinstance(value.type, DecimalType) else value


@builtin("corr(col1, col2)", role=AGGREGATE)
def correlation(use: Use, a: Value, b: Value) -> Value:
    both = listed([coerced(a, DOUBLE), coerced(b, DOUBLE)])
    sums = (Value(use.call(f"regr_{name}", both), DOUBLE) for name in ("count", "sxy", "sxx", "syy"))
    return fill("CASE WHEN $0 > 1 AND $2 <> 0 AND $3 <> 0 THEN $1 / sqrt($2 * $3) END", DOUBLE, *sums)


def _count_true(use: Use, value: Value) -> Value:
    return count(use, fill("nullif($0, false)", BOOLEAN, coerced(value, BOOLEAN)))


declare("min(col)", partial(_extreme, "min"), role=AGGREGATE)
declare("max(col)", partial(_extreme, "max"), role=AGGREGATE)
declare("min_by(col, ord, k: lit = None)", partial(_at_extreme, "min"), role=AGGREGATE)
declare("max_by(col, ord, k: lit = None)", partial(_at_extreme, "max"), role=AGGREGATE)
declare("bit_and(col)", partial(_bitwise, "bit_and"), role=AGGREGATE)
declare("bit_or(col)", partial(_bitwise, "bit_or"), role=AGGREGATE)
declare("bit_xor(col)", partial(_bitwise, "bit_xor"), role=AGGREGATE)
declare("bool_and|every(col)", partial(_fixed, "bool_and", (BOOLEAN,), BOOLEAN), role=AGGREGATE)
declare("bool_or|some(col)", partial(_fixed, "bool_or", (BOOLEAN,), BOOLEAN), role=AGGREGATE)
declare(
    "first(col, ignorenulls=False) first_value|any_value(col, ignoreNulls=None)",
    partial(_at_end, "first"),
    role=AGGREGATE,
    shown=_WITHOUT_FLAG,
)
declare(
    "last(col, ignorenulls=False) last_value(col, ignoreNulls=None)",
    partial(_at_end, "last"),
    role=AGGREGATE,
    shown=_WITHOUT_FLAG,
)
declare("stddev|std(col)", partial(_spread, "stddev"), role=AGGREGATE)
declare("stddev_samp(col)", partial(_spread, "stddev_samp"), role=AGGREGATE)
declare("stddev_pop(col)", partial(_spread, "stddev_pop"), role=AGGREGATE)
declare("variance(col)", partial(_spread, "variance"), role=AGGREGATE)
declare("var_samp(col)", partial(_spread, "var_samp"), role=AGGREGATE)
declare("var_pop(col)", partial(_spread, "var_pop"), role=AGGREGATE)
declare("covar_pop(col1, col2)", partial(_spread, "covar_pop"), role=AGGREGATE)
declare("covar_samp(col1, col2)", partial(_spread, "covar_samp"), role=AGGREGATE)
declare("count_if(col)", _count_true, role=AGGREGATE, nulls=Nulls.NEVER)
declare("median(col)", lambda use, value: percentile(use, value, Value("0.5", DOUBLE)), role=AGGREGATE)
declare("grouping(col)", lambda _, value: _typed(f"grouping({value.sql})", BYTE), role=AGGREGATE, nulls=Nulls.NEVER)

declare(
    "lag(col, offset: lit = 1, default: lit = None)", partial(_offset, "lag"), role=WINDOW, defaults={1: "1", 2: "NULL"}
)
declare(
    "lead(col, offset: lit = 1, default: lit = None)",
    partial(_offset, "lead"),
    role=WINDOW,
    defaults={1: "1", 2: "NULL"},
)
declare("row_number()", partial(_fixed, "row_number", (), INT), role=WINDOW, nulls=Nulls.NEVER)
declare("RANK()", partial(_fixed, "rank", (), INT), role=WINDOW, nulls=Nulls.NEVER)
declare("DENSE_RANK()", partial(_fixed, "dense_rank", (), INT), role=WINDOW, nulls=Nulls.NEVER)
declare("PERCENT_RANK()", partial(_fixed, "percent_rank", (), DOUBLE), role=WINDOW, nulls=Nulls.NEVER)
declare("cume_dist()", partial(_fixed, "cume_dist", (), DOUBLE), role=WINDOW, nulls=Nulls.NEVER)
