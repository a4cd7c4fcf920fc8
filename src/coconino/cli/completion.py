"""What Tab offers in the shell."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from coconino.cli.arguments import FORMATS
from coconino.config.parameters import BY_KEY, SPARK_SETTINGS
from coconino.display.tables import printable
from coconino.spatial import FUNCTIONS
from coconino.sql.builtins.declaration import BUILTINS
from coconino.sql.dialect.names import quoted
from coconino.sql.resolving.spatial_calls import is_spatial_name

_KEYWORDS = """
    ALL ANALYZE AND ANTI AS ASC BETWEEN BY CACHE CASE CAST COLUMNS CREATE CROSS DESC DESCRIBE DISTINCT DROP ELSE END
    EXCEPT EXISTS EXPLAIN FALSE FROM FULL FUNCTION FUNCTIONS GROUP HAVING IN INNER INSERT INTERSECT INTERVAL INTO IS
    JOIN LATERAL LEFT LIKE LIMIT NOT NULL ON OPTIONS OR ORDER OUTER OVER PARTITION REPLACE RESET RIGHT SELECT SEMI SET
    SHOW TABLE TABLES TEMPORARY THEN TRUE UNION USING VALUES VIEW WHEN WHERE WITH
    """.split()  # noqa: SIM905
_BEFORE_TABLE = re.compile(r"(?i)\b(FROM|JOIN|TABLE|INTO|DESCRIBE)\s+$")
Offers = Iterable[tuple[str, str]]  # each text, and what it is


def _identifier(name: str) -> str:
    return name if name.isidentifier() else quoted(name)


_LONGEST_NAME = 512  # what comes before that is not searched for the name being typed


class SqlCompleter(Completer):
    """Completes commands, paths, settings, keywords, functions, and the session's tables and columns."""

    def __init__(self, session: Any, commands: dict[str, str]) -> None:
        self._session, self._commands = session, commands
        self._columns: dict[str, list[tuple[str, str]]] = {}

    def forget(self) -> None:
        """Drop the tables and columns that are known, since a statement may have changed them."""
        self._columns.clear()

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        before = document.text_before_cursor.lstrip()
        if found := re.fullmatch(r"\.(?:load|save|run)\s+(?:\w+=)?(\S*)", before):
            yield from PathCompleter(expanduser=True).get_completions(Document(found[1]), complete_event)
            return
        word, offers = self._offers(before, document.text)
        for text, meaning in dict(offers).items():
            if text.lower().lstrip("`").startswith(word.lower().lstrip("`")) and text.isprintable():
                yield Completion(text, -len(word), display_meta=printable(meaning))

    def _offers(self, before: str, whole: str) -> tuple[str, Offers]:
        """The word that is being typed, and all that could stand in its place."""
        if re.fullmatch(r"\.\w*", before):
            return before, self._commands.items()
        if found := re.fullmatch(r"\.format\s+(\w*)", before):
            return found[1], ((name, "") for name in FORMATS)
        if found := re.search(r"(?i)(?:^|;)\s*(?:RE)?SET\s+([\w.]*)$", before):
            return found[1], ((key, "setting") for key in sorted([*BY_KEY, *SPARK_SETTINGS]))
        last: Any = re.search(r"(?:(\w+)\.)?(`?\w*)$", before[-_LONGEST_NAME:])
        qualifier, word, tables = last[1], last[2], self._tables()
        named = [(_identifier(name), "table") for name in tables]
        if not qualifier and _BEFORE_TABLE.search(before.removesuffix(word)):
            return word, named
        if qualifier:
            aliased = [name for name in tables if _has_alias(name, qualifier, whole)]
            return word, self._columns_of(aliased or [name for name in tables if name.lower() == qualifier.lower()])
        mentioned = [name for name in tables if re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", whole)]
        keywords = [(each.lower() if word.islower() else each, "keyword") for each in _KEYWORDS]
        spatial = [(each.name, each.usage) for name, each in sorted(FUNCTIONS.items()) if is_spatial_name(name)]
        standard = [(name, "function") for name in sorted(BUILTINS)]
        return word, [*self._columns_of(mentioned or tables), *keywords, *named, *spatial, *standard]

    def _tables(self) -> list[str]:
        if not self._columns:
            with suppress(Exception):  # a lost cluster or file is for the next query to report
                for _, name, _ in self._session.sql("SHOW TABLES").collect():
                    if not name.startswith("coconino_"):
                        self._columns[name] = []
        return list(self._columns)

    def _columns_of(self, tables: Iterable[str]) -> Offers:
        for table in tables:
            with suppress(Exception):
                self._columns[table] = self._columns[table] or self._session.table(quoted(table)).dtypes
            yield from ((_identifier(name), f"{type_name}, in {table}") for name, type_name in self._columns[table])


def _has_alias(table: str, alias: str, sql: str) -> bool:
    return re.search(rf"(?i)(?<![\w.]){re.escape(table)}`?\s+(?:AS\s+)?{alias}\b", sql) is not None
