"""Parse Spark SQL, and turn Python values into literals."""

import datetime
import decimal
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from sqlglot import exp
from sqlglot.dialects import Spark
from sqlglot.errors import ErrorLevel, ParseError, TokenError
from sqlglot.tokens import Token

from coconino.errors import AnalysisException, ParseException
from coconino.sql import facts
from coconino.sql.dialect import generator, grammar, tokenizer
from coconino.sql.dialect.limits import balance_unions, check_cte_uses, check_nesting, within_depth
from coconino.sql.trees import call, cast, double, identifier, unwrapped
from coconino.temporal.zones import in_utc


class CoconinoSpark(Spark):
    """Spark SQL, read and written without translation."""

    SUPPORTS_USER_DEFINED_TYPES = True  # box2d and box3d; the resolver refuses any other
    Tokenizer = tokenizer.Tokenizer
    Parser = grammar.Parser
    Generator = generator.Generator


class Quoting(NamedTuple):
    """How a session's settings have quoted text read."""

    escapes_strings: bool = True
    double_quotes_names: bool = False


SPARK = CoconinoSpark()
DEFAULT_QUOTING = Quoting()
# Under these, brackets with commas are a list. Anywhere else they are a struct.
_HOLD_LISTS = (exp.In, exp.Any, exp.All, exp.Values, exp.Tuple, exp.Group, exp.Rollup, exp.Cube, exp.GroupingSets)
_HOLD_LISTS += (exp.Pivot, exp.PivotAlias, exp.Property)  # type: ignore[assignment]
Arguments = Mapping[str, Any] | Sequence[Any] | None


def position(sql: str, start: int) -> str:
    line_start = sql.rfind("\n", 0, start) + 1
    return f"line {sql.count(chr(10), 0, start) + 1}, position {start - line_start}"


def tokenize(sql: str, quoting: Quoting = DEFAULT_QUOTING) -> list[Token]:
    try:
        return (tokenizer.AnsiTokenizer if quoting.double_quotes_names else tokenizer.Tokenizer)(SPARK).tokenize(sql)
    except TokenError as error:
        if isinstance(error.__cause__, RecursionError):
            raise
        error.args = ()  # they quote a piece of the SQL, which may be the end of a signed URL
        cause = f": {error.__cause__}" if isinstance(error.__cause__, TokenError) else ""
        raise ParseException(f"The SQL has an unclosed quote or comment, or a bad literal{cause}.") from None


def _statement(sql: str, quoting: Quoting, parser_class: type[grammar.Parser]) -> exp.Expr:
    check_nesting(tokens := tokenize(sql, quoting))
    parser = parser_class(error_level=ErrorLevel.IMMEDIATE, dialect=SPARK)
    parser.escapes_strings = quoting.escapes_strings
    try:
        parsed = parser.parse(tokens, sql)
    except TokenError:  # a hint is read by itself
        raise ParseException("A hint has an unclosed quote.") from None
    except ParseError as error:
        text, error.args = str(error), ()  # as in `tokenize`
        if not error.errors:
            raise ParseException(text) from None
        found = error.errors[0]
        cause = found["description"].partition(" but got <Token")[0]
        cause = "Something is missing here" if cause.startswith("Required keyword") else cause
        raise ParseException(f"Syntax error at '{found['highlight'][:80]}', line {found['line']}: {cause}.") from None
    statements = [each for each in parsed if each is not None and not isinstance(each, exp.Semicolon)]
    if len(statements) != 1:
        raise ParseException(f"sql() takes one statement, and this text has {len(statements)}.")
    return statements[0]


@within_depth()
def parse(
    sql: str,
    arguments: Arguments = None,
    quoting: Quoting = DEFAULT_QUOTING,
    parser_class: type[grammar.Parser] = grammar.Parser,
) -> exp.Expr:
    """One statement, with its parameter markers replaced by literals."""
    statement = _statement(sql, quoting, parser_class)
    markers = []
    for node in list(statement.walk()):
        if isinstance(node, exp.Placeholder):
            markers.append(node)
        elif isinstance(node, exp.With):
            check_cte_uses(node)
        elif isinstance(node, exp.Union):
            balance_unions(node)
        elif isinstance(node, exp.Limit) and node.expression == exp.var("ALL"):
            node.pop()
        elif isinstance(node, exp.Struct):
            name_fields(node)
        elif isinstance(node, exp.Tuple) and not isinstance(node.parent, _HOLD_LISTS):
            name_fields(row := node.replace(exp.Struct(expressions=node.expressions)))
            facts.WRITTEN.set(row, "()")
    _fill_markers(markers, arguments)
    return statement


