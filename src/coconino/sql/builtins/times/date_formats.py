"""Functions that write and read dates by a format. The usual cases stay in SQL, and Python has the rest."""

import itertools
import re
from functools import partial

from coconino.errors import AnalysisException, ExecutionError
from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.casts.coercion import coerced
from coconino.sql.builtins.casts.numbers import wrapped
from coconino.sql.builtins.casts.time_text import by_form, in_usual_years, or_failure
from coconino.sql.builtins.composition import composed
from coconino.sql.builtins.declaration import Nulls, builtin, declare
from coconino.sql.builtins.in_python import in_python
from coconino.sql.builtins.times.arithmetic import as_moment
from coconino.sql.builtins.times.zones import converted, from_micros, known_moment, wall_clock
from coconino.sql.builtins.values import (
    DATE,
    LOCAL,
    LONG,
    MODE,
    MOMENTS,
    STRING,
    TIMESTAMP,
    VOID,
    Value,
    fill,
    is_number,
    on_failure,
    text,
)
from coconino.temporal import formats
from coconino.temporal.zones import time_zone
from coconino.types import DataType

_DEFAULT_FORMAT, _NOW = text("yyyy-MM-dd HH:mm:ss"), Value("now()", TIMESTAMP)
# Java's letters that DuckDB has too: its code for each, and the text that both read alike, if any.
_CODES = {
    "yyyy": ("%Y", r"[1-9]\d{3}"),
    "yy": ("%y", r"[0-5]\d"),  # Java's are all after 2000
    "MM": ("%m", r"\d\d"),
    "M": ("%-m", r"\d\d?"),
    "MMM": ("%b", f"(?:{'|'.join(name[:3] for name in formats.MONTHS)})"),
    "MMMM": ("%B", f"(?:{'|'.join(formats.MONTHS)})"),
    "dd": ("%d", r"\d\d"),
    "d": ("%-d", r"\d\d?"),
    "HH": ("%H", r"(?:[01]\d|2[0-3])"),
    "H": ("%-H", r"(?:[01]?\d|2[0-3])"),
    "hh": ("%I", r"(?:0[1-9]|1[0-2])"),
    "h": ("%-I", r"(?:0?[1-9]|1[0-2])"),
    "mm": ("%M", r"[0-5]\d"),
    "m": ("%-M", r"[0-5]?\d"),
    "ss": ("%S", r"[0-5]\d"),
    "s": ("%-S", r"[0-5]?\d"),
    "SSS": ("%g", r"\d{3}"),
    "SSSSSS": ("%f", r"\d{6}"),
    "a": ("%p", "[AP]M"),
    "D": ("%-j", ""),
    "DDD": ("%j", ""),
    **dict.fromkeys(("E", "EE", "EEE"), ("%a", "")),
    "EEEE": ("%A", ""),
}


def _codes(pieces: tuple[formats.Piece, ...]) -> str | None:
    """A format in the codes of DuckDB's strftime, or None if it has a letter that DuckDB lacks."""
    if any(piece.letter and piece.text not in _CODES for piece in pieces):
        return None
    return "".join(_CODES[each.text][0] if each.letter else each.text.replace("%", "%%") for each in pieces) or None


def strftime_format(pattern: str) -> str:
    if (codes := _codes(formats.pieces_of(pattern, False))) is None:
        raise AnalysisException(f"This date format can have only the letters y M d D E H h m s S a: {pattern:.80}")
    return codes


def _usual_form(pieces: tuple[formats.Piece, ...]) -> str | None:
    """A regular expression for text that strptime reads as Java does, if the format has such text."""
    letters = [piece.letter for piece in pieces if piece.letter]
    if "y" not in letters or len(set(letters)) < len(letters) or ("h" in letters) != ("a" in letters):
        return None
    if {"H", "h"} <= set(letters) or any(each.letter and not _CODES.get(each.text, ("", ""))[1] for each in pieces):
        return None
    for piece, following in itertools.pairwise(pieces):  # numbers that touch must have fixed widths
        is_digit = following.is_number or following.text[:1].isdigit()
        if piece.is_number and is_digit and not (following.is_number and _is_fixed(piece) and _is_fixed(following)):
            return None
    return "".join(_CODES[piece.text][1] if piece.letter else re.escape(piece.text) for piece in pieces)


def _is_fixed(piece: formats.Piece) -> bool:
    return len(piece.text) > 1 and piece.letter != "S"


def _pieces(pattern: Value, to_read: bool) -> tuple[formats.Piece, ...]:
    """The pieces of a literal format. Any other format has none, and is left to Python."""
    return formats.pieces_of(pattern.literal, to_read) if isinstance(pattern.literal, str) else ()


@in_python(STRING)
def _written_by_format(micros: int, pattern: str, zone: str) -> str:
    return formats.written(micros, pattern, zone)


@in_python(LONG)
def _read_by_format(written: str, pattern: str, zone: str) -> int | None:
    micros = formats.read(written, pattern, time_zone(zone))
    if micros is not None and abs(micros) >= 2**63 - 1:
        raise ExecutionError(f"The timestamp '{written:.80}' is out of range.")
    return micros


