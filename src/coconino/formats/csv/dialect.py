"""`Dialect`: how a CSV file separates and quotes its cells, and a Python parser for the few lines that need one."""

import importlib.util
from collections.abc import Iterable
from typing import Any, NamedTuple

_STAND_IN = "\x1f"  # for a separator of several characters, which Python's reader lacks


def _unlimited_parser() -> Any:
    """A second instance of the C module behind `csv`, with no limit on the length of a cell.

    WKT is often longer than the usual limit. That is a setting of each instance, so the user's own `csv` keeps it.
    """
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit((1 << 31) - 1)
    return module


_parser = _unlimited_parser()
ParseError: type[Exception] = _parser.Error


class Dialect(NamedTuple):
    separator: str
    quote: str  # empty for none, as the next two may be
    escape: str
    comment: str

    def rows(self, lines: Iterable[str], strict: bool = False) -> Any:
        """A `csv.reader` that splits the lines as DuckDB will. A comment gives an empty row."""
        return _parser.reader(
            map(self._for_python, lines),
            delimiter=_STAND_IN if len(self.separator) > 1 else self.separator,
            quotechar=self.quote or None,
            quoting=_parser.QUOTE_MINIMAL if self.quote else _parser.QUOTE_NONE,
            escapechar=self.escape if self.escape not in ("", self.quote) else None,
            strict=strict,
        )

    def _for_python(self, line: str) -> str:
        spaced_quote = f" {self.quote}"
        if self.quote and spaced_quote in line:  # DuckDB lets one space come before an opening quote
            line = line[1:] if line.startswith(spaced_quote) else line
            line = line.replace(self.separator + spaced_quote, self.separator + self.quote)
        if self.comment and line.startswith(self.comment):
            return "\n"
        return line.replace(self.separator, _STAND_IN) if len(self.separator) > 1 else line
