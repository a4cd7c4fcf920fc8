"""What an existing part file tells of its columns: their types, and the CRS of its geometries."""

from typing import NamedTuple

from coconino.formats.nested import FieldPath


class Contents(NamedTuple):
    """Names are in lower case."""

    types: dict[str, str]  # a column that is all NULL may have none
    srids: dict[FieldPath, int | None]  # for each place with geometries; None where the file has no value to tell by
    layout: str | None = None  # what else all the files must share, in words
