"""The stored rows that DuckDB can scan: Parquet files, Arrow tables and its own tables."""

import itertools
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import pyarrow as pa
from sqlglot import exp

from coconino.sql import facts
from coconino.sql.duckdb_text import ALIASES, QUOTED, TRUSTED_ALIAS, quote_name
from coconino.sql.relations import Source
from coconino.sql.trees import outputs, sources

_LEAST_SHARE = 64  # rows
_numbers = itertools.count(1)
# In a type's text, a space follows the name of a field, and never that of one of these types.
_SPATIAL_TYPE = re.compile(rf"({QUOTED})|\b(?:{'|'.join(ALIASES.values())})\b(?! )")
_NULL_TYPE = re.compile(rf'(?<!")("NULL")(?![ "])|{QUOTED}')


@dataclass(eq=False)
class DuckSource(Source):
    """A `Source` that DuckDB can scan."""

    sql: str = ""  # what stands in FROM
    arrow: tuple[str, Any] | None = None  # a table or stream that `sql` needs registered under that name
    # DuckDB's type for each column, by its name in lower case, once it is known. Copies of a source share it.
    described: dict[str, Any] = field(default_factory=dict)
    # Given a query's error, it raises a clearer one if the source's files are the cause.
    explain_failure: Callable[[Exception], None] | None = field(default=None, kw_only=True)
    needs_pruning: ClassVar[bool] = False  # whether `narrowed` gains anything

    def narrowed(self, columns: Collection[str]) -> "DuckSource":
        """What to scan for only these columns, if DuckDB cannot leave out the others itself."""
        return self

    def in_shares(self, threads: int) -> "DuckSource":
        """The same rows in the same order, as that many threads can best read them at once."""
        if self.arrow is None:
            return self
        name, table = self.arrow
        batches = table.to_batches(share_rows(len(table), threads))
        return replace(self, arrow=(name, pa.Table.from_batches(batches, table.schema)))

    def as_arrow(self, columns: Sequence[str]) -> pa.RecordBatchReader | None:
        """Some columns exactly as DuckDB would give them, if they can be had without it."""
        return None


def bare_scan(query: exp.Expr) -> tuple[DuckSource, list[str]] | None:
    """If a query only picks and renames stored columns, their source and their names in it."""
    if isinstance(query, exp.Table):
        source = facts.SOURCE.get(query)
        is_bare = _has_only(query, "this", "alias")
        return (source, list(source.columns)) if isinstance(source, DuckSource) and is_bare else None
    if isinstance(query, exp.Subquery):
        return bare_scan(query.this) if _has_only(query, "this", "alias") else None
    if not isinstance(query, exp.Select) or not _has_only(query, "expressions", "from_") or not sources(query):
        return None
    values = [each.unalias() for each in query.expressions]
    (inner,) = sources(query)
    if not all(isinstance(each, exp.Column) for each in values) or not (found := bare_scan(inner)):
        return None
    source, names = found
    stored = dict(zip(names if isinstance(inner, exp.Table) else outputs(inner), names))
    return source, [stored[each.name] for each in values]


def _has_only(node: exp.Expr, *keys: str) -> bool:
    return not any(value for key, value in node.args.items() if key not in keys)


def share_rows(rows: float, threads: int) -> int:
    """The length of a batch, if each thread is to get a few."""
    return max(_LEAST_SHARE, int(rows) // (4 * threads))


def temporary_name() -> str:
    return f"coconino_rows_{next(_numbers)}"


def relabelled(duck_type: str, label: str) -> str:
    """A type with `label` in place of each spatial type in it."""
    return _SPATIAL_TYPE.sub(lambda found: found[1] or label, duck_type)


def restored_value(value: str, duck_type: str) -> str:
    """SQL that gives a value back the type that it had before it went through Arrow."""
    if (trusted := relabelled(duck_type, TRUSTED_ALIAS)) != duck_type:
        return f"CAST(CAST({value} AS {trusted}) AS {duck_type})"
    return value if any(_NULL_TYPE.findall(duck_type)) else f"CAST({value} AS {duck_type})"


def restored(names: Sequence[str], duck_types: Sequence[Any]) -> str:
    """A select list with `restored_value` of each column. One whose type is None is left as it is."""
    pairs = zip(map(quote_name, names), duck_types, strict=True)
    return ", ".join(
        name if duck_type is None else f"{restored_value(name, str(duck_type))} AS {name}" for name, duck_type in pairs
    )


def arrow_source(table: pa.Table, duck_types: Sequence[Any] | None = None) -> DuckSource:
    name, names = temporary_name(), table.column_names
    widths = {each: column.nbytes / max(len(table), 1) for each, column in zip(names, table.columns)}
    sql = name if duck_types is None else f"(SELECT {restored(names, duck_types)} FROM {name})"
    return DuckSource("rows", names, len(table), widths, True, sql, (name, table))
