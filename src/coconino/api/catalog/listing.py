"""`session.catalog` on the embedded engine: the part of PySpark's Catalog that lists, drops and caches."""

from collections.abc import Collection
from typing import Any, NamedTuple

from coconino.api.catalog.views import Entry, Views
from coconino.api.missing_attribute import MissingAttribute
from coconino.engines.duckdb.tables import Tables
from coconino.sql.dialect.names import name_parts, unquoted
from coconino.sql.resolving.spatial_calls import is_spatial_name


class Listed(NamedTuple):
    """One row of `listTables`."""

    name: str
    tableType: str
    isTemporary: bool


def _table_type(entry: Entry) -> str:
    if entry.table:
        return "MANAGED"
    return "TEMPORARY" if entry.is_temporary else "VIEW"


class SessionCatalog:
    def __init__(self, views: Views, tables: Tables, udf_names: Collection[str]) -> None:
        self._views, self._tables = views, tables
        self.udf_names = udf_names  # in lower case; the session adds to it

    def __getattr__(self, name: str) -> Any:
        raise MissingAttribute("The catalog", name)

    def currentDatabase(self) -> str:
        return "default"

    def listTables(self) -> list[Listed]:
        return [
            Listed(name, _table_type(entry), entry.is_temporary)
            for entries in (self._views.lasting, self._views.temporary)
            for name, entry in sorted(entries.items())
        ]

    def tableExists(self, tableName: str) -> bool:
        entries, key = self._views.locate(name_parts(tableName))
        return key in entries

    def functionExists(self, functionName: str) -> bool:
        """Whether a spatial function or a registered UDF has this name."""
        return is_spatial_name(functionName) or functionName.lower() in self.udf_names

    def dropTempView(self, viewName: str) -> bool:
        return self._views.temporary.pop(unquoted(viewName).lower(), None) is not None

    def cacheTable(self, tableName: str, storageLevel: Any = None) -> None:
        name = name_parts(tableName)
        relation, entry = self._views.table(name), self._views.entry(name)
        if entry.cached is None:
            entry.cached = relation._replace(query=self._tables.cached(relation.query))

    def uncacheTable(self, tableName: str) -> None:
        self._views.entry(name_parts(tableName)).cached = None

    def isCached(self, tableName: str) -> bool:
        return self._views.cached(self._views.entry(name_parts(tableName))) is not None

    def clearCache(self) -> None:
        for entry in (*self._views.temporary.values(), *self._views.lasting.values()):
            entry.cached = None
