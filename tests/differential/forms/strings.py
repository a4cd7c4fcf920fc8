"""Text, bytes, patterns and JSON."""

from differential.values import quoted, split

POOLS = {
    "regex": quoted(
        split(
            r"l ; , ; \\d+ ; \\d* ; [a-z]+ ; (\\w+) (\\w+) ; ^a ; e$ ; \\s+ ; . ; \\. ; (?i)HELLO ; (l)|(o) ; \\b ; "
            r"\\p{L}+ ; a*? ; (\\d+)-(\\d+) ; [^a-c] ; ( ; $"
        )
        + [""]
    ),
    "replacement": quoted(["", "#", "$1", "<$0>", r"\\$", "$9"]),
    "like pattern": quoted(["%", "a%", "%l_o%", "_", "", r"%\\%%", r"a\\_b", r"a\\b", "h%", "%É%"]),
    "text format": quoted(split("%s ; %d ; %5d| ; %-6s| ; %05d ; %.2f ; %,d ; %f ; %x ; %s and %s ; 100%% ; %e")),
    "json": quoted(
        [
            *('{"a": "x", "b": {"c": [1, 2.50]}}', '{"a": null}', '{"a": 1e3, "b": true, "a b": 12345678901234567890}'),
            *('[1, "two", {"a": 3}]', "[]", "{}", '"text"', "12", "", "{bad", '{"a": 1} x', r'{"a": "\\u00e9\\n"}'),
        ]
    ),
    "json path": quoted(split("$ ; $.a ; $.b ; $.b.c ; $.b.c[1] ; $[0] ; $[2].a ; $.z ; a")),
    "charset": quoted(split("UTF-8 ; utf-8 ; UTF-16 ; ISO-8859-1 ; US-ASCII")),
    "bits": split("0 ; 224 ; 256 ; 384 ; 512 ; 7"),
    "code": quoted(split("YWJj ; YQ== ; YQ ; 4142 ; abc ; zz ; w6k=") + [""]),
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
            "to_json(<map>)"
        ),
    ],
    "whole": [
        *(f"{name}(<text>)" for name in _LENGTHS.split()),
        *split(
            "instr(<text>, <text>) ; locate(<text>, <text>) ; locate(<text>, <text>, <position>) ; "
            "position(<text> IN <text>) ; position(<text>, <text>, <position>) ; levenshtein(<text>, <text>) ; "
            "find_in_set(<text>, <text>) ; regexp_count(<text>, <regex>) ; json_array_length(<json>) ; length(uuid())"
        ),
    ],
    "boolean": split(
        "contains(<text>, <text>) ; startswith(<text>, <text>) ; endswith(<text>, <text>) ; "
        "<text> LIKE <like pattern> ; <text> NOT ILIKE <like pattern> ; <text> LIKE <like pattern> ESCAPE '_' ; "
        "<text> RLIKE <regex> ; rlike(<text>, <regex>) ; regexp(<text>, <regex>) ; regexp_like(<text>, <regex>)"
    ),
    "binary": split("encode(<text>, <charset>) ; unbase64(<code>) ; unhex(<code>) ; concat(<binary>, <binary>)"),
    "array": split(
        "split(<text>, <regex>) ; split(<text>, <regex>, <=size>) ; regexp_extract_all(<text>, <regex>, 0) ; "
        "regexp_extract_all(<text>, <regex>) ; json_object_keys(<json>)"
    ),
}
