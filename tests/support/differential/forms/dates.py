"""Dates, timestamps and intervals."""

from differential.values import CAST_TARGETS, quoted, split, typed

_INTERVAL_TYPES = split(
    "YEAR ; MONTH ; YEAR TO MONTH ; DAY ; HOUR ; MINUTE ; SECOND ; DAY TO HOUR ; DAY TO MINUTE ; DAY TO SECOND ; "
    "HOUR TO MINUTE ; HOUR TO SECOND ; MINUTE TO SECOND"
)
# Formats, each with text that fits it and text that nearly does.
_READINGS = {
    "yyyy-MM-dd": "2024-02-29 ; 2023-02-29 ; 2024-2-9 ; 0000-01-01 ; +12024-01-01 ; -0044-03-15 ; 2024-02-29 1",
    "yyyy-MM-dd HH:mm:ss": "2024-11-03 01:30:00 ; 2024-03-10 02:30:00 ; 2024-02-29 24:00:00 ; 2024-02-29 23:59:60",
    "yyyyMMddHHmm": "202402291345 ; 20240229134 ; 202413011345",
    "yyyyMMddHHmmssSSS": "20240229134501500",
    "yMd": "202429 ; 20240229",
    "M/d/yy h:mm a": "2/9/99 1:05 pm ; 12/31/24 12:00 AM ; 02/09/68 12:30 PM ; 2/9/24 13:05 PM ; 2/009/24 0:05 AM",
    "dd MMM yyyy": "09 Feb 2024 ; 09 FEB 2024 ; 09 February 2024 ; 31 Apr 2024 ; 09  Feb 2024",
    "MMMM d, y": "February 9, 2024 ; may 1, 44 ; Feb 9, 2024",
    "yyyy-DDD": "2024-366 ; 2023-366 ; 2024-000 ; 2024-60",
    "yyyy-MM-dd hh:mm": "2024-02-29 12:30 ; 2024-02-29 01:30 ; 2024-02-29 13:30",
    "HH:mm:ss.SSS": "13:45:01.5 ; 13:45:01.500 ; 13:45:01.5000 ; 13:45:01.",
    "yyyy-MM-dd HH:mm:ss.SSS": "2024-02-29 13:45:01.050 ; 2024-02-29 13:45:01.05",
    "MM-dd kk a": "02-28 24 AM ; 02-29 12 PM ; 02-28 13 AM",
    r"yyyy-MM-dd\'T\'HH:mm:ssXXX": "2024-02-29T13:45:01Z ; 2024-02-29t13:45:01+05:30 ; 2024-02-29T13:45:01+0530",
    "dd/MMM/yyyy:HH:mm:ss Z": "29/Feb/2024:13:45:01 -0700 ; 29/Feb/2024:13:45:01 Z ; 29/Feb/2024:13:45:01 +1900",
    "yyyy-MM-dd[ HH:mm[:ss]][ XXX]": "2024-02-29 ; 2024-02-29 13:45 ; 2024-02-29 13:45:01 +09:00 ; 2024-02-29 13",
}
POOLS = {
    "zone": quoted(
        split(
            "UTC ; America/Denver ; America/Denver ; Asia/Kolkata ; Europe/Paris ; +05:30 ; GMT-8 ; PST ; Z ; -3 ; "
            "UTC+1:30 ; Australia/Lord_Howe ; America/Sao_Paulo ; Etc/GMT+5 ; EST ; utc ; +19:00 ; Nowhere/Else"
        )
    ),
    "date format": quoted(
        split(
            "yyyy-MM-dd ; yyyy-MM-dd HH:mm:ss ; yyyy-M-d ; yyyy-MM ; yyyy ; yyyyMMdd ; MM/dd/yyyy ; yy-MM-dd ; "
            r"yyyy-MM-dd\'T\'HH:mm:ss ; yyyy-MM-dd HH:mm:ss.SSS ; yyyy-MM-dd HH:mm ; EEE, d MMM yyyy h:mm a ; "
            r"EEEE MMMM D ; HH:mm:ss.SSSSSS ; yyyy-MM-dd\'T\'HH:mm:ssXXX ; y QQQ q LLL ; S SS SSSSSSSSS k K DD F ; "
            r"X XX xxx Z ZZZZ ZZZZZ O ; VV ; yyyy[-MM] \'o\'\'clock\' % ; YYYY-ww ; yyyyy yyy"
        )
    ),
    "reading": [f"'{each}', '{pattern}'" for pattern, texts in _READINGS.items() for each in split(texts)],
    "odd date text": quoted(
        split(
            "2024-11-03T01:30:00 ; 2024-11-03 01:30:00-06 ; 2024-11-03 01:30:00 America/Denver ; +2024-02-29 ; "
            "2024-02-29 13:45:01+5:3 ; 2024-02-29 13:45:01 GMT+1 ; 2024-02-29 13:45:01.5PST ; 2024-02-29 13:45:01. ; "
            "2024-02-29 13:45:01 +18:01 ; 2024-02-29 13:45:01.5+0530 ; 2024-02-29 13:45Z ; 2024-02-29 13:45:60 ; "
            "2024-02-29Z ; 2024-02-29  13:45 ; 2024-02 13:45 ; 2024-02-30 00:00:00 ; 0000-02-29 ; -0001 ; 123456-1-1 ; "
            "999-01-01 ; 2024- ; 2024-002-01 ; 2024-02-29 13: ; 2024-02-29 013:45 ; 2024-02-29t13:45 ; 25:00 ; "
            "1883-11-18 12:01:00 ; 2024-02-2\u0669"
        )
    ),
    "interval text": quoted(
        split(
            r"1 ; -36 ; +007 ; 1.5 ; 1-2 ; -1-12 ; 1 2 ; 1 24 ; -1 2:3 ; 1 02:03:04.5 ; 100:30 ; 1:2:3.123456789 ; "
            r"1 day ; INTERVAL \'1\' DAY ; interval -\'-1-2\' year to month ; INTERVAL \'1:30\' HOUR TO MINUTE"
        )
    ),
    "interval literal": split(
        "INTERVAL '1-2' YEAR TO MONTH ; INTERVAL -'1 12' DAY TO HOUR ; INTERVAL '100:30' HOUR TO MINUTE ; "
        "INTERVAL '-0:01.5' MINUTE TO SECOND ; INTERVAL 1 YEAR -2 MONTHS ; INTERVAL 90 MINUTES ; "
        "INTERVAL '1 week -1 hour' ; INTERVAL 1 DAY 1 MINUTE ; INTERVAL 250 MILLISECONDS ; INTERVAL 200000 DAYS"
    ),
    "interval type": [f"INTERVAL {fields}" for fields in _INTERVAL_TYPES],
    "moment type": split("DATE ; TIMESTAMP ; TIMESTAMP_NTZ"),
    "any type": CAST_TARGETS,
    "nearby date": typed("DATE", "2024-01-31 ; 2024-02-29 ; 2024-03-10 ; 2024-03-12 ; 2023-12-31"),
    "nearby timestamp": typed("TIMESTAMP", "2024-11-02 01:30:00 ; 2024-11-03 08:30:00Z ; 2024-11-05 00:00:00"),
    "step": split(
        "INTERVAL 1 DAY ; INTERVAL -1 WEEK ; INTERVAL 1 MONTH ; INTERVAL -1 MONTH ; INTERVAL 5 HOURS ; "
        "INTERVAL 36 HOURS ; INTERVAL -25 HOURS ; INTERVAL 0 DAYS"
    ),
    "level": quoted(
        split(
            "year ; YYYY ; yy ; quarter ; month ; MM ; mon ; week ; day ; DD ; hour ; minute ; second ; millisecond ; "
            "microsecond ; days"
        )
    ),
    "unit": split("YEAR ; QUARTER ; MONTH ; WEEK ; DAY ; HOUR ; MINUTE ; SECOND ; MILLISECOND ; MICROSECOND"),
    "field": split(
        "YEAR ; QUARTER ; MONTH ; WEEK ; DAY ; DOW ; DOY ; HOUR ; MINUTE ; SECOND ; YEAROFWEEK ; DOW_ISO ; YRS ; M ; "
        "SECS ; EPOCH"
    ),
    "weekday": quoted(split("MO ; tue ; Sunday ; THU ; fr ; Tues ; xx")),
    "month": split("1 ; 2 ; 3 ; 11 ; 12 ; 13"),
    "day of month": split("1 ; 3 ; 10 ; 29 ; 31"),
    "hour": split("0 ; 1 ; 2 ; 23 ; 24"),
    "second": split("0 ; 1.5 ; 59.999999 ; 60 ; 60.5 ; -1"),
}
POOLS["field text"] = quoted(POOLS["field"])
WEIGHTS = {
    "<moment> + <interval>": 6,
    "<moment> - <interval>": 4,
    "<moment> - <moment>": 5,
    "date_trunc(<level>, <moment>)": 3,
    "date_format(<moment>, <date format>)": 4,
    "to_timestamp(<=reading>)": 3,
    "CAST(<moment> AS <=any type>)": 3,
    "CAST(<odd date text> AS <=moment type>)": 3,
}
_OF_A_DAY = "year quarter month day dayofmonth dayofweek dayofyear weekday weekofyear unix_date"
_PARTS = "2024, <month>, <day of month>, <hour>, <size>, <second>"
FORMS = {
    "whole": [
        *(f"{name}(<day>)" for name in _OF_A_DAY.split()),
        *(f"{name}(<moment>)" for name in split("hour ; minute ; second ; unix_seconds ; unix_millis ; unix_micros")),
        *split(
            "datediff(<day>, <day>) ; date_diff(<day>, <day>) ; timestampdiff(<=unit>, <moment>, <moment>) ; "
            "unix_timestamp(<moment>) ; unix_timestamp(<date text>, <date format>) ; to_unix_timestamp(<moment>) ; "
            "unix_timestamp(<=reading>) ; <interval> div <interval>"
        ),
    ],
    "number": split(
        "extract(<=field> FROM <moment>) ; extract(<=field> FROM <interval>) ; date_part(<=field text>, <moment>) ; "
        "datepart(<=field text>, <moment>) ; months_between(<moment>, <moment>) ; sign(<interval>) ; "
        "months_between(<moment>, <moment>, <boolean>)"
    ),
    "day": split(
        "date_add(<day>, <position>) ; dateadd(<day>, <position>) ; date_sub(<day>, <position>) ; <day> + <position> ; "
        "<day> - <position> ; add_months(<day>, <position>) ; last_day(<day>) ; next_day(<day>, <weekday>) ; "
        "trunc(<day>, <level>) ; to_date(<moment>) ; to_date(<date text>, <date format>) ; to_date(<=reading>) ; "
        "make_date(<int>, <size>, <size>) ; date_from_unix_date(<whole>) ; try_to_date(<odd date text>) ; "
        "try_to_date(<=reading>)"
    ),
    "moment": split(
        "<moment> + <interval> ; <moment> - <interval> ; <interval> + <moment> ; date_trunc(<level>, <moment>) ; "
        "timestampadd(<=unit>, <position>, <moment>) ; to_timestamp(<moment>) ; to_timestamp_ntz(<moment>) ; "
        "to_timestamp(<date text>, <date format>) ; try_to_timestamp(<date text>) ; timestamp_seconds(<number>) ; "
        "timestamp_millis(<whole>) ; timestamp_micros(<whole>) ; from_utc_timestamp(<moment>, <zone>) ; "
        "to_utc_timestamp(<moment>, <zone>) ; make_timestamp(<int>, <size>, <size>, <size>, <size>, <number>) ; "
        "try_add(<moment>, <interval>) ; try_subtract(<moment>, <interval>) ; to_timestamp(<=reading>) ; "
        "to_timestamp_ntz(<=reading>) ; try_to_timestamp(<=reading>) ; to_timestamp_ltz(<moment>) ; "
        f"make_timestamp({_PARTS}, <zone>) ; make_timestamp_ntz({_PARTS}) ; make_timestamp_ltz({_PARTS}) ; "
        f"try_make_timestamp({_PARTS}) ; convert_timezone(<zone>, <zone>, <moment>) ; "
        "convert_timezone(<zone>, <moment>) ; CAST(<odd date text> AS <=moment type>) ; "
        "try_cast(<odd date text> AS <=moment type>) ; CAST(<date text> AS <=moment type>) ; "
        "CAST(<moment> AS <=moment type>) ; <moment> + <=interval literal>"
    ),
    "interval": split(
        "<moment> - <moment> ; <interval> + <same> ; <interval> - <interval> ; <interval> * <number> ; "
        "<number> * <interval> ; <interval> / <number> ; - <interval> ; abs(<interval>) ; <=interval literal> ; "
        "make_dt_interval(<position>, <position>, <position>, <number>) ; make_dt_interval(<position>) ; "
        "make_ym_interval(<position>, <position>) ; try_multiply(<interval>, <number>) ; "
        "try_divide(<interval>, <number>) ; CAST(<interval text> AS <=interval type>) ; "
        "try_cast(<interval text> AS <=interval type>) ; CAST(<number> AS <=interval type>) ; "
        "try_cast(<number> AS <=interval type>) ; CAST(<interval> AS <=interval type>)"
    ),
    "text": split(
        "date_format(<moment>, <date format>) ; from_unixtime(<whole>) ; from_unixtime(<whole>, <date format>) ; "
        "dayname(<day>) ; monthname(<day>) ; CAST(<interval> AS STRING) ; CAST(<moment> AS STRING) ; "
        "CAST(<=interval literal> AS STRING) ; current_timezone()"
    ),
    "other": split(
        "CAST(<moment> AS <=any type>) ; try_cast(<moment> AS <=any type>) ; CAST(<interval> AS <=any type>) ; "
        "try_cast(<interval> AS <=any type>) ; sequence(<nearby date!>, <nearby date!>) ; "
        "sequence(<nearby date!>, <nearby date!>, <=step>) ; sequence(<nearby timestamp!>, <nearby timestamp!>) ; "
        "sequence(<nearby timestamp!>, <nearby timestamp!>, <=step>)"
    ),
    "aggregate": split("sum(<interval>) ; avg(<interval>)"),
    "boolean": [
        "current_date() = curdate() AND now() = current_timestamp()",
        "localtimestamp() = CAST(now() AS TIMESTAMP_NTZ) AND DATE 'tomorrow' = current_date() + 1",
        "date_format(CAST('1:30' AS TIMESTAMP), 'HH:mm') = '01:30'",
    ],
}
