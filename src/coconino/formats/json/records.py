"""Find the records of a JSON file, however it is laid out, and give their texts to DuckDB."""

import itertools
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from coconino.formats.file_scan import BadFile
from coconino.formats.text import NOT_UTF8, decoded_start, is_plain, open_utf8, parser
from coconino.scratch import scratch_folder
from coconino.sql.duckdb_text import quote_text
from coconino.storage.files import File

LINES, ARRAY, VALUES = "lines", "array", "unstructured"
_BLOCK = 4 << 20
_EDGE = 1 << 16  # the bytes at each end in which a FeatureCollection's other members are sought
_USUAL_RECORD = 16 << 20
_LARGEST_RECORD = (1 << 32) - 16
_AROUND_A_LINE = " \t\r\n,\x1e\ufeff"  # lines cut from an array keep their commas, and RFC 8142 starts each with RS
_BOM = "\ufeff".encode()


class Piece(NamedTuple):
    """A range of a file that one task reads, and the SQL steps that turn its texts into records."""

    layout: str
    start: int = 0
    stop: int | None = None
    largest: int = _USUAL_RECORD  # DuckDB's buffers are twice the size of the largest record that it allows
    steps: tuple[str, ...] = ()  # SQL expressions that make records of `text`, one after another
    first: int = 0  # how many records of the file come before it


class JsonLayout(NamedTuple):
    """One way to find a file's records, as the pieces that it cuts the file into."""

    pieces: list[Piece]
    outer: Any = None  # the FeatureCollection around the records, without them
    is_lines: bool = False  # whether the file looks as if each line were meant to be a record


class BadLine(BadFile):
    """A line of a JSON Lines file is not a record."""


def _line_pieces(file: File, start: int, stop: int) -> list[Piece]:
    cuts = [start]
    with file.open() as stream:
        while cuts[-1] + _BLOCK < stop:
            stream.seek(cuts[-1] + _BLOCK)
            while (rest := stream.readline(_BLOCK)) and not rest.endswith(b"\n"):
                pass
            cuts.append(min(stream.tell(), stop))
    return [Piece(LINES, *ends) for ends in itertools.pairwise([*cuts, stop]) if ends[0] < ends[1]]


def _collection(file: File, head: bytes) -> tuple[int, int, Any] | None:
    """Where the array of a FeatureCollection seems to start and stop, and the collection without it."""
    if (opening := re.search(rb'"features"\s*:\s*\[', head)) is None:
        return None
    with file.open() as stream:
        offset = stream.seek(max(opening.end(), file.size - _EDGE))
        tail = stream.read()
    for closing in re.finditer(rb'\](?=\s*(,\s*"|\}\s*$))', tail):
        with suppress(ValueError, RecursionError):
            if (outer := json.loads(head[: opening.end()] + tail[closing.start() :])).get("features") == []:
                return opening.end() - 1, offset + closing.end(), outer
    return None


def layouts(file: File, encoding: str, finds_features: bool) -> Iterator[JsonLayout]:
    """The ways in which the file may be laid out, fastest first. Only reading all of it proves one right."""
    with open_utf8(file, encoding) as stream:
        text = decoded_start(head := stream.read(_EDGE))
    size, plain = file.size, is_plain(file.path, encoding)
    largest = min(size + 16, _LARGEST_RECORD) if plain else 1 << 30
    sizes = sorted({min(largest, _USUAL_RECORD), largest})
    if finds_features and plain and text.lstrip().startswith("{") and (found := _collection(file, head)):
        start, stop, outer = found
        if re.match(rb"[ \t\r]*\n", head[start + 1 :]):
            yield JsonLayout(_line_pieces(file, start + 1, stop - 1), outer)
        yield from (JsonLayout([Piece(ARRAY, start, stop, each)], outer) for each in sizes)
    if text.lstrip().startswith("["):
        yield from (JsonLayout([Piece(ARRAY, largest=each)]) for each in sizes)
    lines = [line for each in text.split("\n")[:20] if (line := each.strip(_AROUND_A_LINE))]
    is_opened = bool(lines) and lines[0].endswith(("{", "["))
    is_lines = not is_opened and any(line[0] + line[-1] == "{}" for line in lines)
    yield JsonLayout(_line_pieces(file, 0, size) if plain else [Piece(LINES)], is_lines=is_lines)
    yield JsonLayout([Piece(VALUES, largest=largest)])


def _blocks(file: File, encoding: str, piece: Piece) -> Iterator[bytes]:
    with open_utf8(file, encoding) as stream:
        if piece.start:
            stream.seek(piece.start)
        if piece.stop is None:
            while block := stream.read(_BLOCK):
                yield block + stream.readline() if piece.layout == LINES else block
        else:
            step = piece.stop - piece.start if piece.layout == LINES else _BLOCK
            yield from (stream.read(min(step, piece.stop - start)) for start in range(piece.start, piece.stop, step))


def _lines(block: bytes) -> pa.Array:
    import pyarrow.compute as pc

    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == (10 if b"\n" in block else 13)) + 1
    offsets = np.concatenate([[0], ends[ends < len(block)], [len(block)]])
    lines = pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, [None, *map(pa.py_buffer, (offsets, block))])
    try:
        lines.validate(full=True)
    except pa.ArrowInvalid:
        raise BadFile(NOT_UTF8) from None
    return pc.utf8_trim(lines, _AROUND_A_LINE)


def texts(file: File, encoding: str, piece: Piece) -> Iterator[pa.Array]:
    """Each record's text. A blank line gives an empty one."""
    if piece.layout == LINES:
        yield from map(_lines, _blocks(file, encoding, piece))
        return
    # DuckDB reads only whole files, in UTF-8 and with no byte order mark.
    with scratch_folder() as folder, parser() as cursor:
        with open(copy := os.path.join(folder, "records"), "wb") as stream:
            for number, block in enumerate(_blocks(file, encoding, piece)):
                stream.write((block if number else block.removeprefix(_BOM)).replace(b"\x1e", b" "))
        options = f"format = '{piece.layout}', maximum_object_size = {piece.largest}"
        try:
            rows = cursor.sql(f"SELECT json::VARCHAR FROM read_json_objects({quote_text(copy)}, {options})")
            yield from (batch[0] for batch in rows.to_arrow_reader(8192))
        except (duckdb.Error, OSError) as error:
            found = re.search(r"at byte \d+ in [\w/ ]+: ([^.]+)", str(error))
            raise BadFile(f"it is truncated or is not JSON{f' ({found[1]})' if found else ''}") from None


def bad_line(file: File, encoding: str) -> BadLine:
    """The error for the first line that is not a JSON object, once it is known that there is one."""
    with open_utf8(file, encoding) as stream:
        for number, raw in enumerate(stream, 1):
            try:
                if (line := raw.decode().strip(_AROUND_A_LINE)) and not isinstance(json.loads(line), (dict, list)):
                    raise ValueError
            except (ValueError, RecursionError):
                return BadLine(
                    f"line {number} is not a whole JSON object: {line[:60]}. "
                    "Mend it, or set the option mode to PERMISSIVE or DROPMALFORMED"
                )
    return BadLine("its records are not all JSON objects")