def name_fields(struct: exp.Expr) -> None:
    """Give each field of a struct the name that Spark would, before its columns are renamed."""
    fields = []
    for index, value in enumerate(struct.expressions):
        inner = unwrapped(value)
        if isinstance(inner, (exp.Alias, exp.Column, exp.Dot, exp.Identifier)):
            name = inner.alias_or_name
        elif isinstance(inner, exp.Bracket) and inner.expressions[0].is_string:
            name = inner.expressions[0].name
        else:
            name = f"col{index + 1}"
        is_star = isinstance(value, (exp.Star, exp.Column)) and value.is_star
        fields.append(value if is_star else exp.PropertyEQ(this=identifier(name), expression=value.unalias()))
        if isinstance(value, exp.Alias):
            facts.WRITTEN.set(fields[-1], "AS")
    struct.set("expressions", fields)


def _fill_markers(markers: list[exp.Placeholder], arguments: Arguments) -> None:
    named = arguments if isinstance(arguments, Mapping) else {}
    listed = () if isinstance(arguments, Mapping) else arguments or ()
    unnamed = sorted((each for each in markers if not each.this), key=lambda each: each.meta["start"])
    if len(unnamed) > len(listed):
        raise AnalysisException(f"The parameter ? number {len(listed) + 1} has no value in args.")
    for marker, value in zip(unnamed, listed):
        marker.replace(literal(value))
    for marker in (each for each in markers if each.this):
        if marker.name not in named:
            raise AnalysisException(f"The parameter :{marker.name} has no value in args.")
        marker.replace(literal(named[marker.name]))


def literal(value: Any) -> exp.Expr:
    """A Python value as SQL. It is built as a tree, so text in it can never be read as SQL."""
    if isinstance(value, np.generic):
        is_too_fine = value.dtype.str.endswith("[ns]")  # it would become an int
        value = (value.astype(f"{value.dtype.str[:3]}[us]") if is_too_fine else value).item()
    if value is None or isinstance(value, bool):
        return exp.Null() if value is None else exp.Boolean(this=value)
    if isinstance(value, str):
        return exp.Literal.string(value)
    if isinstance(value, float):
        return double(value)
    if isinstance(value, numbers.Integral) or (isinstance(value, decimal.Decimal) and value.is_finite()):
        number = exp.Literal(this=f"{decimal.Decimal(value).copy_abs():f}", is_string=False)  # type: ignore[arg-type]
        return exp.Paren(this=exp.Neg(this=number)) if value < 0 else number
    if isinstance(value, (bytes, bytearray)):
        return exp.HexString(this=value.hex())
    if isinstance(value, shapely.Geometry):
        return call("ST_GeomFromWKB", literal(shapely.to_wkb(value, include_srid=True)))
    if isinstance(value, datetime.date):
        data_type = exp.DType.TIMESTAMPTZ if isinstance(value, datetime.datetime) else exp.DType.DATE
        moment = in_utc(value) if isinstance(value, datetime.datetime) else value  # naive is local, as in PySpark
        node = cast(exp.Literal.string(moment.isoformat()), data_type)
        facts.LITERAL.set(node, data_type == exp.DType.DATE)
        return node
    if isinstance(value, datetime.timedelta):
        return _interval(value)
    if isinstance(value, (list, tuple)):
        return exp.Array(expressions=[literal(member) for member in value])
    raise AnalysisException(f"A {type(value).__name__} cannot be a SQL parameter: {value!r:.80}")


def _interval(value: datetime.timedelta) -> exp.Expr:
    size = abs(value)
    minutes, seconds = divmod(size.seconds, 60)
    text = f"{'-' if size != value else ''}{size.days} {minutes // 60}:{minutes % 60}:{seconds}.{size.microseconds:06}"
    span = exp.IntervalSpan(this=exp.Var(this="DAY"), expression=exp.Var(this="SECOND"))
    return exp.Interval(this=exp.Literal.string(text), unit=span)
