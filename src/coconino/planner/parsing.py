"""Parse Spark SQL, and turn Python values into literals."""

import datetime
import decimal
import numbers
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import shapely
from sqlglot import exp
from sqlglot.dialects import Spark
from sqlglot.errors import ErrorLevel, ParseError, TokenError
from sqlglot.tokens import Token, TokenType

from coconino.errors import AnalysisException, ParseException
from coconino.planner.builtins import AS_WRITTEN
from coconino.planner.limits import balance_unions, check_cte_uses, check_nesting, within_depth
from coconino.planner.trees import call, cast, double

SPARK = Spark()
Arguments = Mapping[str, Any] | Sequence[Any] | None
_BOX_CASTS = {"box2d": "ST_Box2D", "box3d": "ST_Box3D"}
_RUN_ON = re.compile(r"\d+\.?\d*[eE]\d+(?=[-+])")
_NUMBER = re.compile(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_SHIELD = "?"  # before a name, it keeps sqlglot from reading the call as its own idea of that function
_WITH_UNIT = dict.fromkeys(("timestampadd", "dateadd", "date_add"), "timestampadd")
_WITH_UNIT |= dict.fromkeys(("timestampdiff", "datediff", "date_diff"), "timestampdiff")


def position(sql: str, start: int) -> str:
    line_start = sql.rfind("\n", 0, start) + 1
    return f"line {sql.count(chr(10), 0, start) + 1}, position {start - line_start}"


def _with_exponents_ended(sql: str) -> list[Token]:
    """sqlglot reads `1e3-2` as one token, so the text is read again from the sign, with its positions kept."""
    tokens, place, may_run_on = SPARK.tokenize(sql), 0, _RUN_ON.search(sql)
    while may_run_on and place < len(tokens):
        token, place = tokens[place], place + 1
        if token.token_type != TokenType.STRING and (found := _RUN_ON.match(sql, token.start, token.end + 1)):
            token.token_type, token.text, token.end = TokenType.NUMBER, found[0], found.end() - 1
            tokens[place:] = SPARK.tokenize(re.sub(r"[^\n]", " ", sql[: found.end()]) + sql[found.end() :])
    return tokens


def tokenize(sql: str) -> list[Token]:
    try:
        tokens = _with_exponents_ended(sql)
    except TokenError as error:
        error.args = ()  # they quote a piece of the SQL, which may be the end of a signed URL
        cause = f": {error.__cause__}" if error.__cause__ else ""
        raise ParseException(f"The SQL has an unclosed quote or comment, or a bad literal{cause}.") from None
    for token in tokens:  # sqlglot takes orders from such comments, and would set the marks that the planner trusts
        if token.comments:
            token.comments = [each for each in token.comments if "sqlglot." not in each]
    return tokens


def _with_box_casts_as_calls(tokens: list[Token]) -> list[Token]:
    """sqlglot knows no box types, so `CAST(g AS box2d)` becomes `ST_Box2D(g)` before it is parsed."""
    result: list[Token] = []
    openers: list[Token | None] = []  # the token before each parenthesis that is still open
    for token in tokens:
        if token.token_type == TokenType.L_PAREN:
            openers.append(result[-1] if result else None)
        elif token.token_type == TokenType.R_PAREN and openers and (opener := openers.pop()):
            function = _BOX_CASTS.get(result[-1].text.lower())
            if function and opener.text.lower() in ("cast", "try_cast") and result[-2].token_type == TokenType.ALIAS:
                opener.token_type, opener.text = TokenType.VAR, function
                del result[-2:]
        result.append(token)
    return result


def _with_whole_format_name(tokens: list[Token]) -> list[Token]:
    """sqlglot takes only one word after USING."""
    for place, token in enumerate(tokens):
        if token.token_type == TokenType.USING:
            name = "".join(each.text for each in tokens[place + 1 : place + 4])
            if name.lower() == "geoparquet.metadata":
                tokens[place + 1].text = name
                return tokens[: place + 2] + tokens[place + 4 :]
    return tokens


def _needs_shield(name: str) -> bool:
    return name.lower().startswith("st_") or name.lower() in AS_WRITTEN


def _prepared(tokens: list[Token]) -> list[Token]:
    check_nesting(tokens)
    tokens, result, markers = _with_box_casts_as_calls(_with_whole_format_name(tokens)), [], 0
    for token, following in zip(tokens, [*tokens[1:], None]):
        opens_call = following is not None and following.token_type == TokenType.L_PAREN
        if opens_call and token.token_type == TokenType.VAR and _needs_shield(token.text):
            token.text = _SHIELD + token.text
        elif token.token_type == TokenType.PLACEHOLDER:  # numbered here, since a tree is not walked in the text's order
            result.append(Token(TokenType.COLON, ":", token.line, token.col, token.start, token.end))
            token.token_type, token.text, markers = TokenType.VAR, f"?{markers}", markers + 1
        result.append(token)
    return result


def _is_shielded(node: exp.Expr) -> bool:
    name = node.this if isinstance(node.this, str) else ""
    return name.startswith(_SHIELD) and _needs_shield(name[1:]) and not node.args.get("quoted")


@within_depth()
def parse(sql: str, arguments: Arguments = None) -> exp.Expr:
    """One statement, with its parameter markers replaced by literals."""
    try:
        parsed = SPARK.parser(error_level=ErrorLevel.IMMEDIATE).parse(_prepared(tokenize(sql)), sql)
    except ParseError as error:
        text, error.args = str(error), ()  # as in `tokenize`
        if not error.errors:
            raise ParseException(text) from None
        found = error.errors[0]
        cause = found["description"].partition(" but got <Token")[0].partition(" for <class")[0]
        raise ParseException(f"Syntax error at '{found['highlight']}', line {found['line']}: {cause}.") from None
    statements = [each for each in parsed if each is not None and not isinstance(each, exp.Semicolon)]
    if len(statements) != 1:
        raise ParseException(f"sql() takes one statement, and this text has {len(statements)}.")
    if not isinstance(arguments, Mapping):
        arguments = {f"?{place}": value for place, value in enumerate(arguments or ())}
    for node in list(statements[0].walk()):
        node.comments = None
        if isinstance(node, exp.Placeholder):
            if node.name not in arguments:
                name = node.name.removeprefix("?")
                marker = f"? number {int(name) + 1}" if name != node.name and name.isdecimal() else f":{name}"
                raise AnalysisException(f"The parameter {marker} has no value in args.")
            node.replace(literal(arguments[node.name]))
        elif isinstance(node, exp.Add) and isinstance(node.this, exp.Interval) and isinstance(node.parent, exp.Binary):
            node.replace(exp.Paren()).set("this", node)  # INTERVAL 1 DAY 2 HOURS is read as a sum, but is one operand
        elif isinstance(node, exp.Literal) and not node.is_string and not _NUMBER.fullmatch(node.name):
            raise ParseException(f"The number {node.name} has a stray point, or no digits in its exponent.")
        elif isinstance(node, exp.With):
            check_cte_uses(node)
        elif isinstance(node, exp.Union):
            balance_unions(node)
        elif isinstance(node, exp.Limit) and node.expression == exp.var("ALL"):
            node.pop()
        elif isinstance(node, (exp.Anonymous, exp.Identifier)) and _is_shielded(node):
            node.set("this", node.this[1:])
            if node.name.lower() in _WITH_UNIT and len(node.expressions) == 3:  # the first is a word, not a column
                node.set("this", _WITH_UNIT[node.name.lower()])
                node.expressions[0].replace(exp.var(node.expressions[0].name.upper()))
    return statements[0]


def literal(value: Any) -> exp.Expr:
    """A Python value as SQL. It is built as a tree, so text in it can never be read as SQL."""
    if isinstance(value, np.generic):
        value = value.item()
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
        kind = exp.DType.TIMESTAMPTZ if isinstance(value, datetime.datetime) else exp.DType.DATE
        moment = value.astimezone() if isinstance(value, datetime.datetime) else value  # naive is local, as in PySpark
        return cast(exp.Literal.string(moment.isoformat()), kind)
    if isinstance(value, datetime.timedelta):
        micros = value // datetime.timedelta(microseconds=1)
        return exp.Interval(this=exp.Literal.string(str(micros)), unit=exp.Var(this="MICROSECOND"))
    if isinstance(value, (list, tuple)):
        return exp.Array(expressions=[literal(member) for member in value])
    raise AnalysisException(f"A {type(value).__name__} cannot be a SQL parameter: {value!r:.80}")
