"""Keep views of spatial joins up to date.

A join collects its broadcast side, and samples its inputs, when it is planned. So a view that holds one is planned
again when it is next named, if what it reads has changed.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from coconino.api.spark.recipes import current, has_recipe, reads_clock, standing_in_for
from coconino.api.statements.commands import LEADING_COMMENTS
from coconino.engines.spark.engine import SparkEngine
from coconino.engines.spark.sources import version_of
from coconino.errors import AnalysisException
from coconino.sql.dialect.names import name_parts, quoted
from coconino.sql.dialect.parsing import parse

_PART = r"(?:`(?:[^`]|``)++`|\w++)"
_HEAD = r"(?:CREATE|DROP)\s++(?:(?:OR|REPLACE|GLOBAL|TEMPORARY|TEMP)\s++)*+VIEW|CACHE\s++(?:LAZY\s++)?TABLE"
_VIEW_STATEMENT = re.compile(
    rf"(?is){LEADING_COMMENTS}(?:{_HEAD})\s++(?:IF\s++(?:NOT\s++)?EXISTS\s++)?((?:{_PART}\.)*{_PART})"
)
_VERB = re.compile(rf"(?s){LEADING_COMMENTS}(\w*)")


@dataclass
class Planned:
    """The spatial query of a SQL view. The user's view only reads a hidden one, which can be replaced."""

    hidden: str
    plan: Callable[[], tuple[Any, dict[str, Any]]]  # gives `frame` and `read` as they would be now
    frame: Any
    read: dict[str, Any]  # the DataFrames of the tables and views that it names
    versions: dict[str, object] = field(default_factory=dict)


class LiveViews:
    """Views by their names in lower case, without a database."""

    def __init__(self, engine: SparkEngine) -> None:
        self._engine = engine
        self._frames: dict[str, Any] = {}  # DataFrames that have a recipe
        self._planned: dict[str, Planned] = {}
        self._texts: dict[str, str] = {}  # of all SQL views, which may name others

    def following(self, name: str, frame: Any) -> Any:
        """The DataFrame that reads a name, with a recipe if the name is that of a spatial join's view."""
        if not (self._frames or self._planned):
            return frame
        planned = self._planned.get(key := _key(name))
        origin = planned.frame if planned else self._frames.get(key)
        is_hidden = name_parts(name)[:-1] not in ([], ["global_temp"])  # a table of that name, in some database
        return frame if origin is None or is_hidden else standing_in_for(frame, origin)

    def note_frame(self, name: str, frame: Any) -> None:
        """Note that a DataFrame was made a temporary view."""
        self.forget(name)
        if has_recipe(frame):
            self._frames[_key(name)] = frame

    def note_statement(self, sql: str, planned: Planned | None = None) -> None:
        """Note a statement that has run, which may have made, changed or dropped a view."""
        found = _VIEW_STATEMENT.match(sql)
        if not found or (_verb(sql) == "CACHE" and not planned):
            return
        self.forget(found[1])
        if _verb(sql) != "DROP":
            self._texts[_key(found[1])] = sql
        if planned and has_recipe(planned.frame):
            planned.versions = _versions(planned.read)
            self._planned[_key(found[1])] = planned

    def forget(self, name: str) -> None:
        for views in (self._frames, self._planned, self._texts):
            views.pop(_key(name), None)

    def refresh(self, sql: str, seen: set[str] | None = None) -> None:
        """Bring up to date the views that a statement reads, and those that they read."""
        if not (self._frames or self._planned) or _verb(sql) in ("DROP", "UNCACHE", "SET"):
            return
        seen = set() if seen is None else seen
        for name in _names_read(sql, {*self._frames, *self._texts} - seen):
            if name not in seen:
                seen.add(name)
                self._refresh_view(name, seen)

    def _refresh_view(self, name: str, seen: set[str]) -> None:
        if name in self._texts:
            self.refresh(self._texts[name], seen)
        if (frame := self._frames.get(name)) is not None and (fresh := current(frame)) is not frame:
            fresh.createOrReplaceTempView(quoted(name))
        if planned := self._planned.get(name):
            read = {table: self._engine.plain_sql(f"SELECT * FROM {table}") for table in planned.read}
            if reads_clock(planned.frame) or _versions(read) != planned.versions:
                planned.frame, planned.read = planned.plan()
                planned.frame.createOrReplaceTempView(planned.hidden)
                planned.versions = _versions(planned.read)


def _versions(frames: dict[str, Any]) -> dict[str, object]:
    """For each DataFrame, a value that changes when its tables do, or when a view in it is replaced."""
    return {name: (frame.semanticHash(), version_of(frame)) for name, frame in frames.items()}


def _key(name: str) -> str:
    return name_parts(name)[-1].lower()


def _verb(sql: str) -> str:
    return found[1].upper() if (found := _VERB.match(sql)) else ""


def _names_read(sql: str, names: set[str]) -> list[str]:
    text = sql.lower()
    if not (mentioned := sorted(name for name in names if name.replace("`", "``") in text)):
        return []
    try:
        tree = parse(sql)
    except AnalysisException:
        return mentioned  # Spark knows more statements
    if isinstance(tree, exp.Create) and tree.expression:
        tree = tree.expression
    tables = {table.name.lower() for table in tree.find_all(exp.Table)}
    return [name for name in mentioned if name in tables or isinstance(tree, exp.Command)]
