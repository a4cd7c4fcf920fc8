"""Character sets, hexadecimal, Base64 and hashes."""

import base64
import codecs
import hashlib
import re

from coconino.errors import ExecutionError, shorten
from coconino.sql.builtins import conditions
from coconino.sql.builtins.casts.coercion import coerced
from coconino.sql.builtins.declaration import Nulls, builtin, declare
from coconino.sql.builtins.in_python import in_python
from coconino.sql.builtins.strings.slicing import text_or_bytes
from coconino.sql.builtins.templates import Template
from coconino.sql.builtins.values import BINARY, INT, LONG, NULL, STRING, Value, fill, is_number

_CHARSETS = ("US-ASCII", "ISO-8859-1", "UTF-8", "UTF-16", "UTF-16BE", "UTF-16LE", "UTF-32")
_BYTE_ORDER_MARKS = {
    "UTF-16": (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE),
    "UTF-32": (codecs.BOM_UTF32_BE, codecs.BOM_UTF32_LE),
}
_NOT_BASE64 = re.compile("[^A-Za-z0-9+/]+")

# As in MIME, a line has 76 characters at most.
_BASE64 = r"rtrim(regexp_replace(to_base64($0), '.{76}', '\0' || chr(13) || chr(10), 'g'), chr(13) || chr(10))"

declare("md5(col)", Template("binary -> string", "md5($0)"), nulls=Nulls.OF_TEXT)
declare("sha1|sha(col)", Template("binary -> string", "sha1($0)"), nulls=Nulls.OF_TEXT)
declare("base64(col)", Template("binary -> string", _BASE64), nulls=Nulls.OF_TEXT)
declare(
    "unhex(col)", Template("string -> binary", "unhex(CASE WHEN regexp_full_match($0, '[0-9a-fA-F]*') THEN $0 END)")
)


@builtin("hex(col)", nulls=Nulls.OF_TEXT)
def hexadecimal(value: Value) -> Value:
    return fill("hex($0)", STRING, coerced(value, LONG) if is_number(value.type) else text_or_bytes(value))


@in_python(STRING)
def _other_sha2(value: bytes, bits: int) -> str:
    return hashlib.new(f"sha{bits}", value).hexdigest()


@builtin("sha2(col, numBits)")
def sha2(value: Value, bits: Value) -> Value:
    template = f"CASE WHEN $1 IN (0, 256) THEN sha256($0) WHEN $1 IN (224, 384, 512) THEN {_other_sha2.sql}($0, $1) END"
    return fill(template, STRING, coerced(value, BINARY), coerced(bits, INT))


@in_python(BINARY)
def _from_mime_base64(value: str) -> bytes:
    """Decode as Java's MIME decoder does: foreign characters are skipped, and padding may be missing but not wrong."""
    data, padding, rest = value.partition("=")
    digits = _NOT_BASE64.sub("", data)
    left_over = len(digits) % 4
    is_padded_well = left_over == 3 or (left_over == 2 and rest.startswith("="))
    if left_over == 1 or (padding and not is_padded_well) or _NOT_BASE64.sub("", rest):
        raise ExecutionError(f"'{shorten(value)}' is not Base64.")
    return base64.b64decode(digits + "=" * (-left_over % 4))


@builtin("unbase64(col)", nulls=Nulls.OF_TEXT)
def from_base64(value: Value) -> Value:
    template = f"""CASE WHEN strlen($0) % 4 = 0 AND regexp_full_match($0, '([A-Za-z0-9+/]+={{0,2}})?')
        THEN from_base64($0) ELSE {_from_mime_base64.sql}($0) END"""
    return fill(template, BINARY, coerced(value, STRING))


def _known(charset: str) -> str:
    if charset.upper() not in _CHARSETS:
        raise ExecutionError(f"'{shorten(charset)}' is not one of the character sets {', '.join(_CHARSETS)}.")
    return charset.upper()


@in_python(BINARY)
def _encoded(value: str, charset: str) -> bytes:
    """Text as bytes. Java writes the high byte first, and a byte order mark only for UTF-16."""
    charset = _known(charset)
    mark = codecs.BOM_UTF16_BE if value and charset == "UTF-16" else b""
    try:
        return mark + value.encode(f"{charset}BE" if charset in _BYTE_ORDER_MARKS else charset)
    except UnicodeError:
        raise ExecutionError(f"'{shorten(value)}' has a character that {charset} lacks.") from None


@in_python(STRING)
def _decoded(value: bytes, charset: str) -> str:
    charset = _known(charset)
    is_unmarked = charset in _BYTE_ORDER_MARKS and not value.startswith(_BYTE_ORDER_MARKS[charset])
    try:
        return value.decode(f"{charset}BE" if is_unmarked else charset)
    except UnicodeError:
        raise ExecutionError(f"The bytes {shorten(value[:200].hex().upper())} are not valid {charset}.") from None


def _is_utf8(charset: Value) -> bool:
    return isinstance(charset.literal, str) and charset.literal.upper() == "UTF-8"


@builtin("encode(col, charset: lit)")
def encode(value: Value, charset: Value) -> Value:
    if _is_utf8(charset):
        return fill("encode($0)", BINARY, coerced(value, STRING))
    return _encoded(coerced(value, STRING), coerced(charset, STRING))


@builtin("decode(col, charset: lit)")
def decode(value: Value, charset: Value, *more: Value) -> Value:
    if more:
        return _looked_up(value, [charset, *more])
    value, charset = coerced(value, BINARY), coerced(charset, STRING)
    if not _is_utf8(charset):
        return _decoded(value, charset)
    template = f"""CASE WHEN encode(decode($0, 'replace')) = $0 THEN decode($0, 'replace')
        ELSE {_decoded.sql}($0, $1) END"""
    return fill(template, STRING, value, charset)


def _looked_up(value: Value, pairs: list[Value]) -> Value:
    """The other meaning of decode: `decode(value, search, result, ..., default)`."""
    default = pairs.pop() if len(pairs) % 2 else coerced(NULL, STRING)
    tests = [conditions.compare("IS NOT DISTINCT FROM", value, each) for each in pairs[::2]]
    return conditions.case(tests, pairs[1::2], default)
