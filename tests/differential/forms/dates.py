"""Dates, timestamps and intervals."""

from differential.values import quoted, split

POOLS = {
    "zone": quoted(split("UTC ; America/Denver ; Asia/Kolkata ; Europe/Paris ; +05:30 ; GMT-8 ; PST ; Nowhere/Else")),
    "date format": quoted(
        split(
            "yyyy-MM-dd ; yyyy-MM-dd HH:mm:ss ; yyyy-M-d ; yyyy-MM ; yyyy ; yyyyMMdd ; MM/dd/yyyy ; yy-MM-dd ; "
            r"yyyy-MM-dd\'T\'HH:mm:ss ; yyyy-MM-dd HH:mm:ss.SSS ; yyyy-MM-dd HH:mm ; EEE, d MMM yyyy h:mm a ; "
            "EEEE MMMM D ; HH:mm:ss.SSSSSS"
        )
    ),
    "level": quoted(split("year ; YYYY ; quarter ; month ; MM ; week ; day ; DD ; hour ; minute ; second ; days")),
    "unit": split("YEAR ; QUARTER ; MONTH ; WEEK ; DAY ; HOUR ; MINUTE ; SECOND ; MILLISECOND ; MICROSECOND"),
    "field": split("YEAR ; QUARTER ; MONTH ; WEEK ; DAY ; DOW ; DOY ; HOUR ; MINUTE ; SECOND"),
    "weekday": quoted(split("MO ; tue ; Sunday ; xx")),
}
POOLS["field text"] = quoted(POOLS["field"])
WEIGHTS = {"<moment> + <interval>": 6, "<moment> - <interval>": 4, "<moment> - <moment>": 5}
_OF_A_DAY = "year quarter month day dayofmonth dayofweek dayofyear weekday weekofyear unix_date"
FORMS = {
    "whole": [
        *(f"{name}(<day>)" for name in _OF_A_DAY.split()),
        *(f"{name}(<moment>)" for name in split("hour ; minute ; second ; unix_seconds ; unix_millis ; unix_micros")),
        *split(
            "datediff(<day>, <day>) ; date_diff(<day>, <day>) ; timestampdiff(<=unit>, <moment>, <moment>) ; "
            "unix_timestamp(<moment>) ; unix_timestamp(<date text>, <date format>) ; to_unix_timestamp(<moment>)"
        ),
    ],
    "number": split(
        "extract(<=field> FROM <moment>) ; extract(<=field> FROM <interval>) ; date_part(<=field text>, <moment>) ; "
        "datepart(<=field text>, <moment>) ; months_between(<moment>, <moment>)"
    ),
    "day": split(
        "date_add(<day>, <position>) ; dateadd(<day>, <position>) ; date_sub(<day>, <position>) ; <day> + <position> ; "
        "<day> - <position> ; add_months(<day>, <position>) ; last_day(<day>) ; next_day(<day>, <weekday>) ; "
        "trunc(<day>, <level>) ; to_date(<moment>) ; to_date(<date text>, <date format>) ; "
        "make_date(<int>, <size>, <size>) ; date_from_unix_date(<whole>)"
    ),
    "moment": split(
        "<moment> + <interval> ; <moment> - <interval> ; <interval> + <moment> ; date_trunc(<level>, <moment>) ; "
        "timestampadd(<=unit>, <position>, <moment>) ; to_timestamp(<moment>) ; to_timestamp_ntz(<moment>) ; "
        "to_timestamp(<date text>, <date format>) ; try_to_timestamp(<date text>) ; timestamp_seconds(<number>) ; "
        "timestamp_millis(<whole>) ; timestamp_micros(<whole>) ; from_utc_timestamp(<moment>, <zone>) ; "
        "to_utc_timestamp(<moment>, <zone>) ; make_timestamp(<int>, <size>, <size>, <size>, <size>, <number>) ; "
        "try_add(<moment>, <interval>)"
    ),
    "interval": split(
        "<moment> - <moment> ; <interval> + <same> ; <interval> - <interval> ; <interval> * <number> ; "
        "<number> * <interval> ; <interval> / <number> ; - <interval> ; abs(<interval>) ; "
        "make_dt_interval(<position>, <position>, <position>, <number>)"
    ),
    "text": split(
        "date_format(<moment>, <date format>) ; from_unixtime(<whole>) ; from_unixtime(<whole>, <date format>) ; "
        "dayname(<day>) ; monthname(<day>) ; CAST(<interval> AS STRING) ; current_timezone()"
    ),
    "boolean": ["current_date() = curdate() AND now() = current_timestamp()"],
}
