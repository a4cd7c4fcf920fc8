"""Names as Spark SQL writes them: between backticks, with dots between their parts."""

import re

from coconino.errors import AnalysisException

_PART = r"`(?:[^`]|``)+`|[^.`]+"


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if len(name) > 1 and name[0] == name[-1] == "`" else name


def name_parts(name: str) -> list[str]:
    """A name that has dots between its parts, and backticks around any part that has dots."""
    if not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART}))*", name):
        raise AnalysisException(f"'{name}' is not a name. Put a name that has dots between backticks.")
    return list(map(unquoted, re.findall(_PART, name)))
