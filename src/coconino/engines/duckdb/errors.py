"""DuckDB's errors as ours, in the user's terms."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import pyarrow as pa

from coconino import errors
from coconino.engines.duckdb.dialect import FUNCTION_PREFIX
from coconino.formats.csv.errors import csv_error
from coconino.sql.builtins.values import marked_failure
from coconino.sql.dialect.limits import TOO_DEEP
from coconino.sql.duckdb_text import ALIASES
from coconino.sql.trees import without_numbers

_SPATIAL_NAMES = {alias: data_type.typeName() for data_type, alias in ALIASES.items()}
UNEXPECTED = "The embedded engine could not run this query: "  # before a message of DuckDB's that we do not know
_NO_FUNCTION = re.compile(r"Function with name \"?(.*?)\"? does not exist")
# These start with the kind of error, since the rest of a message may quote a user's value.
_REFUSED_MEMORY = re.compile(r"Out of Memory Error: (?:Allocation failure|Failed to allocate block|ArrowBuffer)")
_OVER_LIMIT = re.compile(r"Out of Memory Error|TransactionContext Error: Failed to commit: .*(?:allocate|pin block)")
_FULL = "|".join(os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))
_TOO_DEEP = re.compile(r"[\w ]+ Error: Max(imum tree| expression) depth")
_NO_ROOM = re.compile(
    rf"(?:IO Error|TransactionContext Error|\[Errno).*(?:{_FULL})|Out of Memory Error: failed to offload"
)

_TO_GET_NULL = "Use a wider type, or the try_ form of the operation to get NULL."
# What DuckDB's own operators say of bad values, and our words for it.
_BAD_VALUES = {
    re.compile(pattern): words
    for pattern, words in {
        r"(?:Out of Range|Conversion|Invalid Input) Error: (?:Date out of range|Date and time not in|Interval value|"
        r"Timestamp (?:(?:microseconds )?out of range|difference)|Overflow in timestamp|Unable to convert TIMESTAMP|"
        r"Could not convert (?:DATE|Date|Day|Month|Timestamp)|Type INT32 with value \d+-\d\d-\d\d)": (
            "A date, timestamp or interval is out of range."
        ),
        r"Out of Range Error: Overflow in (\w+) of \w+ \((.*?)\)!": rf"Arithmetic overflow in \2. {_TO_GET_NULL}",
        r"Out of Range Error: Overflow (?:in|on) (?:SUM|HUGEINT)": "Arithmetic overflow in a sum. Use a wider type.",
        r"Out of Range Error: Overflow (?:in|on) ": f"Arithmetic overflow. {_TO_GET_NULL}",
        r"Conversion Error: Type \w+ with value (\S+) can't be cast": rf"The value \1 overflows. {_TO_GET_NULL}",
        r'Conversion Error: (?:Casting value|Could not \w+ \w+) "?([-\d.]+)"? to (?:type )?(DECIMAL\S+\))': (
            r"The value \1 does not fit in \2."
        ),
        r"Binder Error: DECIMAL type (?:width|scale)": "A decimal has 1 to 38 digits, and no more in its fraction.",
        r"Binder Error: (?:QUANTILE|The .quantile. argument)": "A percentile is a constant share from 0 to 1.",
        r"Binder Error: LIMIT/OFFSET cannot be negative": "LIMIT and OFFSET cannot be negative.",
        r"Invalid Input Error: Map keys must be unique": "A map cannot have the same key twice.",
        r"Invalid Input Error: Map keys can not be NULL": "A map cannot have NULL as a key.",
        r"Invalid Input Error: The map key list does not align": "A map needs as many values as keys.",
        r"Invalid Input Error: More than one row returned by a subquery": (
            "A subquery that is used as a value gave more than one row."
        ),
    }.items()
}


def _renamed(text: str, names: dict[str, str]) -> str:
    for name, ours in names.items():
        text = text.replace(name, ours)
    return text


def _missing_function(text: str) -> errors.CoconinoError | None:
    found = _NO_FUNCTION.search(text)
    return errors.AnalysisException(f"There is no function {found[1]}.") if found else None


def _translated(error: Exception) -> errors.CoconinoError:
    text = str(error)
    is_static = isinstance(error, (duckdb.BinderException, duckdb.CatalogException, duckdb.ParserException))
    error_type = errors.AnalysisException if is_static else errors.ExecutionError
    if (ours := errors.decode(text) or csv_error(text) or (_missing_function(text) if is_static else None)) is not None:
        return ours
    if (failure := marked_failure(text)) is not None:
        return errors.ExecutionError(failure)
    for pattern, words in _BAD_VALUES.items():
        if found := pattern.match(text):
            return error_type(found.expand(words))
    if isinstance(error, MemoryError) or _REFUSED_MEMORY.match(text):
        return errors.ExecutionError(errors.OUT_OF_MEMORY)
    if _TOO_DEEP.match(text):
        return errors.AnalysisException(TOO_DEEP)
    # What follows LINE is our SQL, not the user's.
    message = _renamed(without_numbers(re.split(r"\n+LINE \d+:", text)[0]), _SPATIAL_NAMES)
    message = re.sub(r"^[\w ]+ Error: ", "", message.replace(FUNCTION_PREFIX, "")).strip()
    if _NO_ROOM.match(text):
        message = f"The disk is full: {message.splitlines()[0].rstrip('.')}. Make room. Spill files go under TMPDIR."
    elif _OVER_LIMIT.match(text):
        message = f"Out of memory: {message.splitlines()[0].rstrip('.')}. Raise spark.driver.memory."
    else:
        message = UNEXPECTED + message
    return error_type(message)


@contextmanager
def our_errors() -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, OSError, MemoryError, pa.ArrowException) as error:  # an Arrow reader raises OSError
        raise _translated(error) from None
