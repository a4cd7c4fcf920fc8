"""How Spark shows a call of each of its functions in a column's name, where that is not `name(arguments)`."""

# Calls that name their column whatever their arguments.
COLUMNS = {"explode": "col", "explode_outer": "col", "window": "window", "session_window": "session_window"}
_UPPER_CASE = frozenset(
    """
    acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh cot csc degrees dense_rank e exp expm1 floor hypot log
    log10 log1p log2 percent_rank pi power radians rank regexp regexp_like rlike sec signum sin sinh sqrt tan tanh
    """.split()  # noqa: SIM905
)
_SYNONYMS = {"curdate": "current_date", "random": "rand", "array_agg": "collect_list", "dateadd": "date_add"}
# The arguments that Spark fills in and shows, after the number that must be given.
_DEFAULTS = {
    name: (required, values)
    for names, required, *values in (
        ("round bround", 1, "0"),
        ("lpad rpad", 2, " "),
        ("substr substring", 2, "2147483647"),
        ("replace", 2, ""),
        ("locate position regexp_extract regexp_extract_all percentile", 2, "1"),
        ("regexp_replace", 3, "1"),
        ("split", 2, "-1"),
        ("overlay", 3, "-1"),
        ("sort_array", 1, "true"),
        ("months_between", 2, "true"),
        ("make_dt_interval", 0, "0", "0", "0", "0.000000"),
        ("lag lead", 1, "1", "NULL"),
        ("percentile_approx approx_percentile", 2, "10000"),
        ("from_unixtime to_unix_timestamp", 1, "yyyy-MM-dd HH:mm:ss"),
        ("unix_timestamp", 0, "current_timestamp()", "yyyy-MM-dd HH:mm:ss"),
    )
    for name in names.split()
}
VARIABLE = "namedlambdavariable()"
_DEFAULT_ORDER = (
    "lambdafunction((IF(((x IS NULL) AND (x IS NULL)), 0, (IF((x IS NULL), 1, (IF((x IS NULL), -1, "
    "(IF((x < x), -1, (IF((x > x), 1, 0)))))))))), x, x)"
).replace("x", VARIABLE)
# Whole forms, by function and number of arguments.
_FORMS = {
    ("if", 3): "(IF({0}, {1}, {2}))",
    ("isnull", 1): "({0} IS NULL)",
    ("isnotnull", 1): "({0} IS NOT NULL)",
    ("positive", 1): "(+ {0})",
    ("extract", 2): "extract({0} FROM {1})",
    ("datepart", 2): "datepart({0} FROM {1})",
    ("convert_timezone", 2): "convert_timezone(current_timezone(), {0}, {1})",
    ("try_make_timestamp", 7): "try_make_timestamp({0}, {1}, {2}, {3}, {4}, {5})",
    ("log", 1): "LOG(E(), {0})",
    ("ceil", 2): "ceil({0}, {1})",
    ("floor", 2): "floor({0}, {1})",
    ("assert_true", 1): "assert_true({0}, '{0}' is not true!)",
    ("raise_error", 1): "raise_error(USER_RAISED_EXCEPTION, map(errorMessage, {0}))",
    ("array_sort", 1): f"array_sort({{0}}, {_DEFAULT_ORDER})",
    **{
        (name, 3): f"{name}({{0}}, {{1}}, {{2}}, lambdafunction({VARIABLE}, {VARIABLE}))"
        for name in ("aggregate", "reduce")
    },
    ("trim", 2): "TRIM(BOTH {0} FROM {1})",
    ("ltrim", 2): "TRIM(LEADING {0} FROM {1})",
    ("rtrim", 2): "TRIM(TRAILING {0} FROM {1})",
    **{(name, 1): "{0}" for name in ("binary", "decimal", "smallint", "tinyint")},
    **{(name, 2): f"{name}({{0}})" for name in ("first", "last", "first_value", "last_value", "any_value")},
}


def call_text(name: str, arguments: list[str]) -> str:
    if form := _FORMS.get((name, len(arguments))):
        return form.format(*arguments)
    required, defaults = _DEFAULTS.get(name, (0, []))
    shown = [*arguments, *defaults[max(len(arguments) - required, 0) :]]
    return f"{name.upper() if name in _UPPER_CASE else _SYNONYMS.get(name, name)}({', '.join(shown)})"
