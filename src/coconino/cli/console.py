"""Run statements on a session of either engine, and print or save their results."""

import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from coconino.api.session import Session
from coconino.cli import script, streams
from coconino.cli.files import Destination
from coconino.cli.secrets import shown_setting
from coconino.cli.tables import Hints, Room, table_lines
from coconino.config.parameters import BY_KEY, DRIVER_MEMORY
from coconino.config.settings import SedonaConf
from coconino.display.tables import printable
from coconino.errors import AnalysisException

_TERMINAL_ROWS = 40
_PROSE = (["plan"], ["function_desc"])  # the columns of results that are lines of text


@contextmanager
def at(location: str | None) -> Iterator[None]:
    """Note where in a script we are on any error that the block raises."""
    try:
        yield
    except Exception as error:
        if location:
            error.add_note(location)
        raise


def _harmless(piece: bytes) -> bytes:
    """Escape control characters for a terminal. The escapes are JSON's, so JSON keeps its meaning."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", piece.decode()).encode()


class Console:
    """A session, and how its results are to be printed."""

    def __init__(self, session: Any, format: str = "table", max_rows: int | None = None) -> None:
        self.session, self.format, self.max_rows = session, format, max_rows
        self.hints = Hints("--max-rows 0", "--format")
        self._last: Any = None
        # Spark's own progress bar stays on the cursor's line after its job has ended.
        shares_terminal_with_spark = not isinstance(session, Session) and sys.stdout.isatty() and sys.stderr.isatty()
        self._erase = "\x1b[K" if shares_terminal_with_spark else ""

    def _print(self, lines: Iterable[str]) -> None:
        sys.stdout.writelines(f"{self._erase}{line}\n" for line in lines)

    def run(self, text: str, name: str | None = None, destination: Destination | None = None) -> None:
        """Run the script called `name` up to its first error. Its last result goes to `destination`, if given."""
        with at(name):
            statements = script.split(text)
        if destination and not (statements and statements[-1].has_result):
            raise AnalysisException("To save a result, the last statement must be a query.")
        for statement in statements:
            location = f"{name}:{statement.line}" if name else f"statement at line {statement.line}"
            with at(location if name or (len(statements) > 1 and "\n" in text.strip()) else None), self._cancelling():
                frame = self.session.sql(statement.sql)
                if not (statement.has_result and frame.columns):
                    continue
                self._last = self._without_secrets(frame) if statement.keyword == "SET" else frame
                if destination and statement is statements[-1]:
                    self.save(destination)
                else:
                    self._print_result(self._last, statement.keyword)

    def save(self, destination: Destination) -> None:
        if self._last is None:
            raise AnalysisException("There is no result to save yet. Run a query first.")
        with self._cancelling():
            destination(self._last)

    @contextmanager
    def _cancelling(self) -> Iterator[None]:
        """On Ctrl-C, cancel the running query. Spark would go on with it."""
        try:
            yield
        except KeyboardInterrupt:
            if not isinstance(self.session, Session):
                self.session.interruptAll()
            raise
        finally:
            print(self._erase, end="", file=sys.stderr, flush=True)

    def _without_secrets(self, settings: Any) -> Any:
        rows = [(row[0], shown_setting(row[0], str(row[1]))) for row in settings.collect()]
        return self.session.createDataFrame(rows, "key string, value string")

    def _print_result(self, frame: Any, keyword: str) -> None:
        is_terminal = sys.stdout.isatty()
        if self.format in streams.FORMATS:
            with closing(streams.text_pieces(frame, self.format)) as pieces:
                for piece in pieces:
                    sys.stdout.buffer.write(self._erase.encode() + _harmless(piece) if is_terminal else piece)
                    sys.stdout.flush()
        elif keyword in ("EXPLAIN", "DESCRIBE", "DESC") and frame.columns in _PROSE:
            self._print(printable(line) for row in frame.collect() for line in row[0].splitlines())
        else:
            is_listing = keyword in ("SHOW", "DESCRIBE", "DESC", "SET")
            limit = _TERMINAL_ROWS * (is_terminal and not is_listing) if self.max_rows is None else self.max_rows
            room = Room(limit or None, shutil.get_terminal_size().columns if is_terminal else None)
            with closing(streams.rows(frame.limit(limit + 1) if limit else frame)) as rows:
                self._print(table_lines(frame.dtypes, rows, room, self.hints, self.format == "vertical"))
        sys.stdout.flush()

    def print_settings(self) -> None:
        conf = self.session.conf
        others = {DRIVER_MEMORY: conf.get(DRIVER_MEMORY)} if isinstance(self.session, Session) else {}
        others |= {key: value for key, value in conf.getAll.items() if key not in BY_KEY}
        lines = [f"{key}: {shown_setting(key, value)}" for key, value in sorted(others.items())]
        self._print(map(printable, [*repr(SedonaConf(conf)).split("\n"), "", "Other settings:", *lines]))
