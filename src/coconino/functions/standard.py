"""The functions of `pyspark.sql.functions`. While a SparkSession is active, each is PySpark's own."""

import functools
import importlib
import inspect
import secrets
from collections.abc import Callable
from typing import Any

import shapely

from coconino.api.active import spark_columns
from coconino.api.frames.column import (
    Column,
    as_column,
    as_columns,
    as_lambda,
    as_value,
    called,
    case_when,
    flattened,
    from_sql,
    ignoring_nulls,
)
from coconino.spatial.values import from_python

STANDARD: dict[str, Callable[..., Any]] = {}

# PySpark's parameters, and the functions that have them. A string is a column's name, except for a parameter marked
# `!`, where it is a literal. `?` marks an optional parameter, `=` one with a default, and `*` any number of columns.
_SIGNATURES = {
    "": "cume_dist current_date current_timestamp dense_rank e now percent_rank pi rank row_number uuid",
    "col": """abs acos acosh array_compact array_distinct array_max array_min ascii asin asinh atan atanh avg base64 bin
        bit_and bit_count bit_length bit_or bit_xor bool_and bool_or cardinality cbrt char char_length
        character_length collect_list collect_set array_agg array_size cos cosh cot count count_if crc32 csc day
        dayofmonth dayofweek dayofyear degrees every exp explode explode_outer expm1 factorial flatten grouping
        hex hour initcap inline inline_outer isnan isnotnull isnull kurtosis last_day lcase length ln log10 log1p log2
        lower map_entries map_from_entries map_keys map_values max md5 mean median min minute mode month negative
        octet_length posexplode posexplode_outer positive quarter radians reverse rint sec second sha sha1 sign
        signum sin sinh size skewness some soundex sqrt std stddev stddev_pop stddev_samp sum tan tanh
        timestamp_micros timestamp_millis timestamp_seconds to_json try_avg try_sum typeof ucase unbase64 unhex
        unix_date unix_micros unix_millis unix_seconds upper var_pop var_samp variance weekday weekofyear year""",
    "col1 col2": """array_except array_intersect array_union arrays_overlap atan2 corr covar_pop covar_samp equal_null
        hypot ifnull map_from_arrays nanvl nullif nvl power""",
    "left right": "contains try_add try_divide try_mod try_multiply try_subtract",
    "*cols": "array arrays_zip coalesce concat greatest hash least map_concat named_struct stack xxhash64",
    "col !value": "array_append array_contains array_position array_prepend map_contains_key",
    "col !element": "array_remove",
    "col !extraction": "element_at",
    "col extraction": "try_element_at",
    "col index": "get",
    "col ord k?": "max_by min_by",
    "col scale?": "ceil ceiling floor",
    "left right threshold?": "levenshtein",
    "col count": "array_repeat",
    "col n": "repeat",
    "col d": "format_number",
    "col numBits": "sha2 shiftleft shiftright shiftrightunsigned",
    "col scale=0": "round bround",
    "col asc?": "sort_array",
    "col rsd?": "approx_count_distinct",
    "col !format?": "to_date to_timestamp",
    "col !path": "get_json_object",
    "col !charset": "decode encode",
    "col len !pad": "lpad rpad",
    "col offset=1 !default?": "lag lead",
    "col offset": "nth_value",
    "col percentage": "percentile",
    "col percentage accuracy?": "percentile_approx approx_percentile",
    "col fromBase toBase": "conv",
    "col !delimiter !null_replacement?": "array_join",
    "col1 col2 col3": "nvl2",
    "arg1 arg2?": "log",
    "dividend divisor": "pmod",
    "n": "ntile",
    "!sep *cols": "concat_ws",
    "!format *cols": "format_string",
    "!format timestamp": "date_trunc",
    "date !format": "date_format trunc",
    "date !dayOfWeek": "next_day",
    "date1 date2 roundOff?": "months_between",
    "start days": "date_add date_sub dateadd",
    "start months": "add_months",
    "start stop step?": "sequence",
    "end start": "datediff date_diff",
    "year month day": "make_date",
    "timestamp !format?": "from_unixtime",
    "timestamp? !format?": "unix_timestamp",
    "timestamp !tz": "from_utc_timestamp to_utc_timestamp",
    "str pos len": "substring",
    "str pos len?": "substr",
    "str len": "left right",
    "str prefix": "startswith",
    "str suffix": "endswith",
    "str regexp": "regexp_like rlike regexp_count",
    "str regexp idx?": "regexp_extract_all",
    "str !substr": "instr",
    "str !delim count": "substring_index",
    "str !pattern limit?": "split",
    "str !pattern idx": "regexp_extract",
    "string !pattern !replacement": "regexp_replace",
    "src search replace?": "replace",
    "src delimiter partNum": "split_part",
    "srcCol !matching !replace": "translate",
    "!substr str pos=1": "locate",
    "x start length": "slice",
    "col f": "transform filter exists forall map_filter transform_keys transform_values",
    "col comparator?": "array_sort",
    "col initialValue merge finish?": "aggregate reduce",
    "left right f": "zip_with",
}


