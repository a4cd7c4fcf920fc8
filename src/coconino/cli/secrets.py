"""What must not be printed, or kept in the history."""

import re

from coconino.config.parameters import without_credentials

# The first four are the default of Spark's `spark.redaction.regex`.
_SECRET_KEY = re.compile(r"(?i)secret|password|token|access[._]?key|passwd|(account|api|private|encryption)[._-]?key")
_ASSIGNS = re.compile(r"(?i)\b(SET|OPTIONS)\b|^\s*\.")
_URL = re.compile(r"\w+://[^\s'\"`]+")


def without_url_secrets(text: str) -> str:
    """Spark Connect's URLs have their token after a semicolon."""
    return _URL.sub(lambda url: re.sub(r"(?i)(;token=)[^;]+", r"\1***", without_credentials(url[0])), text)


def shown_setting(key: str, value: str) -> str:
    """A value such as `-Dproxy.password=...` is hidden whatever its key."""
    return (
        "***" if _SECRET_KEY.search(key) or ("=" in value and _SECRET_KEY.search(value)) else without_url_secrets(value)
    )


def may_hold_secret(entry: str) -> bool:
    return bool(_ASSIGNS.search(entry) and _SECRET_KEY.search(entry)) or without_url_secrets(entry) != entry
