"""JSON and JSON paths as Spark reads them with Jackson, in Python.

Jackson reads only the first value of a text. It allows single quotes and raw control characters, and keeps every
member of an object whose names repeat. It writes each number again, a fraction as a Java double.
"""

import enum
import functools
import itertools
import json
import math
import re
from typing import Any, NoReturn

from coconino.errors import ExecutionError
from coconino.geometry.codecs.number_text import double_text
from coconino.sql.builtins.in_python import in_python
from coconino.sql.builtins.strings import utf16
from coconino.sql.builtins.values import INT, STRING
from coconino.types import ArrayType

Step = str | int | None  # a name, an index, or every element of an array
_LIMIT = 1000  # Jackson's, on the depth of a document and on the digits of a number
_STEP = re.compile(r"\[(?:\*|\s*+([0-9]{1,18}))\]|\.(?!\*)\s*+([^.\[]+)|\s*+\['(?!\*'\])\s*+([^']+)'\]", re.ASCII)
_STRING = re.compile(r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?""", re.DOTALL)
_IN_STRING = re.compile(r"""\\.|["']""", re.DOTALL)
_CONTROL_ESCAPE = re.compile(r"\\u[0-9a-f]{4}|\\.")
_SURROGATE = re.compile("[\ud800-\udfff]")
_INVALID = object()


class _Object(tuple[tuple[str, Any], ...]):
    """A JSON object, as its pairs of name and value in order."""


class _Style(enum.Enum):
    RAW = enum.auto()  # a string has no quotes, and a lone match of [*] no brackets
    QUOTED = enum.auto()
    FLAT = enum.auto()  # an array gives its elements


@functools.lru_cache(maxsize=256)
def steps_of(path: str) -> tuple[Step, ...] | None:
    """The steps of a JSON path. None if it matches nothing: it is not valid, or has a wildcard for a name."""
    steps: list[Step] = []
    at = 1
    while found := _STEP.match(path, at):
        steps.append(int(found[1]) if found[1] else found[2] or found[3])
        at = found.end()
    return tuple(steps) if path.startswith("$") and not path[at:].strip(" \t\n\v\f\r") else None


def _rejected(text: str) -> NoReturn:
    raise ValueError(text)


def _number(number_type: type, digits: str) -> Any:
    return _rejected(digits) if len(digits) > _LIMIT and sum(map(str.isdigit, digits)) > _LIMIT else number_type(digits)


_DECODER = json.JSONDecoder(
    strict=False,
    object_pairs_hook=_Object,
    parse_constant=_rejected,
    parse_int=functools.partial(_number, int),
    parse_float=functools.partial(_number, float),
)


def _double_quoted(string: re.Match[str]) -> str:
    def changed(found: re.Match[str]) -> str:
        if found[0] == string[0][0]:
            return '"'
        return {"\\'": "'", '"': '\\"'}.get(found[0], found[0])

    return _IN_STRING.sub(changed, string[0])


def _is_too_deep(document: str) -> bool:
    if document.count("[") + document.count("{") <= _LIMIT:
        return False
    brackets = re.findall(r"[][{}]", _STRING.sub("", document))
    return any(depth > _LIMIT for depth in itertools.accumulate(1 if each in "[{" else -1 for each in brackets))


def _parsed(document: str) -> Any:
    document = document.lstrip(" \t\n\r")
    if "'" in document:
        document = _STRING.sub(_double_quoted, document)
    try:
        value, end = _DECODER.raw_decode(document)
    except ValueError:
        return _INVALID
    except RecursionError:
        if not _is_too_deep(document):
            raise ExecutionError("This JSON is nested too deeply for the embedded engine.") from None
        return _INVALID
    if end > _LIMIT and _is_too_deep(document[:end]):
        return _INVALID
    following = document[end : end + 1]
    if value is None or isinstance(value, bool):
        return _INVALID if following >= "0" and f"a{following}".isidentifier() else value
    return _INVALID if isinstance(value, (int, float)) and following not in " \t\n\r" else value


def _written(value: Any) -> str:
    if isinstance(value, _Object):
        return f"{{{','.join([f'{_written(name)}:{_written(each)}' for name, each in value])}}}"
    if isinstance(value, list):
        return f"[{','.join(map(_written, value))}]"
    if isinstance(value, float):
        return double_text(value) if math.isfinite(value) else f'"{double_text(value)}"'
    text = json.dumps(value, ensure_ascii=False)
    return _CONTROL_ESCAPE.sub(lambda found: found[0][:2] + found[0][2:].upper(), text)


def _with_surrogates_escaped(text: str) -> str:
    return _SURROGATE.sub(lambda found: f"\\u{ord(found[0]):04X}", utf16.code_units(text))


def _select(value: Any, steps: tuple[Step, ...], style: _Style, output: list[str]) -> bool:
    """Append the JSON of what the steps lead to, and tell whether there was any. Empty brackets may be left over."""
    if not steps:
        if style is _Style.FLAT and isinstance(value, list):
            return sum(_select(each, steps, style, output) for each in value) > 0
        output.append(value if style is _Style.RAW and isinstance(value, str) else _written(value))
        return True
    step, rest = steps[0], steps[1:]
    if isinstance(step, str):
        members = value if isinstance(value, _Object) else ()
        return any(_select(each, rest, style, output) for name, each in members if name == step and each is not None)
    if not isinstance(value, list):
        return False
    if step is not None:
        return step < len(value) and _select(value[step], rest, _Style.QUOTED if rest[:1] == (None,) else style, output)
    flattens = rest[:1] == (None,)
    inner_style = _Style.FLAT if flattens or style is _Style.FLAT else _Style.QUOTED
    inner: list[str] = []
    count = sum(_select(each, rest[1:] if flattens else rest, inner_style, inner) for each in value)
    if flattens or style is _Style.QUOTED or count > 1:
        output.append(f"[{','.join(inner)}]")
    elif count:
        output.append(",".join(inner))
    return count > 0


def _is_string(value: Any, steps: tuple[Step, ...]) -> bool:
    """Whether steps without a wildcard lead to a string."""
    output: list[str] = []
    return _select(value, steps, _Style.QUOTED, output) and output[0].startswith('"')


@in_python(STRING)
def json_at_path(document: str, path: str) -> str | None:
    output: list[str] = []
    if (steps := steps_of(path)) is None or (value := _parsed(document)) is _INVALID:
        return None
    if not _select(value, steps, _Style.RAW, output):
        return None
    text = " ".join(output)
    if text.isascii():
        return text
    # Jackson escapes surrogates, except in a string without quotes and in the matches of a first, single [*].
    first = steps.index(None) if None in steps else None
    if first is None:
        is_escaped = not _is_string(value, steps)
    else:
        is_escaped = steps[first + 1 : first + 2] == (None,) or (first > 0 and isinstance(steps[first - 1], int))
    if is_escaped:
        return _with_surrogates_escaped(text)
    return None if _SURROGATE.search(text) else text


@in_python(INT)
def json_length(document: str) -> int | None:
    return len(value) if isinstance(value := _parsed(document), list) else None


@in_python(ArrayType(STRING))
def json_names(document: str) -> list[str] | None:
    value = _parsed(document)
    return [utf16.well_formed(name) for name, _ in value] if isinstance(value, _Object) else None
