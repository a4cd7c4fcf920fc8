"""A shapefile's attributes: a dBase table, whose records are fixed-width text.

GDAL cuts a fraction off a field that is declared whole, rolls an impossible date into the next month, drops bytes that
it cannot decode and cannot tell repeated names apart, all without an error. So Arrow's strict casts read the fields.
"""

import codecs
import datetime
import decimal
import re
import struct
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coconino import types
from coconino.formats.bad_records import BadRecords, is_utf8
from coconino.formats.file_scan import BadFile
from coconino.formats.ogr import code_pages
from coconino.formats.python_rows import stored_type
from coconino.spatial.values import bitmap, to_arrow

_HEADER = struct.Struct("<4xIHH17xB2x")
_FIELD = struct.Struct("<11sc4xBB14x")
_END_OF_FIELDS = 0x0D
_BLOCK_BYTES = 1 << 20
_LONG_DIGITS, _DECIMAL_DIGITS = 18, 38
_DOUBLE_SCALE = 15  # that at which GDAL and others print a double
_NO_DATE = re.compile(rb"[0 *]*")
_WINDOWS_SPECIALS = re.compile(rb"([-+]?)1\.#(INF|IND|QNAN)0*")


class Field(NamedTuple):
    """A column of the table, and where its characters are in a record."""

    name: str
    letter: bytes  # of its dBase type
    start: int  # in a record
    width: int
    scale: int

    def cells(self, records: np.ndarray) -> np.ndarray:
        return records[:, self.start : self.start + self.width]


