"""Everyday and edge values of each type, as SQL, and the kinds of value that a form's slots ask for."""


def split(text):
    return [each.strip() for each in text.split(" ; ")]


def quoted(texts):
    return [f"'{each}'" for each in texts]


def typed(prefix, text):
    return [f"{prefix} '{each}'" for each in split(text)]


def cast_to(kind, text):
    return [f"CAST('{each}' AS {kind})" for each in split(text)]


# Clocks in America/Denver skip 02:00 on 2024-03-10, and repeat 01:00 on 2024-11-03.
_MOMENTS = (
    "2024-02-29 13:45:01.5 ; 1995-03-10 00:00:00 ; 2023-12-31 23:59:59.999999 ; 1969-12-31 23:59:58.25 ; "
    "1970-01-01 00:00:00 ; 2024-03-10 02:30:00 ; 2024-03-09 12:00:00 ; 2024-03-10 03:00:00 ; 2024-11-03 01:30:00 ; "
    "2024-11-02 01:30:00 ; 2024-11-03 12:00:00 ; 2021-01-03 00:00:00.001 ; 2024-01-31 08:05:09 ; "
    "1900-01-01 12:00:00 ; 2100-07-04 06:07:08 ; 1582-10-10 00:00:00 ; 0001-01-02 00:00:00 ; 9999-12-30 23:59:59"
)
_REALS = (
    "0 ; -0.0 ; 1 ; -1 ; 0.5 ; 1.5 ; 2.5 ; -2.5 ; 2.675 ; 0.1 ; 100 ; 1e-5 ; 1e7 ; 300.7 ; NaN ; Infinity ; -Infinity"
)

# A column's rows come from one pool, so they have one type.
POOLS = {
    "void": ["NULL"],
    "boolean": ["true", "false"],
    "tinyint": split("0Y ; 1Y ; -1Y ; 2Y ; 7Y ; 100Y ; 127Y ; -128Y"),
    "smallint": split("0S ; 1S ; -3S ; 12S ; 300S ; 32767S ; -32768S"),
    "int": split("0 ; 1 ; -1 ; 2 ; 3 ; -7 ; 10 ; 25 ; 64 ; 255 ; 2024 ; 100000 ; 2147483647 ; -2147483648"),
    "bigint": split(
        "0L ; 1L ; -1L ; 5L ; -15L ; 1700000005L ; 3000000000L ; 9007199254740993L ; 9223372036854775807L ; "
        "-9223372036854775808L"
    ),
    "float": cast_to("FLOAT", f"{_REALS} ; 1.1 ; 16777216 ; 3.4028235e38 ; 1e-30"),
    "double": [
        *cast_to("DOUBLE", f"{_REALS} ; 1700000000.123 ; 1.7976931348623157e308 ; 4.9e-324 ; 9.223372036854776e18"),
        *split("2.5D ; 1e3 ; 123456789.125D ; -0.25D ; 1e22 ; 0.30000000000000004D ; 2147483647.5D"),
    ],
    "decimal": split("0.5 ; 1.5 ; -2.5 ; 0.0 ; 12.25 ; 100.001 ; 0.05 ; 1700000000.123 ; 12345678901234567890 ; 3BD"),
    "decimal(10,2)": cast_to("DECIMAL(10,2)", "0 ; 1 ; 12.25 ; -0.35 ; 2.5 ; 99999999.99 ; -1234.56"),
    "decimal(38,18)": cast_to("DECIMAL(38,18)", "0 ; 1 ; -2.5 ; 3.141592653589793238 ; 1e-18 ; 98765432109876543210.5"),
    "decimal(38,0)": cast_to("DECIMAL(38,0)", f"0 ; 2 ; -7 ; 1e20 ; {'9' * 38}"),
    "words": quoted(
        [
            *("", " ", "a", "A", "l", "abc", "Hello world", " héLLo  wörld ", "a,b,,c", "a.b.c", "straße", "ΟΔΟΣ ΣΑ"),
            *(
                "İstanbul ǆ ﬁn",
                "日本語",
                "a😀b",
                "e\u0301e",
                "50% a_b",
                r"line\n",
                r"a\tb\r\nc",
                r"it\'s",
                r"a\\b",
                "12-3",
            ),
        ]
    ),
    "number text": quoted(
        [
            *("0", "1", "-1", "2", "7", "+3", " 12 ", "007", "12.5", "-0.5", ".5", "5.", "1e3", "1E-2", "300", "1.5d"),
            *("2147483648", "9223372036854775808", "1e40", "1e400", "NaN", "inf", "-Infinity", "0x1A", "1_000"),
            *("1,000", "", "1 2", "-", "12abc", r"\t4\n", "0.12345678901234567890123456789012345678901"),
        ]
    ),
    "boolean text": quoted(["true", "FALSE", "t", "n", "yes", " y ", "on", "0", "1"]),
    "date text": quoted(
        split(
            "2024-03-10 ; 1995-03-20 ; 2024-2-9 ; 2024-02 ; 2024 ; 2023-02-29 ; 2024-13-01 ; 2024-02-29 13:45:01.5 ; "
            "2024-02-29T13:45:01 ; 2024-02-29T13:45:01Z ; 2024-02-29 23:45:01-07:00 ; 2024-02-29 01:45+0530 ; "
            "2024-02-29 13:45:01 UTC ; 2024-07-01 00:30:00 Europe/Paris ; 2024-03-10 02:30:00 ; 2024-11-03 01:30:00 ; "
            "2024-02-29 13 ; 2024-02-29 13:45 ; 2024-02-29 24:00:00 ; 2024-02-29 1:2:3.123456789 ; 2024-02-29T ; "
            "20240229 ; 02/29/2024 ; 24-02-29 ; 0001-01-01 ; 12024-01-01 ; -0044-03-15 ; 2024-02-29 junk ; epoch"
        )
        + [" 2024-03-10 "]
    ),
    "binary": split("X'' ; X'41' ; X'616263' ; X'C3A9' ; X'00FF' ; X'3132' ; X'41FF42'"),
    "date": typed(
        "DATE",
        "2024-01-31 ; 2024-02-29 ; 2023-12-31 ; 1995-03-10 ; 1970-01-01 ; 1969-12-31 ; 2024-03-10 ; 2024-11-03 ; "
        "2021-01-03 ; 2023-02-28 ; 1582-10-10 ; 0001-01-02 ; 9999-12-30",
    ),
    "timestamp": typed("TIMESTAMP", f"{_MOMENTS} ; 2024-11-03 08:30:00Z ; 2024-11-03 07:30:00Z"),
    "timestamp_ntz": typed("TIMESTAMP_NTZ", _MOMENTS),
    "interval day": split("INTERVAL 1 DAY ; INTERVAL -3 DAYS ; INTERVAL '0' DAY ; INTERVAL 2 WEEKS"),
    "interval hour": split("INTERVAL 36 HOURS ; INTERVAL '1' HOUR ; INTERVAL -24 HOURS"),
    "interval second": split("INTERVAL 1.5 SECONDS ; INTERVAL -90 SECONDS ; INTERVAL 1 MICROSECOND"),
    "interval day to second": split(
        "INTERVAL 1 DAY 2 HOURS 3.5 SECONDS ; INTERVAL '-1 12:30:00.25' DAY TO SECOND ; INTERVAL '2 days 1 second'"
    ),
    "interval month": split("INTERVAL 1 MONTH ; INTERVAL -14 MONTHS ; INTERVAL '0' MONTH"),
    "interval year": split("INTERVAL 1 YEAR ; INTERVAL '-4' YEAR"),
    "array<int>": split(
        "array(3, 1, NULL, 3) ; array(5, 4, 6) ; array(1) ; array(0, -1, 2147483647) ; CAST(array() AS ARRAY<INT>)"
    ),
    "array<double>": split("array(1.5D, 0D, -0.0D) ; array(double('NaN'), 1D, NULL, double('NaN')) ; array(2.5D)"),
    "array<string>": split("array('b', NULL, 'a') ; array('é', 'B', '') ; array('1', '2', '1') ; array(string(NULL))"),
    "array<date>": split("array(DATE '2024-03-10', NULL) ; array(DATE '2024-01-31', DATE '1995-03-10')"),
    "array<array<int>>": split(
        "array(array(1, 2), array(3)) ; array(array(1, NULL), NULL) ; array(array(1), array(1))"
    ),
    "map<string,int>": split("map('a', 1, 'l', 2) ; map('1', int(NULL)) ; map('', 0, 'A', -1, 'abc', 3)"),
    "map<int,string>": split("map(1, 'a', 2, NULL) ; map(0, '7') ; map(3, 'x', -1, 'y')"),
    "struct": split(
        "named_struct('x', 1, 'y', 'z') ; named_struct('x', int(NULL), 'y', '') ; "
        "named_struct('x', 1, 'y', string(NULL)) ; named_struct('x', -2, 'y', '12')"
    ),
}
TYPED_POOLS = list(POOLS)
# For an argument that sizes a result, or is a position.
POOLS["size"] = split("0 ; 1 ; 2 ; 3 ; 5 ; 12 ; -1 ; -2 ; -20")
POOLS["size of another type"] = split("2L ; 3S ; 1Y ; -1L")

