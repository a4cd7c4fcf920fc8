"""Split a script into statements."""

import itertools
from typing import NamedTuple

from sqlglot.errors import TokenError
from sqlglot.tokens import Token, TokenType

from coconino.errors import ParseException
from coconino.sql.dialect.parsing import SPARK

_COMMANDS = ("CREATE", "INSERT", "DROP", "TRUNCATE", "CACHE", "UNCACHE", "CLEAR", "RESET")


class Statement(NamedTuple):
    text: str
    line: int
    column: int
    keyword: str

    @property
    def sql(self) -> str:
        """The text at its place in the script, so that an engine's errors count the script's lines."""
        return "\n" * (self.line - 1) + " " * self.column + self.text

    @property
    def has_result(self) -> bool:
        return self.keyword not in _COMMANDS and not (self.keyword == "SET" and "=" in self.text)


def _tokens(script: str) -> list[Token]:
    tokenizer = SPARK.tokenizer()
    try:
        return tokenizer.tokenize(script)
    except TokenError:
        rest = script[tokenizer.tokens[-1].end + 1 if tokenizer.tokens else 0 :].lstrip()
        line = script.count("\n", 0, len(script) - len(rest)) + 1
        raise ParseException(f"An unclosed quote or comment, or a bad literal, starts at line {line}.") from None


def split(script: str) -> list[Statement]:
    """A script's statements. Semicolons in quotes and comments end nothing, and the last may be left out."""
    tokens = _tokens(script)
    statements = []
    line = 1
    counted = 0
    ends = [index for index, token in enumerate(tokens) if token.token_type == TokenType.SEMICOLON]
    for before, after in itertools.pairwise([-1, *ends, len(tokens)]):
        if after > before + 1:
            first = tokens[before + 1]
            end = tokens[after].start if after < len(tokens) else len(script)
            line = line + script.count("\n", counted, first.start)
            counted = first.start
            column = first.start - script.rfind("\n", 0, first.start) - 1
            statements.append(Statement(script[first.start : end].rstrip(), line, column, first.text.upper()))
    return statements


def is_complete(script: str) -> bool:
    """Whether the text ends with a semicolon, or holds nothing but comments."""
    try:
        tokens = _tokens(script)
    except ParseException:
        return False
    return not tokens or tokens[-1].token_type == TokenType.SEMICOLON
