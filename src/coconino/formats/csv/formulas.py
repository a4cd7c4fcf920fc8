"""Text that a spreadsheet would run as a formula gets an apostrophe in a CSV file, and loses it when it is read.

Text that already starts so gets one more, which makes the round trip exact. A bare sign or signed number is harmless.
"""

import re

OPTION = "escapeFormulas"
_FORMULA = r"'*(?:[=@\t\r]|[+-][0-9.]*[^0-9.])"  # the same to Python, DuckDB and Java
UNESCAPED, ESCAPED = f"^({_FORMULA})", f"^'({_FORMULA})"


def unescaped(text: str) -> str:
    return re.sub(ESCAPED, r"\1", text)


def escaped(text: str) -> str:
    return re.sub(UNESCAPED, r"'\1", text)
