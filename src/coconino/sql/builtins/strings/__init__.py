"""Spark's functions of text and bytes."""

from coconino.sql.builtins.strings import (  # noqa: F401  (importing them fills BUILTINS)
    building,
    encodings,
    format_number,
    format_string,
    json_reading,
    json_writing,
    letter_case,
    regexes,
    searching,
    slicing,
)
