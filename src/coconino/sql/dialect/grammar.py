"""Spark's grammar of expressions, in place of sqlglot's, which reads SQL in order to translate it.

A call keeps its name and all its arguments, operators bind as on Spark, and a literal is one node.
"""

import string
from collections.abc import Callable
from decimal import Decimal
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.parser import Parser as BaseParser
from sqlglot.parsers.spark import SparkParser
from sqlglot.tokens import Token, TokenType

from coconino.spatial.spatial_types import SPATIAL_TYPES
from coconino.sql import facts
from coconino.sql.builtin_calls import call_node
from coconino.sql.dialect.tokenizer import NUMBER

_T = TokenType
_STRINGS = {_T.STRING, _T.RAW_STRING}
_LITERAL_TYPES = {_T.DATE, _T.TIME, _T.TIMESTAMPTZ, _T.TIMESTAMPNTZ, _T.TIMESTAMPLTZ}
_INTEGER_SUFFIXES = {"Y": (exp.DType.TINYINT, 8), "S": (exp.DType.SMALLINT, 16), "L": (exp.DType.BIGINT, 64)}
_FLOAT_SUFFIXES = {"F": (exp.DType.FLOAT, 3.4028234663852886e38), "D": (exp.DType.DOUBLE, 1.7976931348623157e308)}
_MAX_DIGITS = 38
_FIELDS = ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND")
_UNITS = {unit + s for unit in (*_FIELDS, "WEEK", "MILLISECOND", "MICROSECOND", "NANOSECOND") for s in ("", "S")}
_BOX_CASTS = {"box2d": "ST_Box2D", "box3d": "ST_Box3D"}
# Functions whose first argument, of three, is a word and not a column.
_WITH_UNIT = dict.fromkeys(("timestampadd", "dateadd", "date_add"), "timestampadd")
_WITH_UNIT |= dict.fromkeys(("timestampdiff", "datediff", "date_diff", "timediff"), "timestampdiff")
_BITWISE = ((_T.PIPE, exp.BitwiseOr), (_T.CARET, exp.BitwiseXor), (_T.AMP, exp.BitwiseAnd))  # loosest first
_AFTER_TERM = {_T.PIPE, _T.CARET, _T.AMP, _T.LT, _T.GT}


def _only(table: dict[Any, Any], *keys: Any) -> dict[Any, Any]:
    return {key: table[key] for key in keys}


