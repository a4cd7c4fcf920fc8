"""Random regular expressions, subjects, JSON and formats. Each function draws one from a `random.Random`."""

# ruff: noqa: SIM905

_LITERALS = [*"aaabbc01 _-,Aé", *r"\. \n \r \t \x41 \u00e9 \0141 \\ \$ \Qa.\E ] } É 😀 ß k \cJ \x{1F600} #".split()]
_SETS = r"""
    . . . \d \d \D \w \w \W \s \s \S \h \H \v \V \R [ab] [^a] [a-c] [^a-c\d] [\w-] [-a] [a\-c] []a] [^]a] [A-Z] [^\s]
    [\S\n] [\W_] [a[0-9]] [a-z&&[^b]] [\w&&\D] [^a[^b]] [[:alpha:]] [à-ÿ] [^\x00-\x7F] [.$^] [a&b] \p{L} \P{L} \pL
    \p{Lu} \p{Ll} \p{Alpha} \p{Lower} \P{Upper} \p{Punct} \p{Space} \p{IsLatin} \p{IsAlphabetic} \p{So} \p{M} \p{C}
    [^\p{L}\p{N}] \p{InCombiningDiacriticalMarks} [\ud800-\udfff] [😀-😎] \p{IsLowercase}
""".split()
_ANCHORS = r"^ ^ $ $ \b \b \B \A \z \Z".split()
_FLAGS = "(?i) (?i) (?m) (?m) (?s) (?x) (?d) (?iu) (?U) (?-i) (?ms)".split()
_OPENINGS = "( ( ( ( (?: (?: (?i: (?> (?= (?! (?<= (?<! (?<name>".split()
_QUANTIFIERS = "* * + + + ? ? {2} {0,2} {1,} {1,2} {0} *? +? ?? {1,2}? *+ ++ ?+".split()
_MISTAKES = [*"()[{*\\", "\\1", "\\1", "\\2", "\\k<name>", "\\y", "{2,1}", "[b-a]", "(?P<a>"]


def regex(chance, depth=2):
    def piece():
        draw = chance.random()
        if draw < 0.12:
            return chance.choice(_ANCHORS)
        if draw < 0.16:
            return chance.choice(_FLAGS if draw < 0.145 else _MISTAKES)
        if draw < 0.38 and depth:
            atom = f"{chance.choice(_OPENINGS)}{regex(chance, depth - 1)})"
        else:
            atom = chance.choice(chance.choice([_LITERALS, _SETS]))
        return atom + (chance.choice(_QUANTIFIERS) if chance.random() < 0.35 else "")

    options = ["".join(piece() for _ in range(chance.choice([0, *[1, 1, 2, 2, 3] * 4]))) for _ in range(2)]
    flags = chance.choice(_FLAGS) if depth == 2 and chance.random() < 0.15 else ""
    return flags + ("|".join(options) if chance.random() < 0.2 else options[0])


def subject(chance):
    characters = [*"aaaabbbc001  _-,.AB"]
    if chance.random() < 0.5:
        characters += ["\n", "\n", "\r\n", *"\r\t\v\x85\u2028\xa0éÉß\u0301\u212a😀日$\\]"]
    return "".join(chance.choices(characters, k=chance.randrange(9)))


def like_pattern(chance):
    return "".join(chance.choices([*"%%%___aab1 É!😀", "\\%", "\\_", "\\\\", "!!", "!%", "\\"], k=chance.randrange(5)))


_JSON_SCALARS = r"""
    1 -7 0 -0 2.50 -0.0 1e3 1E-2 0.00012 12345678.5 9999999.5 0.001 12345678901234567890123 1e400 0.1234567890123456789
    true false null null "x" "" "1e3" "é😀" "\u00e9\n\/" "\ud83d\ude00" "\u001f" "it's" "a,]" "\"a\"" "[nan"
""".split()
_JSON_ODDITIES = [*r"""'x' 'a"b\'' NaN -Infinity 01 1. +1 "\'" "\x" "\ud800" tru""".split(), '"a\nb"']


def json_text(chance, depth=3):
    draw = chance.random()
    if not depth or draw < (0.05 if depth == 3 else 0.4):
        text = chance.choice(_JSON_ODDITIES if chance.random() < 0.03 else _JSON_SCALARS)
    else:
        items = [json_text(chance, depth - 1) for _ in range(chance.randrange(4))]
        if is_object := chance.random() < 0.6:
            names = [*['"a"', '"a"', '"b"', '"b"', '"a b"', '"é"'] * 5, "'a'", r'"\u0061"']
            items = [f"{chance.choice(names)}{chance.choice([':', ': '])}{each}" for each in items]
        text = chance.choice([",", ", ", "\n,"]).join(items) + ("," if chance.random() < 0.02 else "")
        text = f"{{{text}}}" if is_object else f"[{text}]"
    return text + (chance.choice([" ", " x", ",", "]", "1"]) if depth == 3 and chance.random() < 0.1 else "")


def json_path(chance):
    steps = [*[".a", ".a", ".b", "['a']", "[0]", "[1]", "[*]"] * 4, ".a b", ".é", ".*", ". a", "[-1]", "['a?']", "."]
    return "$" + "".join(chance.choices(steps, k=chance.choice([0, 1, 1, 1, 2, 2, 3])))


def format_field(chance, letters):
    index = chance.choice(["1$", "2$"]) if chance.random() < 0.05 else ""
    flags = "".join(chance.choices("--00,,+ (#", k=chance.choice([0, 0, 0, 1, 1, 2])))
    width = chance.choice(["", "", "1", "6", "14"])
    has_precision = chance.random() < (0.7 if "f" in letters else 0.1)
    precision = chance.choice([".0", ".1", ".2", ".3", ".10", ".20"]) if has_precision else ""
    return f"%{index}{flags}{width}{precision}{chance.choice(letters)}"


def literal(text):
    """The text as a string of Spark's SQL, on one line."""
    escapes = {"\\": "\\\\", "'": "\\'"}
    written = (escapes.get(each, each if each.isprintable() else f"\\u{ord(each):04x}") for each in text)
    return f"'{''.join(written)}'"
