"""Names, strings and our own types as DuckDB's SQL spells them. Users' text reaches that SQL only through here."""

from coconino.errors import AnalysisException
from coconino.spatial.spatial_types import SPATIAL_TYPES
from coconino.types import DataType

QUOTED = "'[^']*'|\"[^\"]*\""  # a quote that is doubled reads as two strings or names in a row
ALIASES: dict[DataType, str] = {data_type: f"COCONINO_{data_type.typeName().upper()}" for data_type in SPATIAL_TYPES}
# Our own values come back from Arrow as BLOB, and are cast through this type. A direct cast would let a user's
# unchecked bytes in, through a UNION or a CASE.
TRUSTED_ALIAS = "COCONINO_TRUSTED"


def quote_name(name: str) -> str:
    if "\0" in name:  # Arrow would cut the name short
        raise AnalysisException(f"The name {name!r} cannot be used here, because it has a NUL character.")
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
