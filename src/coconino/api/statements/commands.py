"""SET and RESET. Their values are raw text to the end of the statement, so no SQL parser reads them."""

import re

from coconino.config.settings import RuntimeConfig, check
from coconino.errors import ConfigurationError, ParseException
from coconino.sql.dialect.names import unquoted

LEADING_COMMENTS = r"(?:\s|--[^\n]*+|/\*.*?\*/)*+"
_SETTING = re.compile(rf"{LEADING_COMMENTS}(SET|RESET)\b(.*)", re.IGNORECASE | re.DOTALL)
_ASSIGNMENT = re.compile(r"(`[^`]+`|[\w.:-]+)?\s*(?:=(.*))?", re.DOTALL)
_EXPLAIN = re.compile(
    rf"{LEADING_COMMENTS}EXPLAIN\b(?:\s+(ANALYZE|EXTENDED|FORMATTED|COST)\b)?", re.IGNORECASE | re.DOTALL
)


def run_setting(sql: str, conf: RuntimeConfig) -> dict[str, str] | None:
    """Run the statement if it is a SET or RESET, and return the settings to show."""
    if (statement := _SETTING.fullmatch(sql)) is None:
        return None
    is_reset = statement[1].upper() == "RESET"
    found = _ASSIGNMENT.fullmatch(statement[2].rstrip("; \t\r\n").strip())
    if found is None or (found[2] is not None and (is_reset or not found[1])):
        raise ParseException("Write SET, SET key, SET key=value, RESET or RESET key.")
    key, value = unquoted(found[1] or ""), found[2]
    if is_reset:
        conf.reset(key or None)
        return {}
    if not key:
        return dict(sorted(conf.getAll.items()))
    if value is not None:
        conf.put(key, unquoted(value.strip()), "SQL SET")
    try:
        return {key: str(conf.get(key))}
    except ConfigurationError:
        return {key: "<undefined>"}


def check_setting(sql: str) -> None:
    """Refuse a SET of a bad value for one of our parameters, on an engine that runs SET itself."""
    statement = _SETTING.fullmatch(sql)
    found = statement and _ASSIGNMENT.fullmatch(statement[2].rstrip("; \t\r\n").strip())
    if found and found[1] and found[2] is not None and "sedona." in found[1]:
        check(unquoted(found[1]), unquoted(found[2].strip()))


def split_explain(sql: str) -> tuple[str, bool] | None:
    """For an EXPLAIN statement: its query, at the same position in the text, and whether to run it."""
    if (found := _EXPLAIN.match(sql)) is None:
        return None
    return re.sub(r"[^\n]", " ", found[0]) + sql[found.end() :], (found[1] or "").upper() == "ANALYZE"
