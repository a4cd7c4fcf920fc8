"""Spark's own functions, by the names and arguments that they have in Spark.

sqlglot reads a call as its own idea of the function, and may add casts, reorder arguments or translate a format.
The functions listed here are kept from that: in our trees they are plain calls, exactly as they were written.
"""

from sqlglot import exp

AS_WRITTEN = frozenset(
    """
    acosh asinh atanh csc sec
    acos add_months aggregate array_append array_compact array_contains array_except array_intersect array_join
    array_min array_position array_prepend array_remove array_repeat array_size array_sort array_union arrays_overlap
    ascii asin assert_true atan atan2 base64 bin bit_count bit_length bround btrim cardinality cbrt ceil ceiling char
    char_length character_length chr concat concat_ws contains cos cosh cot curdate current_timezone date_add
    date_diff date_format date_from_unix_date date_part date_sub date_trunc dateadd datediff datepart day dayname
    dayofmonth dayofweek dayofyear decode degrees e element_at elt encode endswith equal_null exp expm1 factorial
    find_in_set floor forall format_number format_string from_unixtime from_utc_timestamp get get_json_object hex hour
    hypot ifnull initcap instr isnotnull isnull json_array_length json_object_keys last_day lcase len length
    levenshtein ln locate log log10 log1p log2 lower lpad ltrim make_date make_dt_interval make_timestamp map_concat
    map_contains_key map_entries map_filter map_from_arrays map_from_entries map_keys map_values md5 minute mod month
    monthname months_between named_struct nanvl negative next_day now nullif nullifzero nvl nvl2 octet_length pi pmod
    positive pow power printf quarter radians raise_error reduce regexp_count regexp_extract regexp_extract_all
    regexp_like regexp_replace regexp_substr repeat replace reverse rint round rpad rtrim second sequence sha sha1
    sha2 shiftleft shiftright sign signum sin sinh size slice sort_array space split split_part sqrt startswith substr
    substring_index tan tanh timestamp_micros timestamp_millis timestamp_seconds timestampadd timestampdiff to_date
    to_json to_timestamp to_timestamp_ntz to_unix_timestamp to_utc_timestamp transform transform_keys transform_values
    translate trunc try_add try_divide try_element_at try_mod try_multiply try_subtract try_to_timestamp typeof ucase
    unbase64 unhex unix_date unix_micros unix_millis unix_seconds unix_timestamp upper weekday weekofyear width_bucket
    year zeroifnull zip_with
    """.split()  # noqa: SIM905
)
# Nodes that hold just their arguments, in Spark's order.
_PLAIN: dict[type, str] = {
    **{
        kind: kind.sql_name().lower()
        for kind in (
            *(
                exp.Abs,
                exp.Array,
                exp.ArrayDistinct,
                exp.ArrayMax,
                exp.Avg,
                exp.Coalesce,
                exp.Count,
                exp.Exists,
                exp.Explode,
            ),
            *(
                exp.Extract,
                exp.First,
                exp.Flatten,
                exp.Greatest,
                exp.If,
                exp.Last,
                exp.Least,
                exp.Max,
                exp.Min,
                exp.Rank,
            ),
            *(exp.RowNumber, exp.Substring, exp.Sum, exp.Overlay, exp.Lag, exp.Lead),
        )
    },
    exp.ArrayAgg: "collect_list",
    exp.IsNan: "isnan",
    exp.ExplodeOuter: "explode_outer",
    exp.Posexplode: "posexplode",
    exp.PosexplodeOuter: "posexplode_outer",
    exp.Quantile: "percentile",
    exp.ApproxQuantile: "percentile_approx",
}


def spelled(node: exp.Expr) -> tuple[str, list[exp.Expr]]:
    """A call's name in Spark, in lower case, and its arguments."""
    if isinstance(node, exp.Anonymous):
        return node.name.lower(), node.expressions
    if type(node) in _PLAIN:
        held = (node.args.get(key) for key in node.arg_types)
        flat = (each for value in held for each in (value if isinstance(value, list) else [value]))
        return _PLAIN[type(node)], [each for each in flat if isinstance(each, exp.Expr)]
    if isinstance(node, exp.VarMap):
        pairs = zip(node.args["keys"].expressions, node.args["values"].expressions)
        return "map", [each for pair in pairs for each in pair]
    if isinstance(node, exp.Trim):
        name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(node.args.get("position") or "", "trim")
        return name, [each for each in (node.expression, node.this) if each]
    return _as_generated(node)


def _as_generated(node: exp.Expr) -> tuple[str, list[exp.Expr]]:
    """Let sqlglot write the call for Spark, with markers for its operands, and read that."""
    marked, operands = node.copy(), list(node.iter_expressions())
    for place, operand in enumerate(list(marked.iter_expressions())):
        if not isinstance(operand, (exp.Literal, exp.Boolean, exp.Var)):
            operand.replace(exp.column(f"operand{place}"))
    name, _, arguments = marked.sql("spark").partition("(")
    if not name.isidentifier():
        return node.key, operands
    call: exp.Expr = exp.maybe_parse(f"f({arguments or ')'}", dialect="spark")
    if not isinstance(call, exp.Anonymous):
        return node.key, operands
    for marker in list(call.find_all(exp.Column)):
        is_operand = marker.name.startswith("operand")
        marker.replace(
            operands[int(marker.name.removeprefix("operand"))].copy() if is_operand else exp.var(marker.name)
        )
    return name.lower(), call.expressions
