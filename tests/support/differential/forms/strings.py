"""Text, bytes, patterns and JSON."""

import random

from differential import random_texts
from differential.values import quoted, split


def _drawn(count, draw, *arguments):
    chance = random.Random(0)
    return [random_texts.literal(draw(chance, *arguments)) for _ in range(count)]


POOLS = {
    "regex": quoted(
        split(
            r"l ; , ; \\d+ ; \\d* ; [a-z]+ ; (\\w+) (\\w+) ; ^a ; e$ ; \\s+ ; . ; \\. ; (?i)HELLO ; (l)|(o) ; \\b ; "
            r"\\p{L}+ ; a*? ; (\\d+)-(\\d+) ; [^a-c] ; ( ; $"
        )
        + [""]
    ),
    "random regex": _drawn(2000, random_texts.regex),
    "subject": _drawn(300, random_texts.subject),
    "replacement": quoted(["", "", "#", "$1", "<$0>", r"\\$", "$9", "$01$10", r"a\\\\b", "$"]),
    "random like": _drawn(200, random_texts.like_pattern),
    "random json": _drawn(500, random_texts.json_text),
    "random path": _drawn(100, random_texts.json_path),
    "whole field": _drawn(100, random_texts.format_field, "dddxXos"),
    "real field": _drawn(200, random_texts.format_field, "ffffeEg"),
    "text field": _drawn(60, random_texts.format_field, "sssSb"),
    "number format": quoted(split("# ; 0.00 ; #,###.## ; #.00 ; 000 ; 0.0% ; $#,##0.00 ; .##") + [""]),
    "delimiter": quoted(["", " ", ",", "a", "aa", "ab", "-", ".", "é", "😀", "0"]),
    "escape": quoted(["!", "%", "a", "é"]),
    "bytes": split("X'FEFF0041' ; X'FFFE4100' ; X'D83DDE00' ; X'00000041' ; X'E9' ; X'616263' ; X''"),
    "like pattern": quoted(["%", "a%", "%l_o%", "_", "", r"%\\%%", r"a\\_b", r"a\\b", "h%", "%É%"]),
    "text format": quoted(split("%s ; %d ; %5d| ; %-6s| ; %05d ; %.2f ; %,d ; %f ; %x ; %s and %s ; 100%% ; %e")),
    "json": quoted(
        [
            *('{"a": "x", "b": {"c": [1, 2.50]}}', '{"a": null}', '{"a": 1e3, "b": true, "a b": 12345678901234567890}'),
            *('[1, "two", {"a": 3}]', "[]", "{}", '"text"', "12", "", "{bad", '{"a": 1} x', r'{"a": "\\u00e9\\n"}'),
        ]
    ),
    "json path": quoted(split("$ ; $.a ; $.b ; $.b.c ; $.b.c[1] ; $[0] ; $[2].a ; $.z ; a")),
    "charset": quoted(split("UTF-8 ; utf-8 ; UTF-16 ; ISO-8859-1 ; US-ASCII ; UTF-16BE ; UTF-16LE ; UTF-32 ; utf8")),
    "bits": split("0 ; 224 ; 256 ; 384 ; 512 ; 7"),
    "code": quoted(split("YWJj ; YQ== ; YQ ; 4142 ; abc ; zz ; w6k= ; YQ= ; Y Q! ; YQ==YQ ; a ; YWJj= ; YWJ==") + [""]),
}
WEIGHTS = {}
_OF_TEXT = "upper ucase lower lcase initcap trim ltrim rtrim btrim reverse md5 sha sha1 base64 hex"
_LENGTHS = "length len char_length character_length octet_length bit_length ascii"
FORMS = {
    "text": [
        *(f"{name}(<text>)" for name in _OF_TEXT.split()),
        *split(
            "<text> || <text> ; concat(<any>, <text>, <text>) ; concat_ws(<text>, <any>, <text>) ; "
            "concat_ws(<text>, <array>) ; btrim(<text>, <text>) ; trim(BOTH <text> FROM <text>) ; "
            "trim(LEADING <text> FROM <text>) ; trim(TRAILING <text> FROM <text>) ; chr(<whole>) ; char(<whole>) ; "
            "substr(<text>, <position>) ; substring(<text>, <position>, <position>) ; left(<text>, <position>) ; "
            "right(<text>, <position>) ; lpad(<text>, <count!>) ; lpad(<text>, <count!>, <text>) ; "
            "rpad(<text>, <count!>, <text>) ; repeat(<text>, <count!>) ; space(<count!>) ; hex(<number>) ; "
            "substring_index(<text>, <text>, <position>) ; replace(<text>, <text>) ; replace(<text>, <text>, <text>) ; "
            "translate(<text>, <text>, <text>) ; overlay(<text> PLACING <text> FROM <position>) ; "
            "overlay(<text>, <text>, <position>, <position>) ; split_part(<text>, <text>, <position>) ; "
            "elt(<position>, <text>, <text>) ; sha2(<text>, <bits>) ; decode(<binary>, <charset>) ; "
            "format_number(<number>, <count!>) ; format_string(<text format>, <any>) ; "
            "printf(<text format>, <number>, <text>) ; regexp_replace(<text>, <regex>, <replacement>) ; "
            "regexp_extract(<text>, <regex>) ; regexp_extract(<text>, <regex>, 0) ; regexp_substr(<text>, <regex>) ; "
            "get_json_object(<json!>, <json path>) ; to_json(named_struct('a', <any>)) ; to_json(<array>) ; "
            "to_json(<map>) ; regexp_replace(<subject>, <random regex>, <replacement>) ; "
            "regexp_replace(<subject>, <regex>, <replacement>, <=size>) ; regexp_substr(<subject>, <random regex>) ; "
            "regexp_extract(<subject>, <random regex>, <count!>) ; get_json_object(<random json!>, <random path>) ; "
            "format_string(<whole field>, <whole>) ; format_string(<real field>, <double>) ; "
            "format_string(<text field>, <subject>) ; format_number(<number>, <number format>) ; "
            "substring_index(<subject>, <delimiter>, <position>) ; split_part(<subject>, <delimiter>, <position>) ; "
            "replace(<subject>, <delimiter>, <text>) ; translate(<subject>, <subject>, <subject>) ; "
            "btrim(<subject>, <subject>) ; reverse(<subject>) ; initcap(<subject>) ; decode(<bytes>, <charset>) ; "
            "concat_ws(<delimiter>) ; hex(<binary>) ; base64(<binary>) ; md5(<binary>)"
        ),
    ],
    "whole": [
        *(f"{name}(<text>)" for name in _LENGTHS.split()),
        *split(
            "instr(<text>, <text>) ; locate(<text>, <text>) ; locate(<text>, <text>, <position>) ; "
            "position(<text> IN <text>) ; position(<text>, <text>, <position>) ; levenshtein(<text>, <text>) ; "
            "find_in_set(<text>, <text>) ; regexp_count(<text>, <regex>) ; json_array_length(<json>) ; "
            "length(uuid()) ; "
            "regexp_count(<subject>, <random regex>) ; json_array_length(<random json>) ; "
            "levenshtein(<subject>, <subject>, nvl(<position!>, 2)) ; "
            "locate(<delimiter>, <subject>, <position>) ; "
            "find_in_set(<delimiter>, <subject>) ; octet_length(<binary>)"
        ),
    ],
    "boolean": split(
        "contains(<text>, <text>) ; startswith(<text>, <text>) ; endswith(<text>, <text>) ; "
        "<text> LIKE <like pattern> ; <text> NOT ILIKE <like pattern> ; <text> LIKE <like pattern> ESCAPE '_' ; "
        "<text> RLIKE <regex> ; rlike(<text>, <regex>) ; regexp(<text>, <regex>) ; regexp_like(<text>, <regex>) ; "
        "<subject> RLIKE <random regex> ; <subject> ILIKE <random like> ; "
        "<subject> LIKE <random like> ESCAPE <=escape> ; contains(<binary>, <binary>) ; startswith(<binary>, <text>)"
    ),
    "binary": split("encode(<text>, <charset>) ; unbase64(<code>) ; unhex(<code>) ; concat(<binary>, <binary>)"),
    "other": split(
        "substring(<binary>, <position>, <position>) ; left(<binary>, <position>) ; reverse(<binary>) ; "
        "lpad(<binary>, <count!>) ; rpad(<binary>, <count!>, <binary>) ; elt(<position>, <binary>, <binary>) ; "
        "overlay(<binary>, <binary>, <position>, <position>) ; decode(<whole>, <same>, <text>, <same>) ; "
        "decode(<text>, <same>, <number>)"
    ),
    "array": split(
        "split(<text>, <regex>) ; split(<text>, <regex>, <=size>) ; regexp_extract_all(<text>, <regex>, 0) ; "
        "regexp_extract_all(<text>, <regex>) ; json_object_keys(<json>) ; json_object_keys(<random json>) ; "
        "split(<subject>, <random regex>, <position>) ; regexp_extract_all(<subject>, <random regex>, 0)"
    ),
}
