"""`session.read` on the embedded engine."""

import os
from collections.abc import Sequence
from typing import Any, Self

from coconino.api.frames.dataframe import DataFrame
from coconino.api.frames.resolved import ResolvedFrame
from coconino.api.missing_attribute import MissingAttribute
from coconino.api.runner import QueryRunner
from coconino.api.schemas import as_type
from coconino.config.options import Choices, Options
from coconino.engines.duckdb.reading import read
from coconino.errors import AnalysisException
from coconino.formats.registry import default_format, format_by_extension, request
from coconino.types import StructType

Path = str | os.PathLike[str]
Paths = Path | Sequence[Path]


def as_paths(path: Paths | None) -> list[str]:
    return [os.fspath(each) for each in ([path] if isinstance(path, (str, os.PathLike)) else path or ())]


def as_schema(schema: Any) -> StructType:
    if not isinstance(declared := as_type(schema), StructType):
        raise AnalysisException(f"A schema is a list of names and types, not {declared.simpleString()}.")
    return declared


class Reader(Choices):
    """PySpark's DataFrameReader. Paths are files, folders or globs."""

    def __init__(self, session: QueryRunner) -> None:
        self._session = session
        self._schema: StructType | None = None

    def __getattr__(self, name: str) -> Any:
        raise MissingAttribute("The reader", name)

    def schema(self, schema: Any) -> Self:
        self._schema = as_schema(schema)
        return self

    def load(
        self, path: Paths | None = None, format: str | None = None, schema: Any = None, **options: Any
    ) -> DataFrame:
        """With no format, the first path's extension names it, and otherwise it is Parquet."""
        paths = as_paths(path)
        given = {name: value for name, value in options.items() if value is not None}
        if (name := format or self._format) is None:
            implied = (format_by_extension(paths[0]) if paths else None) or default_format()
            name = implied.name
            given = dict(Options(implied.implied_options, self._options, given))
        declared = self._schema if schema is None else as_schema(schema)
        asked = request(name, paths, Options(self._options, given), declared)
        return DataFrame(self._session, read(self._session.engine, asked))

    def parquet(self, *paths: Path, **options: Any) -> DataFrame:
        """WKB columns stay binary: read them with ST_GeomFromWKB."""
        return self.load(paths, "parquet", **options)

    def csv(self, path: Paths, schema: Any = None, sep: str | None = None, **options: Any) -> DataFrame:
        return self.load(path, "csv", schema, sep=sep, **options)

    def json(self, path: Paths, schema: Any = None, **options: Any) -> DataFrame:
        return self.load(path, "json", schema, **options)

    def table(self, tableName: str) -> DataFrame:
        return DataFrame(self._session, ResolvedFrame.of_table(self._session.views, tableName))
