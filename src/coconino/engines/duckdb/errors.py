"""DuckDB's errors as ours, in the user's terms."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import pyarrow as pa

from coconino import errors
from coconino.catalog import FUNCTIONS
from coconino.catalog.declaration import wrong_types
from coconino.engines.duckdb.bridge.registry import ALIASES
from coconino.engines.duckdb.dialect import FUNCTION_PREFIX
from coconino.planner.trees import without_numbers

_SPATIAL_NAMES = {alias: kind.typeName() for kind, alias in ALIASES.items()}
_TYPE_NAMES = {**_SPATIAL_NAMES, "VARCHAR": "string", "BLOB": "binary", "INTEGER": "int", '"NULL"': "void"}
_WRONG_TYPES = re.compile(rf"No function matches .* '\"?{FUNCTION_PREFIX}(\w+)\"?\((.*)\)'")
_NO_FUNCTION = re.compile(r"Function with name \"?(.*?)\"? does not exist")


def _renamed(text: str, names: dict[str, str]) -> str:
    for name, ours in names.items():
        text = text.replace(name, ours)
    return text


def _translated(error: Exception) -> errors.CoconinoError:
    text = str(error)
    if (ours := errors.decode(text)) is not None:
        return ours
    if found := _WRONG_TYPES.search(text):
        return wrong_types(FUNCTIONS[found[1]], _renamed(found[2].replace("_LITERAL", ""), _TYPE_NAMES).lower())
    if re.search(r"No function matches .*coconino_probe_\w+.*COCONINO_GEOGRAPHY", text):
        return errors.AnalysisException(
            "This join was planned for geometries, and its columns are geographies. ST_KNN takes only geometries. "
            "In another condition, write ST_GeomToGeography(ST_GeogToGeometry(column)) to make the type known."
        )
    if found := _NO_FUNCTION.search(text):
        return errors.AnalysisException(f"There is no function {found[1]}.")
    # What follows LINE is our SQL, not the user's.
    message = _renamed(without_numbers(re.split(r"\n+LINE \d+:", text)[0]), _SPATIAL_NAMES)
    message = re.sub(r"^[\w ]+ Error: ", "", message.replace(FUNCTION_PREFIX, "")).strip()
    if "Out of Memory" in text:
        message = f"Out of memory: {message.splitlines()[0]}. Raise spark.driver.memory."
    is_static = isinstance(error, (duckdb.BinderException, duckdb.CatalogException, duckdb.ParserException))
    return (errors.AnalysisException if is_static else errors.ExecutionError)(message)


@contextmanager
def our_errors() -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, OSError, pa.ArrowException) as error:  # an Arrow reader turns DuckDB's errors into OSError
        raise _translated(error) from None
