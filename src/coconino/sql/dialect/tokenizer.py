"""Split Spark SQL into tokens, where Spark's lexer and sqlglot's disagree."""

import re
from typing import ClassVar

from sqlglot.dialects import Spark
from sqlglot.tokenizer_core import TokenizerCore
from sqlglot.tokens import Token, TokenType

NUMBER = re.compile(r"(?P<digits>[0-9]++(?:\.[0-9]*+)?(?:E[-+]?[0-9]++)?)(?P<suffix>BD|[LSYDF])?", re.IGNORECASE)
_WORD = re.compile(r"\w*+")

# sqlglot knows the keywords of all its dialects. To Spark these are ordinary names, or no operator at all.
_FOREIGN = frozenset(
    """
    {% {%+ {%- %} +%} -%} {{+ {{- +}} -}} &< &> := ->> #> #>> <-> <<->> && ?? ~~~ ~~ ~~* ~* -|-
    APPLY ASOF GLOB ISNULL KEEP LOCK NOTNULL OPERATOR ORDINALITY OVERLAPS RETURNING SETTINGS STRAIGHT_JOIN UNNEST XOR
    CURRENT_CATALOG CURRENT_SCHEMA CURRENT_TIME CURRENT_USER LOCALTIME LOCALTIMESTAMP SESSION_USER
    BIGDECIMAL BIGNUM BIGNUMERIC BIT BLOB BOOL BPCHAR BYTEA CLOB DATEMULTIRANGE DATERANGE DATETIME DECFLOAT DECIMAL128
    DECIMAL256 DECIMAL32 DECIMAL64 ENUM FIXED FLOAT4 FLOAT8 HUGEINT INET INT1 INT128 INT16 INT2 INT256 INT32 INT4
    INT4MULTIRANGE INT4RANGE INT64 INT8 INT8MULTIRANGE INT8RANGE JSON JSONB LIST LONGBLOB LONGTEXT LONGVARCHAR
    MEDIUMBLOB MEDIUMINT MEDIUMTEXT NCHAR NULLABLE NUMBER NUMMULTIRANGE NUMRANGE NVARCHAR NVARCHAR2 OBJECT REF STR TEXT
    TIMESTAMPLTZ TIMESTAMPNTZ TIMESTAMPTZ TIMETZ TIME_NS TINYBLOB TINYTEXT TSMULTIRANGE TSRANGE TSTZMULTIRANGE
    TSTZRANGE UHUGEINT UINT UINT128 UINT256 UUID VARBINARY VARCHAR2 VECTOR
    """.split()  # noqa: SIM905
) | {"CHAR VARYING", "CHARACTER VARYING", "CONNECT BY", "DOUBLE PRECISION", "SIMILAR TO"}


class _Scanner(TokenizerCore):
    __slots__ = ()

    def _scan_number(self) -> None:
        """A number and its suffix are one token. sqlglot would read `1e3-2` as one, and `1L` as three."""
        start = self._current - 1
        end = NUMBER.match(self.sql, start).end()  # type: ignore[union-attr]
        word_end = _WORD.match(self.sql, end).end()  # type: ignore[union-attr]
        if word_end > end:  # a name may start with digits, as `2nd` does
            end = _WORD.match(self.sql, start).end()  # type: ignore[union-attr]
        self._advance(end - self._current)
        self._add(TokenType.NUMBER if word_end == end and NUMBER.fullmatch(self._text) else TokenType.VAR)


class Tokenizer(Spark.Tokenizer):
    KEYWORDS: ClassVar = {
        word: token_type for word, token_type in Spark.Tokenizer.KEYWORDS.items() if word not in _FOREIGN
    }
    KEYWORDS.update({"!>": TokenType.LTE, "!<": TokenType.GTE, "VOID": TokenType.VOID})
    STRING_ESCAPES: ClassVar = ["\\", "'", '"']
    COMMENTS: ClassVar = ["--", ("/*", "*/")]
    TOKENS_PRECEDING_HINT: ClassVar = {TokenType.SELECT, TokenType.HINT}

    def _init_core(self) -> TokenizerCore:
        core = super()._init_core()
        core.__class__ = _Scanner  # sqlglot has no other way to choose the class
        return core

    def tokenize(self, sql: str) -> list[Token]:
        tokens = super().tokenize(sql)
        for token in tokens:  # sqlglot takes orders from comments, and would set the marks that the planner trusts
            if token.comments:
                token.comments = []
        return tokens


class AnsiTokenizer(Tokenizer):
    """The tokenizer under `spark.sql.ansi.doubleQuotedIdentifiers`."""

    QUOTES: ClassVar = ["'"]
    IDENTIFIERS: ClassVar = ["`", '"']
    RAW_STRINGS: ClassVar = [("r'", "'"), ("R'", "'")]
