"""`session.catalog`."""

from typing import TYPE_CHECKING, Any, NamedTuple

from coconino.api.frames.column import MissingAttribute
from coconino.sql.dialect.names import name_parts, unquoted
from coconino.sql.resolving.spatial_calls import is_spatial_name

if TYPE_CHECKING:
    from coconino.api.session import Session


class Listed(NamedTuple):
    name: str
    tableType: str
    isTemporary: bool


class SessionCatalog:
    def __init__(self, session: "Session") -> None:
        self._session, self._views = session, session.views

    def __getattr__(self, name: str) -> Any:
        raise MissingAttribute("The catalog", name)

    def currentDatabase(self) -> str:
        return "default"

    def listTables(self) -> list[Listed]:
        return [
            Listed(
                name, "MANAGED" if entry.table else "TEMPORARY" if entry.is_temporary else "VIEW", entry.is_temporary
            )
            for entries in (self._views.lasting, self._views.temporary)
            for name, entry in sorted(entries.items())
        ]

    def tableExists(self, tableName: str) -> bool:
        entries, key = self._views.place(name_parts(tableName))
        return key in entries

    def functionExists(self, functionName: str) -> bool:
        """Of spatial functions and registered UDFs."""
        return is_spatial_name(functionName) or functionName.lower() in self._session.udf.registered

    def dropTempView(self, viewName: str) -> bool:
        return self._views.temporary.pop(unquoted(viewName).lower(), None) is not None

    def cacheTable(self, tableName: str, storageLevel: Any = None) -> None:
        relation, entry = self._views.table(name := name_parts(tableName)), self._views.entry(name)
        entry.cached = entry.cached or relation._replace(query=self._session.tables.cached(relation.query))

    def uncacheTable(self, tableName: str) -> None:
        self._views.entry(name_parts(tableName)).cached = None

    def isCached(self, tableName: str) -> bool:
        return self._views.cached(self._views.entry(name_parts(tableName))) is not None

    def clearCache(self) -> None:
        for entry in (*self._views.temporary.values(), *self._views.lasting.values()):
            entry.cached = None
