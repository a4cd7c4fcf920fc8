"""The settings that change how the text of a query is read: variables, escapes and double quotes."""

import os
import re
from collections.abc import Callable

from sqlglot import exp
from sqlglot.tokens import TokenType

from coconino.config.settings import Conf
from coconino.errors import AnalysisException
from coconino.sql.dialect.parsing import DEFAULT_QUOTING, SPARK, Quoting, literal, tokenize
from coconino.sql.trees import identifier

# A variable of the process, by its prefix (`env` or `system`) and its name.
Outside = Callable[[str, str], str | None]

# An unclosed reference is matched too, so that no text is scanned twice.
_REFERENCE = re.compile(r"\$\{(?P<key>\S[^\s}]*+)(?P<end>\})?")
_PREFIXED = re.compile(r"(\w++):(.+)", re.ASCII)
_SETTING_PREFIXES = ("", "spark", "sparkconf", "hivevar", "hiveconf")
_MAX_LENGTH = 1 << 27  # settings that each name the one before twice would fill any memory


def is_on(conf: Conf, key: str, default: bool = False) -> bool:
    return default if (text := conf.get(key, None)) is None else text.strip().lower() == "true"


def _in_this_process(prefix: str, name: str) -> str | None:
    if prefix == "system":
        raise AnalysisException(f"${{system:{name}}} names a Java property, and the embedded engine has none.")
    return os.environ.get(name)


def with_variables(sql: str, conf: Conf, outside: Outside = _in_this_process) -> str:
    """Fill in each `${name}`, in quotes too. As on Spark, a setting that is not set gives no text."""
    if "${" not in sql or not is_on(conf, "spark.sql.variable.substitute", True):
        return sql
    known: dict[str, str] = {}

    def filled(text: str, within: tuple[str, ...]) -> str:
        result = _REFERENCE.sub(lambda found: value_of(found, within), text)
        if len(result) > max(_MAX_LENGTH, len(text)):
            raise AnalysisException(f"The variables of the query expand to more than {_MAX_LENGTH:,} characters.")
        return result

    def value_of(found: re.Match[str], within: tuple[str, ...]) -> str:
        if not found["end"]:
            return found[0]
        if (key := found["key"]) in within:
            raise AnalysisException(f"The variable {key} is defined in terms of itself.")
        if key not in known:
            parts = _PREFIXED.fullmatch(key)
            prefix, name = parts.groups() if parts else ("", key)
            if prefix in ("env", "system"):
                value = outside(prefix, name)
            else:
                value = _setting(conf, name) if prefix in _SETTING_PREFIXES else None
            known[key] = found[0] if value is None else filled(value, (*within, key))
        return known[key]

    return filled(sql, ())


def verbatim(sql: str, conf: Conf) -> str:
    """Text that `with_variables` turns into this SQL, whose names may hold a `${`. An unset variable parts the two."""
    is_at_risk = "${" in sql and is_on(conf, "spark.sql.variable.substitute", True)
    return sql.replace("${", "$${coconino.unset}{") if is_at_risk else sql


def _setting(conf: Conf, key: str) -> str:
    return conf.get(key, None) or ""


def quoting_of(sql: str, conf: Conf) -> Quoting:
    """How the settings have this text read. Only those that could matter are looked up: on Spark each takes a call."""
    has_escapes = "\\" in sql or "''" in sql or '""' in sql
    is_verbatim = has_escapes and is_on(conf, "spark.sql.parser.escapedStringLiterals")
    are_names = '"' in sql and is_on(conf, "spark.sql.ansi.doubleQuotedIdentifiers")
    return Quoting(not is_verbatim, are_names and is_on(conf, "spark.sql.ansi.enabled", True))


def with_default_quoting(sql: str, conf: Conf) -> str:
    """The same SQL as default settings read it. The embedded engine joins such text with text of its own."""
    if (quoting := quoting_of(sql, conf)) == DEFAULT_QUOTING:
        return sql
    pieces, end = [], 0
    for token in tokenize(sql, quoting):
        if token.token_type == TokenType.IDENTIFIER:
            node: exp.Expr = identifier(token.text)
        elif token.token_type == TokenType.STRING and not quoting.escapes_strings and sql[token.start] in "'\"":
            node = literal(sql[token.start + 1 : token.end])
        else:
            continue
        pieces += [sql[end : token.start], node.sql(SPARK)]
        end = token.end + 1
    return "".join([*pieces, sql[end:]])