class Table:
    """The header of a .dbf file. Its methods take records as a matrix of bytes."""

    def __init__(self, file: IO[bytes], charset: str | None, cpg: str) -> None:
        """The encoding is the user's `charset`, else that in the text of the .cpg file, else the header's."""
        self.count, self.start, self.width, language = _HEADER.unpack(file.read(32).ljust(32, b"\0"))
        named = charset or (code_pages.of_cpg(cpg) if cpg else code_pages.of_language(language))
        self._encoding = named or "utf-8"
        self._is_encoding_named = named is not None
        self._listed = file.read(max(0, self.start - 32))

    @property
    def size(self) -> int:
        return max(32, self.start + self.count * self.width)

    def fields(self) -> list[Field]:
        fields: list[Field] = []
        start = 1  # the first byte marks a deleted record
        for offset in range(0, len(self._listed) - 31, 32):
            if self._listed[offset] == _END_OF_FIELDS:
                break
            stored, letter, width, scale = _FIELD.unpack_from(self._listed, offset)
            stored = stored.partition(b"\0")[0].rstrip()
            try:
                name = self._decoded(stored, len(stored) >= 10)
            except ValueError as error:
                raise BadFile(f"the name of field {len(fields) + 1} {error}") from None
            fields.append(Field(name, letter.upper(), start, width, scale))
            start += width
        if start > self.width and self.count:
            raise BadFile("its .dbf file is damaged: the fields are wider than a record")
        return fields

    def records(self, file: IO[bytes], first: int, stop: int) -> np.ndarray:
        file.seek(self.start + first * self.width)
        if len(block := file.read((stop - first) * self.width)) < (stop - first) * self.width:
            raise BadFile("its .dbf file is truncated")
        return np.frombuffer(block, np.uint8).reshape(stop - first, self.width)

    def blocks(self, file: IO[bytes], first: int, stop: int, rows: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The numbers, from 0, and the bytes of the records that are not marked as deleted."""
        for start in range(first, stop := min(stop, self.count), rows):
            records = self.records(file, start, min(start + rows, stop))
            is_kept = records[:, 0] != ord("*")
            yield start + np.flatnonzero(is_kept), records if is_kept.all() else records[is_kept]

    def column_types(self, file: IO[bytes], fields: list[Field], has_decimals: bool) -> list[types.DataType]:
        """The type of each field. A writer may ignore a number's declared scale, so all the values decide its type."""
        data_types = [_declared_type(each, has_decimals) for each in fields]
        rows = 1 + _BLOCK_BYTES // max(self.width, 1)
        for _, records in self.blocks(file, 0, self.count, rows):
            exact = [
                at
                for at, data_type in enumerate(data_types)
                if isinstance(data_type, (types.LongType, types.DecimalType))
            ]
            if not exact:
                break
            for at in exact:
                data_types[at] = _widened(data_types[at], fields[at], fields[at].cells(records))
        return data_types

    def column(self, records: np.ndarray, field: Field, data_type: types.DataType, bad: BadRecords) -> pa.Array:
        cells = field.cells(records)
        if not cells.size:
            return pa.nulls(len(cells), stored_type(data_type))
        if data_type == types.StringType():
            return self._texts(cells, field, bad)
        if data_type == types.BooleanType():
            return _booleans(cells, field, bad)
        if data_type == types.DateType():
            is_zeros = (cells == ord("0")).all(axis=1, keepdims=True)  # GDAL's way to write NULL
            return _dates(_trimmed(np.where(is_zeros, np.uint8(ord(" ")), cells), " *"), field, bad)
        values = _trimmed(cells, " *")  # writers fill a NULL with stars
        try:
            return _numbers(values, field, data_type)
        except pa.ArrowInvalid:
            plain = bad.each(
                values.view(pa.large_binary()).to_pylist(), lambda each: _plain(each, data_type), field.name
            )
            return _numbers(to_arrow(plain, types.StringType()), field, data_type)

    def _decoded(self, value: bytes, may_be_cut: bool) -> str:
        """A writer cuts long text at the field's width, even inside a character, which is then left out."""
        try:
            if may_be_cut and self._is_encoding_named:
                return codecs.getincrementaldecoder(self._encoding)().decode(value)
            return value.decode(self._encoding)
        except UnicodeError:
            raise ValueError(
                f"is not {self._encoding.upper()} text. Name the encoding with the option charset, such as CP1252"
            ) from None

    def _texts(self, cells: np.ndarray, field: Field, bad: BadRecords) -> pa.Array:
        values = _trimmed(cells, " ")
        if field.letter in b"MBGPIY@T+O":  # memos, which point into another file, and binary numbers
            return _converted(values, _unknown, field, types.StringType(), bad)
        if cells.max() < 0x80 or (self._encoding == "utf-8" and is_utf8(values)):
            return values
        stored = values.view(pa.large_binary()).to_pylist()
        # Some writers cut one byte short, to leave room for a NUL.
        full = field.width - 1 if self._encoding == "utf-8" and (cells[:, -1] == 0).any() else field.width
        texts = bad.each(stored, lambda each: self._decoded(each, len(each) >= full), field.name)
        return to_arrow(texts, types.StringType())


def _trimmed(cells: np.ndarray, padding: str) -> pa.Array:
    """Each cell up to any NUL and without its padding, as text that is not yet known to be UTF-8. NULL if blank."""
    cells = np.ascontiguousarray(cells)
    if not cells.all():
        cells = np.where(np.logical_and.accumulate(cells, axis=1), cells, np.uint8(ord(" ")))
    offsets = np.arange(0, cells.size + 1, cells.shape[1])
    padded = pa.Array.from_buffers(pa.large_string(), len(cells), [None, *map(pa.py_buffer, (offsets, cells))])
    _, ends, data = pc.ascii_trim(padded, padding).buffers()
    is_filled = np.diff(np.frombuffer(ends, np.int64, len(cells) + 1)) > 0
    return pa.Array.from_buffers(pa.large_string(), len(cells), [bitmap(is_filled), ends, data])


def _declared_type(field: Field, has_decimals: bool) -> types.DataType:
    if field.letter not in b"NF":
        return {b"D": types.DateType(), b"L": types.BooleanType()}.get(field.letter, types.StringType())
    if not field.scale:
        return types.LongType()
    is_decimal = has_decimals and field.scale < field.width <= _DECIMAL_DIGITS
    return types.DecimalType(field.width, field.scale) if is_decimal else types.DoubleType()


def _widened(data_type: types.DataType, field: Field, cells: np.ndarray) -> types.DataType:
    """The type, or a wider one if some of these cells would lose digits in it."""
    if not cells.size:
        return data_type
    text = cells.tobytes()
    if any(mark in text for mark in (b"e", b"E", b"#", b"n", b"N")):  # an exponent, NaN or infinity
        return types.DoubleType()
    if field.scale:
        point, last = cells[:, -field.scale - 1], cells[:, -1]
        is_null = np.isin(last, list(b"* \0")) & (cells[:, 0] == last)
        return data_type if ((point == ord(".")) | (point == ord(",")) | is_null).all() else types.DoubleType()
    if b"." in text or b"," in text:
        return types.DoubleType()
    if field.width > _LONG_DIGITS:
        for cell in cells[(cells > ord(" ")).sum(axis=1) > _LONG_DIGITS]:
            number = int(found[0]) if (found := re.search(rb"-?\d+", cell.tobytes())) else 0
            if abs(number) >= 10**_DECIMAL_DIGITS:
                return types.DoubleType()
            if not -(1 << 63) <= number < 1 << 63:
                data_type = types.DecimalType(_DECIMAL_DIGITS, 0)
    return data_type


def _numbers(texts: pa.Array, field: Field, data_type: types.DataType) -> pa.Array:
    if isinstance(data_type, types.DecimalType) and field.scale >= _DOUBLE_SCALE:
        # 0.1 is printed as 0.100000000000000006 or the like. The double's shortest digits are what was meant.
        texts = texts.cast(pa.float64()).cast(pa.string())
    return texts.cast(stored_type(data_type))


def _plain(value: bytes, data_type: types.DataType) -> str:
    """A number in a spelling that Arrow reads."""
    if data_type == types.DoubleType() and (found := _WINDOWS_SPECIALS.fullmatch(value)):
        return f"{found[1].decode()}inf" if found[2] == b"INF" else "nan"
    try:
        number = decimal.Decimal(value.replace(b",", b".").decode("ascii"))
    except (ArithmeticError, UnicodeError):
        raise ValueError("is not a number") from None
    return str(number) if data_type == types.DoubleType() else format(number, "f")


def _converted(
    texts: pa.Array, convert: Callable[[bytes], Any], field: Field, data_type: types.DataType, bad: BadRecords
) -> pa.Array:
    return pa.array(bad.each(texts.view(pa.large_binary()).to_pylist(), convert, field.name), stored_type(data_type))


def _booleans(cells: np.ndarray, field: Field, bad: BadRecords) -> pa.Array:
    letters = cells[np.arange(len(cells)), (cells > ord(" ")).argmax(axis=1)]
    is_true, is_false, is_null = (np.isin(letters, list(each)) for each in (b"TtYy1", b"FfNn0", b" ?*\0"))
    bad.report(np.flatnonzero(~(is_true | is_false | is_null)), f"the column {field.name} is neither true nor false")
    return pa.Array.from_buffers(pa.bool_(), len(cells), [bitmap(is_true | is_false), bitmap(is_true)])


def _unknown(value: bytes) -> None:
    raise ValueError("is a memo or a binary value, which a shapefile cannot have")


def _dates(texts: pa.Array, field: Field, bad: BadRecords) -> pa.Array:
    try:
        dashed = pc.binary_replace_slice(pc.binary_replace_slice(texts, 6, 6, "-"), 4, 4, "-")
        return dashed.cast(pa.date32())
    except pa.ArrowInvalid:
        return _converted(texts, _date, field, types.DateType(), bad)


def _date(value: bytes) -> datetime.date | None:
    if _NO_DATE.fullmatch(value):
        return None
    try:
        if found := re.fullmatch(rb"(\d\d)/(\d\d)/(\d{4})", value):  # dBase's own display format, month first
            return datetime.date(int(found[3]), int(found[1]), int(found[2]))
        return datetime.date.fromisoformat(value.decode("ascii"))
    except ValueError:
        raise ValueError("is not a valid date") from None