def on_either_engine(embedded: Callable[..., Any], name: str = "") -> Callable[..., Any]:
    name = name or embedded.__name__

    @functools.wraps(embedded)
    def apply(*positional: Any, **named: Any) -> Any:
        function = getattr(importlib.import_module("pyspark.sql.functions"), name) if spark_columns() else embedded
        return function(*positional, **named)

    apply.__name__ = apply.__qualname__ = name
    STANDARD[name] = apply
    return apply


def _argument(value: Any, is_literal: bool = False) -> Column:
    if inspect.isfunction(value):
        return as_lambda(value)
    return as_column(value) if isinstance(value, str) and not is_literal else as_value(value)


def _from_signature(name: str, signature: str) -> Callable[..., Column]:
    def apply(*positional: Any, **named: Any) -> Column:
        pending = list(positional)
        arguments: list[Column] = []
        for parameter in signature.split():
            key, _, default = parameter.strip("!?").partition("=")
            if key.startswith("*"):
                arguments, pending = [*arguments, *map(_argument, flattened(pending))], []
            elif pending or key in named:
                if (value := pending.pop(0) if pending else named.pop(key)) is not None or "?" not in parameter:
                    arguments.append(_argument(value, parameter.startswith("!")))
            elif default:
                arguments.append(as_value(int(default)))
            elif "?" not in parameter:
                raise TypeError(f"{name} needs its argument {key}.")
        if pending or named:
            raise TypeError(f"{name} takes only ({', '.join(each.strip('!?') for each in signature.split())}).")
        return called(name, arguments)

    return apply


def _skipping_nulls(name: str) -> Callable[..., Column]:
    def apply(col: Any, ignorenulls: bool = False) -> Column:
        value = called(name, [as_column(col)])
        return ignoring_nulls(value) if ignorenulls else value

    return apply


def _random(name: str) -> Callable[..., Column]:
    def apply(seed: int | None = None) -> Column:
        """The seed is drawn now, so one Column gives the same values wherever it is used."""
        return called(name, [as_value(secrets.randbits(63) if seed is None else seed)])

    return apply


def _trimming(name: str) -> Callable[..., Column]:
    def apply(col: Any, trim: Any = None) -> Column:
        return called(name, map(_argument, [col] if trim is None else [trim, col]))

    return apply


def _distinct(name: str) -> Callable[..., Column]:
    return lambda col, *cols: called(name, map(as_column, (col, *cols)), distinct=True)


def _ordering(name: str) -> Callable[..., Column]:
    return lambda col: getattr(as_column(col), name)()


def _declare() -> None:
    for signature, names in _SIGNATURES.items():
        for name in names.split():
            on_either_engine(_from_signature(name, signature), name)
    for name in ("first", "last", "first_value", "last_value", "any_value"):
        on_either_engine(_skipping_nulls(name), name)
    for name in ("asc", "asc_nulls_first", "asc_nulls_last", "desc", "desc_nulls_first", "desc_nulls_last"):
        on_either_engine(_ordering(name), name)
    for name in ("trim", "ltrim", "rtrim"):
        on_either_engine(_trimming(name), name)
    on_either_engine(_from_signature("power", "col1 col2"), "pow")
    for name in ("rand", "randn"):
        on_either_engine(_random(name), name)
    for name in ("count", "sum"):
        on_either_engine(_distinct(name), f"{name}_distinct")
        on_either_engine(_distinct(name), f"{name}Distinct")
    on_either_engine(_from_signature("map", "*cols"), "create_map")
    on_either_engine(_from_signature("avg", "col"), "mean")
    on_either_engine(col.__wrapped__, "column")  # type: ignore[attr-defined]


@on_either_engine
def col(col: str) -> Column:
    return as_column(col)


@on_either_engine
def expr(str: str) -> Column:
    return from_sql(str)


@on_either_engine
def broadcast(df: Any) -> Any:
    """In a spatial join, this is the input that is indexed."""
    return df.hint("broadcast")


@on_either_engine
def when(condition: Column, value: Any) -> Column:
    return case_when(condition, value)


@on_either_engine
def struct(*cols: Any) -> Column:
    return called("struct", as_columns(cols))


@on_either_engine
def monotonically_increasing_id() -> Column:
    return called("monotonically_increasing_id", []).alias("monotonically_increasing_id()")


@on_either_engine
def call_function(funcName: str, *cols: Any) -> Column:
    return called(funcName, map(as_column, cols))


def lit(col: Any) -> Any:
    """A literal. It may be a Shapely geometry."""
    if (spark := spark_columns()) is None:
        return as_value(col)
    functions = importlib.import_module("pyspark.sql.functions")
    if isinstance(col, shapely.Geometry):
        return spark.call("ST_GeomFromWKB", [functions.lit(from_python(col))])
    return functions.lit(col)


STANDARD["lit"] = lit
_declare()
