"""Spark's grammar for the statements that drop, cache, describe and list views and tables.

sqlglot reads CREATE and INSERT well enough. Of the others it lacks some, keeps SHOW as text, and takes no keyword as a
name. So they are read here, in just the forms that the embedded engine runs. Any other form is refused.
"""

import re
from collections.abc import Callable
from typing import ClassVar

from sqlglot import exp
from sqlglot.errors import ErrorLevel, ParseError
from sqlglot.tokens import TokenType

from coconino.sql.dialect.grammar import Parser
from coconino.sql.dialect.parsing import tokenize
from coconino.sql.dialect.refusals import unsupported
from coconino.sql.trees import identifier

_WORD = re.compile(r"\w+")
_QUERY_STARTS = (TokenType.SELECT, TokenType.WITH, TokenType.VALUES)


class StatementParser(Parser):
    """Each method reads what follows a statement's first word, and gives None if that is not in the form shown.

    A table's name is an `exp.Table`.
    """

    EXPRESSION_PARSERS: ClassVar = {**Parser.EXPRESSION_PARSERS, exp.Show: lambda self: self._listing()}

    def _parse_statement(self) -> exp.Expr | None:
        is_first_word = self._index == 0 and self._curr.token_type not in (TokenType.STRING, TokenType.IDENTIFIER)
        read = self._READERS.get(self._curr.text.upper()) if is_first_word else None
        if read is None:
            return super()._parse_statement()
        self._advance()
        statement = read(self)
        if statement is not None and not self._curr:
            return statement
        self._retreat(0)
        other = super()._parse_statement()
        if other is None or self._curr:
            self.raise_error("Invalid expression / Unexpected token")
        raise unsupported(other)  # type: ignore[arg-type]

    def _name(self) -> exp.Expr | None:
        """Any word, even a keyword, or a name between backticks."""
        token = self._curr
        if not token or token.token_type == TokenType.STRING:
            return None
        if token.token_type != TokenType.IDENTIFIER and not _WORD.fullmatch(token.text):
            return None
        self._advance()
        return identifier(token.text)

    def _table_name(self) -> exp.Expr | None:
        """`name[.name]...`"""
        parts: list[exp.Expr] = []
        while not parts or self._match(TokenType.DOT):
            if (part := self._name()) is None:
                return None
            parts.append(part)
        return exp.Table(this=exp.Dot.build(parts) if len(parts) > 1 else parts[0])

    def _one_of(self, *words: str) -> str | None:
        return self._prev.text.upper() if self._match_texts(words) else None

    def _truncate(self) -> exp.Expr | None:
        """TRUNCATE TABLE name"""
        table = self._table_name() if self._one_of("TABLE") else None
        return table and exp.TruncateTable(expressions=[table])

    def _drop(self) -> exp.Expr | None:
        """DROP {TABLE | VIEW} [IF EXISTS] name [PURGE]"""
        if not (object_type := self._one_of("TABLE", "VIEW")):
            return None
        if_exists, table = self._parse_exists(), self._table_name()
        self._one_of("PURGE")
        return table and exp.Drop(tables=[table], kind=object_type, exists=if_exists)

    def _cache(self) -> exp.Expr | None:
        """CACHE [LAZY] TABLE name [OPTIONS (...)] [[AS] query]"""
        self._one_of("LAZY")
        if not self._one_of("TABLE") or (table := self._table_name()) is None:
            return None
        if self._one_of("OPTIONS"):  # they only choose among Spark's storage levels
            while self._curr and not self._match(TokenType.R_PAREN):
                self._advance()
            if self._prev.token_type != TokenType.R_PAREN:
                return None
        has_query = self._match(TokenType.ALIAS) or self._curr
        return exp.Cache(this=table, expression=self._query() if has_query else None)

    def _query(self) -> exp.Expr:
        query = self._required(super()._parse_statement(), "a query")
        if not isinstance(query, (exp.Query, exp.Values)):
            raise unsupported(query)
        return query

    def _uncache(self) -> exp.Expr | None:
        """UNCACHE TABLE [IF EXISTS] name"""
        if not self._one_of("TABLE"):
            return None
        if_exists, table = self._parse_exists(), self._table_name()
        return table and exp.Uncache(this=table, exists=if_exists)

    def _clear(self) -> exp.Expr | None:
        """CLEAR CACHE, which is an UNCACHE that names no table."""
        return exp.Uncache() if self._one_of("CACHE") else None

    def _describe(self) -> exp.Expr | None:
        """DESCRIBE {FUNCTION [EXTENDED] name | [TABLE] name | [QUERY] query}"""
        if self._next:  # a last word is a name, whatever it is
            if self._one_of("FUNCTION"):
                if self._next:
                    self._one_of("EXTENDED")
                function = self._name()
                return function and exp.Describe(this=function, kind="FUNCTION")
            if self._curr.token_type in _QUERY_STARTS or self._one_of("QUERY"):
                return exp.Describe(this=self._query())
            self._one_of("TABLE")
        table = self._table_name()
        return table and exp.Describe(this=table)

    def _show(self) -> exp.Expr | None:
        """The tokenizer gives all that follows SHOW as one string, so that is tokenized and read by itself."""
        if not self._match(TokenType.STRING) or not (tokens := tokenize(text := self._prev.text)):
            return None
        parser = type(self)(error_level=ErrorLevel.IMMEDIATE, dialect=self.dialect)
        try:
            return parser.parse_into(exp.Show, tokens, text)[0]
        except ParseError:
            return None

    def _listing(self) -> exp.Expr | None:
        """COLUMNS {IN | FROM} name, or {TABLES | VIEWS | [USER | ALL] FUNCTIONS} [{IN | FROM} default] [[LIKE] 'p']"""
        if self._one_of("COLUMNS"):
            table = self._table_name() if self._one_of("IN", "FROM") else None
            return table and exp.Show(this="COLUMNS", target=table)
        choices = ["FUNCTIONS"] if self._one_of("USER", "ALL") else ["TABLES", "VIEWS", "FUNCTIONS"]
        listed = self._one_of(*choices)
        if listed is None or (self._one_of("IN", "FROM") and not self._one_of("DEFAULT")):
            return None
        has_pattern = self._one_of("LIKE") or self._curr
        return exp.Show(this=listed, like=self._required(self._parse_string(), "a pattern") if has_pattern else None)

    _READERS: ClassVar[dict[str, Callable[["StatementParser"], exp.Expr | None]]] = {
        "TRUNCATE": _truncate,
        "DROP": _drop,
        "CACHE": _cache,
        "UNCACHE": _uncache,
        "CLEAR": _clear,
        "DESC": _describe,
        "DESCRIBE": _describe,
        "SHOW": _show,
    }