class Parser(SparkParser):
    STRICT_CAST = True
    escapes_strings = True  # false under spark.sql.parser.escapedStringLiterals

    VALUES_CLAUSE_START_TOKENS: ClassVar = (
        SparkParser.VALUES_CLAUSE_START_TOKENS | _LITERAL_TYPES | {_T.INTERVAL, _T.DASH}
    )
    FUNC_TOKENS: ClassVar = SparkParser.FUNC_TOKENS | {_T.IN, _T.WINDOW}
    QUERY_MODIFIER_TOKENS: ClassVar = SparkParser.QUERY_MODIFIER_TOKENS - {_T.WINDOW}  # it can start a key of GROUP BY
    NO_PAREN_FUNCTION_PARSERS: ClassVar = _only(SparkParser.NO_PAREN_FUNCTION_PARSERS, "CASE")
    RANGE_PARSERS: ClassVar = _only(SparkParser.RANGE_PARSERS, _T.BETWEEN, _T.IN, _T.IS, _T.LIKE, _T.ILIKE, _T.RLIKE)
    COLUMN_OPERATORS: ClassVar = _only(SparkParser.COLUMN_OPERATORS, _T.DOT, _T.DCOLON)
    TERM: ClassVar = {_T.PLUS: exp.Add, _T.DASH: exp.Sub, _T.DPIPE: exp.DPipe}
    UNARY_PARSERS: ClassVar = {
        _T.PLUS: lambda self: call_node("positive", [self._required(self._parse_unary())]),
        _T.DASH: lambda self: self._parse_negation(),
        **_only(BaseParser.UNARY_PARSERS, _T.NOT, _T.TILDE),
    }
    NUMERIC_PARSERS: ClassVar = {**SparkParser.NUMERIC_PARSERS, _T.NUMBER: lambda self, token: self._number(token)}
    STRING_PARSERS: ClassVar = dict.fromkeys(_STRINGS, lambda self, token: self._string(token))
    PRIMARY_PARSERS: ClassVar = {
        **_only(SparkParser.PRIMARY_PARSERS, _T.HEX_STRING, _T.NULL, _T.TRUE, _T.FALSE, _T.STAR),
        _T.NUMBER: lambda self, token: self._number(token),
        **dict.fromkeys(_STRINGS, lambda self, token: self._joined_strings(token)),
    }
    PLACEHOLDER_PARSERS: ClassVar = {
        _T.PLACEHOLDER: lambda self: self.expression(exp.Placeholder(), self._prev),
        _T.COLON: SparkParser.PLACEHOLDER_PARSERS[_T.COLON],
    }
    # Calls with a syntax of their own. Each is read from after its opening bracket.
    FUNCTION_PARSERS: ClassVar = {
        "CAST": lambda self: self._parse_cast(True),
        "TRY_CAST": lambda self: self._parse_cast(False, safe=True),
        "EXTRACT": lambda self: self._parse_extract(),
        "OVERLAY": lambda self: self._parse_with_keywords("overlay", "PLACING", "FROM", "FOR"),
        "POSITION": lambda self: self._parse_position_call(),
        "STRUCT": lambda self: self._parse_struct(),
        "SUBSTR": lambda self: self._parse_with_keywords("substr", "FROM", "FOR"),
        "SUBSTRING": lambda self: self._parse_with_keywords("substring", "FROM", "FOR"),
        "TRIM": lambda self: self._parse_trim(),
    }

    def _required(self, node: Any, what: str = "an expression") -> Any:
        if node is None:
            self.raise_error(f"Expected {what}")
        return node

    def _peek(self, distance: int) -> Token:
        return self._tokens[min(self._index + distance, len(self._tokens) - 1)]

    def _parse_csv(self, parse_method: Callable[[], Any], sep: TokenType = _T.COMMA) -> list[Any]:
        """A list with separators. sqlglot would pass over an empty item, and so shift the arguments after it."""
        if (first := parse_method()) is None:
            return []
        items = [first]
        while self._match(sep):
            items.append(self._required(parse_method(), "another item after the comma"))
        return items

    # Literals

    def _string(self, token: Token) -> exp.Expr:
        written = self.sql[token.start : token.end + 1]
        node = self.expression(exp.Literal.string(token.text if self.escapes_strings else written[1:-1]), token)
        if written[1:-1] != token.text or "'" in token.text:
            facts.WRITTEN.set(node, written)
        return node

    def _joined_strings(self, token: Token) -> exp.Expr:
        """One literal from all the strings in a row."""
        parts = [self._string(token)]
        while self._match_set(_STRINGS):
            parts.append(self._string(self._prev))
        if len(parts) == 1:
            return parts[0]
        node = self.expression(exp.Literal.string("".join(each.name for each in parts)), token)
        facts.WRITTEN.set(node, " ".join(each.sql(self.dialect) for each in parts))
        return node

    def _number(self, token: Token, sign: str = "", point: str = "") -> exp.Expr:
        digits, suffix = NUMBER.fullmatch(token.text).groups("")  # type: ignore[union-attr]
        digits, suffix = point + digits, suffix.upper()
        if digits.count(".") > 1 or (suffix in _INTEGER_SUFFIXES and not digits.isdecimal()):
            self.raise_error("This is not a number", token)
        number = self.expression(exp.Literal(this=digits, is_string=False), token)
        signed = exp.Neg(this=number) if sign else number
        if len(digits) < _MAX_DIGITS and not suffix and "e" not in digits and "E" not in digits:
            return signed
        data_type = self._number_type(sign + digits, suffix, token)
        if not suffix:
            return signed
        # Through text, a number is rounded only once.
        node = exp.Cast(this=signed if suffix in _INTEGER_SUFFIXES else exp.Literal.string(sign + digits), to=data_type)
        facts.LITERAL.set(node, True)
        facts.WRITTEN.set(node, sign + digits + suffix)
        return node

    def _number_type(self, text: str, suffix: str, token: Token) -> exp.DataType:
        """The type of a numeric literal, which must be within its range."""
        suffix = suffix or ("D" if "E" in text.upper() else "BD")
        if suffix in _FLOAT_SUFFIXES:
            data_type, largest = _FLOAT_SUFFIXES[suffix]
            fits = abs(float(text)) <= largest
            result = exp.DataType(this=data_type)
        elif suffix in _INTEGER_SUFFIXES:
            data_type, bits = _INTEGER_SUFFIXES[suffix]
            fits = -(2 ** (bits - 1)) <= Decimal(text) < 2 ** (bits - 1)
            result = exp.DataType(this=data_type)
        else:
            mantissa, _, exponent = text.upper().partition("E")
            _, figures, own_exponent = Decimal(mantissa).as_tuple()
            scale = -int(own_exponent) - (int(exponent or 0) if len(exponent) < 10 else 2 * _MAX_DIGITS)
            sizes = (len(figures) - scale, 0) if scale < 0 else (max(len(figures), scale), scale)
            parameters = [exp.DataTypeParam(this=exp.Literal.number(each)) for each in sizes]
            fits = sizes[0] <= _MAX_DIGITS
            result = exp.DataType(this=exp.DType.DECIMAL, expressions=parameters)
        if not fits:
            self.raise_error(f"The number is out of the range of {result.this.value}", token)
        return result

    def _parse_number_literal(self, sign: str = "") -> exp.Expr | None:
        if self._match_pair(_T.DOT, _T.NUMBER):
            return self._number(self._prev, sign, "0.")
        return self._number(self._prev, sign) if self._match(_T.NUMBER) else None

    def _parse_negation(self) -> exp.Expr | None:
        """What follows a minus. It is part of a number, so -128Y is in range and -1::string is text."""
        if number := self._parse_number_literal("-"):
            return self._parse_column_ops(number)
        return self.expression(exp.Neg(this=self._parse_unary()))

    def _parse_primary(self) -> exp.Expr | None:
        return self._parse_number_literal() or super()._parse_primary()

    def _parse_interval_value(self) -> str | None:
        """A signed number or string, if a unit follows it."""
        start = self._index
        is_negative = self._match_set((_T.PLUS, _T.DASH)) and self._prev.token_type == _T.DASH
        point = "0." if self._match(_T.DOT) else ""
        if not (self._match_set((_T.NUMBER, *_STRINGS)) and self._is_word(_UNITS)):
            self._retreat(start)
            return None
        value = point + self._prev.text
        if any(map(str.isalpha, value)):
            self.raise_error("The value before an interval's unit must be a plain number", self._prev)
        if is_negative:
            return value[1:] if value.startswith("-") else f"-{value.removeprefix('+')}"
        return value

    def _is_word(self, words: Any) -> bool:
        return self._curr.token_type == _T.VAR and self._curr.text.upper() in words

    def _parse_interval_literal(self) -> exp.Expr | None:
        """One value has its unit, or a span such as DAY TO HOUR. Several become the text '1 DAY 2 HOURS', with none."""
        parts: list[tuple[str, exp.Var]] = []
        while (value := self._parse_interval_value()) is not None:
            is_string = self._prev.token_type in _STRINGS
            unit = exp.Var(this=self._curr.text.upper())
            self._advance()
            if self._match_text_seq("TO"):
                if parts or not is_string or unit.name not in _FIELDS or not self._is_word(_FIELDS):
                    self.raise_error("Write a span of units as in INTERVAL '1 2' DAY TO HOUR")
                span = exp.IntervalSpan(this=unit, expression=self._parse_var(upper=True))
                return exp.Interval(this=exp.Literal.string(value), unit=span)
            parts.append((value, unit))
        if len(parts) == 1:
            return exp.Interval(this=exp.Literal.string(parts[0][0]), unit=parts[0][1])
        if parts:
            return exp.Interval(this=exp.Literal.string(" ".join(f"{value} {unit.name}" for value, unit in parts)))
        return exp.Interval(this=self._parse_string()) if self._curr.token_type in _STRINGS else None

    def _parse_type(self, parse_interval: bool = True, fallback_to_identifier: bool = False) -> exp.Expr | None:
        """Despite its name, this is where sqlglot reads an operand."""
        if fallback_to_identifier:  # a field of a struct type
            return self._parse_types(allow_identifiers=False) if self._is_bare_type() else self._parse_id_var()
        if self._match(_T.INTERVAL):
            if interval := self._parse_interval_literal():
                return self._parse_column_ops(interval)
            self._retreat(self._index - 1)
        elif self._curr.token_type in _LITERAL_TYPES and self._next.token_type in _STRINGS:
            data_type = exp.DataType(this=exp.DType[self._curr.token_type.name])
            self._advance()
            node = exp.Cast(this=self._parse_primary(), to=data_type)
            facts.LITERAL.set(node, True)
            return self._parse_column_ops(node)
        elif self._is_word({"X"}) and self._next.token_type == _T.STRING:
            self._advance(2)  # the tokenizer knows X'ff' only without a space
            if not all(digit in string.hexdigits for digit in self._prev.text):
                self.raise_error("This is not a hexadecimal number", self._prev)
            return self._parse_column_ops(exp.HexString(this=self._prev.text))
        return self._parse_atom() or self._parse_column()

    def _is_bare_type(self) -> bool:
        return self._curr.token_type in self.TYPE_TOKENS and self._next.token_type in (_T.LT, _T.GT, _T.COMMA)

    # Operators

    def _parse_factor_operand(self) -> exp.Expr | None:
        operand = self._parse_unary()
        if operand is not None and self._match(_T.COLLATE):
            name = exp.Var(this=self._required(self._parse_id_var(any_token=False), "a collation").sql(self.dialect))
            return self._parse_column_ops(exp.Collate(this=operand, expression=name))
        return operand

    def _parse_at_time_zone(self, this: exp.Expr | None) -> exp.Expr | None:
        return this

    def _parse_bitwise(self) -> exp.Expr | None:
        first = self._parse_term()
        return self._parse_bitwise_level(0, first) if first and self._curr.token_type in _AFTER_TERM else first

    def _parse_bitwise_level(self, level: int, first: exp.Expr) -> exp.Expr:
        if level == len(_BITWISE):
            return self._parse_shifts(first)
        token_type, operator = _BITWISE[level]
        result = self._parse_bitwise_level(level + 1, first)
        while self._match(token_type):
            result = operator(
                this=result, expression=self._parse_bitwise_level(level + 1, self._required(self._parse_term()))
            )
        return result

    def _parse_shifts(self, result: exp.Expr) -> exp.Expr:
        while self._match_pair(_T.LT, _T.LT) or self._match_pair(_T.GT, _T.GT):
            sign = self._prev.text * 2
            sign += ">" if sign == ">>" and self._match(_T.GT) else ""
            name = {"<<": "shiftleft", ">>": "shiftright", ">>>": "shiftrightunsigned"}[sign]
            result = call_node(name, [result, self._required(self._parse_term())])
            facts.WRITTEN.set(result, sign)
        return result

    def _parse_range_rhs(self) -> exp.Expr | None:
        is_quantified = self._curr.token_type in (_T.ANY, _T.SOME, _T.ALL) and self._next.token_type == _T.L_PAREN
        if not is_quantified or self._prev.token_type == _T.RLIKE:
            return super()._parse_range_rhs()
        quantifier = exp.All if self._curr.token_type == _T.ALL else exp.Any
        self._advance()
        return quantifier(
            this=exp.Tuple(expressions=self._required(self._parse_wrapped_csv(self._parse_disjunction) or None))
        )

    def _parse_is(self, this: exp.Expr | None) -> exp.Expr | None:
        test = super()._parse_is(this)
        if isinstance(test, exp.Not):
            facts.WRITTEN.set(test, "IS NOT")
        return test

    def _parse_is_rhs(self, distinct: bool = False) -> exp.Expr | None:
        if distinct:
            return super()._parse_is_rhs(distinct)
        return self._required(self._parse_null() or self._parse_boolean(), "NULL, TRUE, FALSE or DISTINCT FROM")

    def _parse_bracket(self, this: exp.Expr | None = None) -> exp.Expr | None:
        while this is not None and self._match(_T.L_BRACKET):
            this = exp.Bracket(this=this, expressions=[self._required(self._parse_disjunction())])
            self._required(self._match(_T.R_BRACKET) or None, "]")
        if this is not None and self._curr.token_type == _T.L_BRACE:
            self.raise_error("Unexpected brace")
        return this

    def _parse_column_ops(self, this: exp.Expr | None) -> exp.Expr | None:
        """What follows a value, such as the path `:a.b[0]` into a variant, which stays as it was written."""
        this = super()._parse_column_ops(this)
        if this is None or not self._match(_T.COLON):
            return this
        first, is_first = self._curr, True
        while True:
            if self._match(_T.L_BRACKET):
                self._required((self._match_set((_T.NUMBER, _T.STRING)) and self._match(_T.R_BRACKET)) or None, "a key")
                name = self._peek(-2).text
            elif is_first or self._match(_T.DOT):
                name = self._required(self._parse_id_var(), "a field").name
            else:
                break
            is_first = False
        path = exp.Var(this=self.sql[first.start : self._prev.end + 1])
        facts.NAME.set(path, name)
        return super()._parse_column_ops(exp.JSONExtract(this=this, expression=path))

    def _parse_cast(self, strict: bool, safe: bool | None = None) -> exp.Expr:
        value = self._required(self._parse_disjunction())
        self._required(self._match(_T.ALIAS) or None, "AS")
        data_type = self._required(self._parse_types(with_collation=True), "a type")
        return self.build_cast(strict, this=value, to=data_type, safe=safe)

    def _parse_struct_types(self, type_required: bool = False) -> exp.Expr | None:
        """A field of a struct type. sqlglot would allow only the types that are its keywords, and so not `box2d`."""
        following = [token for token in self._tokens[self._index + 1 : self._index + 3] if token.token_type != _T.COLON]
        if not following or not any(following[0].text.lower() == each.typeName() for each in SPATIAL_TYPES):
            return super()._parse_struct_types(type_required)
        name = self._parse_id_var()
        self._match(_T.COLON)
        return self._parse_column_def(name)

    def build_cast(self, strict: bool, **arguments: Any) -> exp.Expr:
        if function := _BOX_CASTS.get(arguments["to"].text("kind").lower()):
            return call_node(function, [arguments["this"]])
        return self.expression((exp.Cast if strict else exp.TryCast)(**arguments))

    # Calls

    def _parse_function_call(
        self, functions: Any = None, anonymous: bool = False, optional_parens: bool = True, any_token: bool = False
    ) -> exp.Expr | None:
        token = self._curr
        if self._next.token_type != _T.L_PAREN or token.token_type == _T.CASE:
            return super()._parse_function_call(functions, anonymous, optional_parens, any_token)
        if token.token_type in self.RESERVED_TOKENS if any_token else token.token_type not in self.FUNC_TOKENS:
            return None
        self._advance(2)
        own_syntax = (
            None if anonymous or token.token_type == _T.IDENTIFIER else self.FUNCTION_PARSERS.get(token.text.upper())
        )
        nulls = None
        if token.token_type == _T.EXISTS and (query := self._try_query()):
            node: exp.Expr = exp.Exists(this=query)
        elif own_syntax:
            node = own_syntax(self)
        else:
            arguments = self._parse_arguments()
            nulls = self._parse_nulls_option()
            node = exp.Anonymous(this=token.text, expressions=arguments) if anonymous else self._call(token, arguments)
        self._match_r_paren()
        return self._parse_modifiers(node.update_positions(token), nulls)

    def _try_query(self) -> exp.Expr | None:
        """The query of EXISTS, which is also a function of an array and a lambda."""
        if self._curr.token_type == _T.L_PAREN:
            start = self._index
            query = self._parse_disjunction()
            if isinstance(query, exp.Subquery) and self._curr.token_type != _T.COMMA:
                return self._parse_set_operations(query)
            self._retreat(start)
            return None
        return self._parse_select() if self._curr.token_type in (*self.SUBQUERY_TOKENS, _T.FROM) else None

    def _call(self, token: Token, arguments: list[exp.Expr]) -> exp.Expr:
        name = token.text.lower()
        if name not in _WITH_UNIT or len(arguments) != 3:
            return call_node(token.text, arguments)
        if not isinstance(arguments[0], exp.Column) or arguments[0].table:
            self.raise_error(f"The unit of {name} is a word without quotes, such as DAY", token)
        unit = exp.Var(this=arguments[0].name.upper())
        facts.NAME.set(unit, arguments[0].name)
        return call_node(_WITH_UNIT[name], [unit, *arguments[1:]])

    def _parse_arguments(self) -> list[exp.Expr]:
        if self._match(_T.DISTINCT):
            return [exp.Distinct(expressions=self._required(self._parse_csv(self._parse_argument) or None))]
        if self._next.token_type not in (_T.COMMA, _T.R_PAREN):
            self._match(_T.ALL)
        return self._parse_csv(self._parse_argument)

    def _parse_argument(self) -> exp.Expr | None:
        if self._next.token_type in (_T.COMMA, _T.R_PAREN) and (atom := self._parse_atom()):
            return atom
        if self._next.token_type == _T.FARROW:
            name = exp.Var(this=self._required(self._parse_id_var(), "a name").sql(self.dialect))
            self._advance()
            return self.expression(exp.Kwarg(this=name, expression=self._parse_disjunction()))
        if not self._is_lambda():
            return self._parse_disjunction()
        variables = self._parse_wrapped_csv(self._parse_id_var, optional=True)
        self._required(self._match(_T.ARROW) or None, "->")
        return self._lambda(variables, self._required(self._parse_disjunction()))

    def _is_lambda(self) -> bool:
        if self._curr.token_type != _T.L_PAREN:
            return self._next.token_type == _T.ARROW
        distance = 2
        while self._peek(distance).token_type == _T.COMMA and self._index + distance < len(self._tokens):
            distance += 2
        return self._peek(distance).token_type == _T.R_PAREN and self._peek(distance + 1).token_type == _T.ARROW

    def _lambda(self, variables: list[exp.Expr], body: exp.Expr) -> exp.Expr:
        """A lambda. In its body a variable is an Identifier, so that nothing takes it for a column."""
        node = exp.Lambda(this=body, expressions=variables)
        names = {each.name.lower() for each in variables}
        if len(names) < len(variables):
            self.raise_error("The variables of a lambda need different names")
        for column in list(body.find_all(exp.Column)):
            if (parts := column.parts)[0].name.lower() in names:
                column.replace(exp.Dot.build(parts) if len(parts) > 1 else parts[0])
        return node

    def _parse_nulls_option(self) -> type[exp.Expr] | None:
        if self._match_text_seq("IGNORE", "NULLS"):
            return exp.IgnoreNulls
        return exp.RespectNulls if self._match_text_seq("RESPECT", "NULLS") else None

    def _parse_modifiers(self, node: exp.Expr, nulls: type[exp.Expr] | None) -> exp.Expr | None:
        """What may follow a call, in Spark's order: WITHIN GROUP, FILTER, IGNORE NULLS and OVER."""
        if self._match_text_seq("WITHIN", "GROUP"):
            node = self.expression(exp.WithinGroup(this=node, expression=self._parse_wrapped(self._parse_order)))
        if self._match_pair(_T.FILTER, _T.L_PAREN):
            node = exp.Filter(this=node, expression=self._required(self._parse_where(), "WHERE"))
            self._match_r_paren()
        if nulls := nulls or self._parse_nulls_option():
            node = nulls(this=node)
        if self._curr.token_type != _T.OVER or self._next.token_type in (_T.COMMA, _T.FROM):
            return node
        window = self._parse_window(exp.Null())  # given the call, sqlglot would move an IGNORE NULLS from inside it
        if not isinstance(window, exp.Window) or not isinstance(window.this, exp.Null):
            self.raise_error("Expected one OVER", self._prev)
        window.set("this", node)  # type: ignore[union-attr]
        return window

    def _parse_with_keywords(self, name: str, *keywords: str) -> exp.Expr:
        arguments = self._parse_arguments()
        if len(arguments) == 1:
            for keyword in keywords:
                if not self._match_text_seq(keyword):
                    break
                arguments.append(self._required(self._parse_disjunction()))
        return call_node(name, arguments)

    def _parse_position_call(self) -> exp.Expr:
        start, first = self._index, self._parse_bitwise()
        if first is not None and self._match(_T.IN):
            return call_node("locate", [first, self._required(self._parse_bitwise())])
        if first is not None and self._match(_T.COMMA):
            return call_node("position", [first, *self._parse_csv(self._parse_argument)])
        self._retreat(start)
        return call_node("position", self._parse_arguments())

    def _parse_extract(self) -> exp.Expr:
        if self._next.token_type != _T.FROM:
            return call_node("extract", self._parse_arguments())
        field = self._parse_string() or exp.Var(this=self._required(self._parse_id_var(), "a field").name)
        self._advance()
        return self.expression(exp.Extract(this=field, expression=self._parse_disjunction()))

    def _parse_struct(self) -> exp.Expr:
        return exp.Struct(expressions=self._parse_csv(self._parse_expression))

    # Clauses

    def _parse_value(self, values: bool = True) -> exp.Tuple | None:
        """A row of VALUES. After one without brackets, an AS names the table."""
        if self._curr.token_type == _T.L_PAREN:
            return super()._parse_value(values)
        value = self._parse_disjunction()
        return exp.Tuple(expressions=[value]) if value else None

    def _parse_grouping_element(self) -> exp.Expr | None:
        return None if self._can_parse_named_window() else super()._parse_grouping_element()

    def _parse_hint(self) -> exp.Hint | None:
        hints = []
        while self._match(_T.HINT):
            hints += exp.maybe_parse(self._prev.text[3:-2] + " ", into=exp.Hint, dialect=self.dialect).expressions
        return exp.Hint(expressions=hints) if hints else None

    def _parse_using_property(self) -> exp.Property:
        """The name of a format may have dots, as geoparquet.metadata has."""
        if self._next.token_type != _T.DOT:
            return super()._parse_using_property()
        parts = self._parse_csv(self._parse_id_var, sep=_T.DOT)
        return exp.FileFormatProperty(this=exp.Var(this=".".join(each.name for each in parts)))