_WHOLE = ["int", "int", "int", "bigint", "bigint", "smallint", "tinyint"]
_DECIMAL = ["decimal", "decimal", "decimal(10,2)", "decimal(10,2)", "decimal(38,18)", "decimal(38,0)"]
_DURATION = ["interval day", "interval hour", "interval second", "interval day to second"]
_MONTHS = ["interval month", "interval year"]
# A slot names a pool, or one of these choices among pools.
KINDS = {
    "any": TYPED_POOLS,
    "whole": _WHOLE,
    "exact": _DECIMAL,
    "number": [*_WHOLE, *_DECIMAL, "double", "double", "double", "float", "number text", "number text"],
    "real": ["double", "double", "double", "float", "int", "decimal"],
    "text": ["words", "words", "words", "words", "number text", "date text"],
    "day": ["date", "date", "date", "timestamp", "timestamp_ntz", "date text"],
    "moment": ["timestamp", "timestamp", "timestamp_ntz", "timestamp_ntz", "date", "date text"],
    "duration": _DURATION,
    "interval": [*_DURATION, *_MONTHS],
    "position": ["size", "size", "size", "int", "size of another type"],
    "count": ["size", "size", "size", "size of another type"],
    "array": [name for name in POOLS if name.startswith("array")],
    "map": ["map<string,int>", "map<int,string>"],
}
# What the arrays hold, and what the maps have for keys.
MEMBERS = {
    "array<int>": "int",
    "array<double>": "double",
    "array<string>": "words",
    "array<date>": "date",
    "array<array<int>>": "array<int>",
    "map<string,int>": "words",
    "map<int,string>": "int",
}
CAST_TARGETS = split(
    "BOOLEAN ; TINYINT ; SMALLINT ; INT ; BIGINT ; FLOAT ; DOUBLE ; DECIMAL ; DECIMAL(5,2) ; DECIMAL(38,10) ; "
    "DECIMAL(3,3) ; STRING ; STRING ; BINARY ; DATE ; TIMESTAMP ; TIMESTAMP_NTZ ; INTERVAL DAY ; "
    "INTERVAL DAY TO SECOND ; INTERVAL MONTH"
)