@builtin("date_format(date, format: lit)", nulls=Nulls.OF_TEXT, not_text=(0,))
def formatted(value: Value, pattern: Value) -> Value:
    def written(moment: Value, pattern: Value) -> Value:
        micros = fill("epoch_us($0)", LONG, coerced(moment, TIMESTAMP))
        rare = _written_by_format(micros, pattern, text(MODE.get().zone))
        if (codes := _codes(_pieces(pattern, False))) is None:
            return rare
        usual = fill(
            f"CASE WHEN {in_usual_years('$0')} THEN strftime($0, $1) END", STRING, wall_clock(moment), text(codes)
        )
        return Value(f"coalesce({usual.sql}, CASE WHEN {moment.sql} IS NOT NULL THEN {rare.sql} END)", STRING)

    return composed(written, as_moment(value), coerced(pattern, STRING))


@builtin("from_unixtime(timestamp, format: lit = 'yyyy-MM-dd HH:mm:ss')", defaults={1: "yyyy-MM-dd HH:mm:ss"})
def from_unix_time(seconds: Value, pattern: Value = _DEFAULT_FORMAT) -> Value:
    too_large = wrapped("CAST($0 AS HUGEINT) * 1000000", LONG)  # Spark lets the product overflow
    template = f"CASE WHEN $0 BETWEEN {-(10**12)} AND {10**12} THEN $0 * 1000000 ELSE {too_large} END"
    return formatted(from_micros(fill(template, LONG, coerced(seconds, LONG)), TIMESTAMP), pattern)


def _by_format(data_type: DataType, attempt: bool, value: Value, pattern: Value) -> Value:
    """A timestamp, with or without a zone, from text. For a date or a timestamp, the format does not matter."""
    if value.type in MOMENTS:  # Spark keeps the microseconds, even between timestamps with and without a zone
        moment = converted(value, TIMESTAMP) if value.type == DATE else value
        return from_micros(fill("epoch_us($0)", LONG, moment), data_type)

    zone = MODE.get().zone if data_type == TIMESTAMP else ""
    if isinstance(value.literal, str) and isinstance(pattern.literal, str):
        known = formats.read(value.literal, pattern.literal, time_zone(zone))
        if known is not None and abs(known) < 2**63 - 1:
            return known_moment(known, data_type)

    def read(written: Value, pattern: Value) -> Value:
        micros = _read_by_format(written, pattern, text(zone))
        result = from_micros(micros, data_type)
        if form := _usual_form(pieces := _pieces(pattern, True)):
            local = fill("try_strptime($0, $1)", LOCAL, written, text(_codes(pieces) or ""))
            result = by_form(written, {form: converted(local, data_type)}, result)
        wanted = fill("'in the format ' || $0 || '. Use try_to_timestamp to get NULL.'", STRING, pattern)
        return or_failure(result, written, wanted, on_failure(attempt))

    return composed(read, coerced(value, STRING), pattern)


def _convert(data_type: DataType, attempt: bool, value: Value, pattern: Value | None = None) -> Value:
    is_seconds = data_type == TIMESTAMP and is_number(value.type)
    if is_seconds and pattern is not None:
        raise AnalysisException("A number of seconds takes no format. Cast it to STRING to read its digits.")
    value = value if is_seconds or value.type in MOMENTS else coerced(value, STRING)
    if pattern is None:
        return cast(value, data_type, attempt)
    return converted(
        _by_format(LOCAL if data_type == LOCAL else TIMESTAMP, attempt, value, coerced(pattern, STRING)), data_type
    )


@builtin(
    "unix_timestamp(timestamp=None, format: lit = 'yyyy-MM-dd HH:mm:ss')",
    defaults={0: "current_timestamp()", 1: "yyyy-MM-dd HH:mm:ss"},
    to_sql=lambda moment, pattern: [] if moment is None else [moment, pattern],
)
def unix_timestamp(value: Value = _NOW, pattern: Value = _DEFAULT_FORMAT) -> Value:
    if value.type not in (*MOMENTS, STRING, VOID) or pattern.type not in (STRING, VOID):
        raise AnalysisException("It takes a date, a timestamp or text, and a format as text.")
    return fill("epoch_us($0) // 1000000", LONG, _by_format(TIMESTAMP, False, value, cast(pattern, STRING)))


declare(
    "to_unix_timestamp(timestamp, format=None)",
    lambda value, pattern=_DEFAULT_FORMAT: unix_timestamp(value, pattern),
    defaults={1: "yyyy-MM-dd HH:mm:ss"},
)
declare("to_date(col, format: lit = None)", partial(_convert, DATE, False))
declare("try_to_date(col, format: lit = None)", partial(_convert, DATE, True))
declare(
    "to_timestamp(col, format: lit = None) to_timestamp_ltz(timestamp, format=None)",
    partial(_convert, TIMESTAMP, False),
)
declare("to_timestamp_ntz(timestamp, format=None)", partial(_convert, LOCAL, False))
declare("try_to_timestamp(col, format=None)", partial(_convert, TIMESTAMP, True))
