"""What must not be printed, or kept in the history."""

import re

from coconino.errors import without_url_secrets

# The first four are the default of Spark's `spark.redaction.regex`.
_SECRET_KEY = re.compile(r"(?i)secret|password|token|access[._]?key|passwd|(account|api|private|encryption)[._-]?key")
_ASSIGNS = re.compile(r"(?i)\b(SET|OPTIONS)\b|^\s*\.")


def shown_setting(key: str, value: str) -> str:
    """A value such as `-Dproxy.password=...` is hidden whatever its key."""
    return (
        "***" if _SECRET_KEY.search(key) or ("=" in value and _SECRET_KEY.search(value)) else without_url_secrets(value)
    )


def may_hold_secret(entry: str) -> bool:
    return bool(_ASSIGNS.search(entry) and _SECRET_KEY.search(entry)) or without_url_secrets(entry) != entry
