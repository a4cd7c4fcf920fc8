"""The encoding that a shapefile names for its text, in a .cpg file or in the header of its .dbf file."""

import codecs
import re

# dBase's language driver ids, by Windows code page. 87 is "ANSI", which ArcGIS and GDAL write for Western text.
_LANGUAGES = {
    "cp437": (1, 9, 11, 13, 15, 17, 21, 24, 25, 27),
    "cp850": (2, 10, 14, 16, 18, 20, 22, 26, 29, 37, 55),
    "cp852": (31, 34, 35, 64, 100, 135),
    "cp857": (107, 136),
    "cp737": (106, 134),
    "cp860": (36,),
    "cp861": (103,),
    "cp863": (28, 108),
    "cp865": (8, 23, 102),
    "cp866": (38, 101),
    "cp874": (80, 124),
    "cp932": (19, 123),
    "cp936": (77, 122),
    "cp949": (78, 121),
    "cp950": (79, 120),
    "cp1250": (200,),
    "cp1251": (201,),
    "cp1252": (3, 87, 88, 89),
    "cp1253": (203,),
    "cp1254": (202,),
    "cp1255": (125,),
    "cp1256": (126,),
    "cp1257": (204,),
    "mac-roman": (4,),
    "mac-cyrillic": (150,),
    "mac-latin2": (151,),
    "mac-greek": (152,),
}
# On Windows, where these files are made, the names stand for code pages that have more characters than the standards.
_WINDOWS_FORMS = {"shift_jis": "cp932", "gb2312": "gbk", "euc_kr": "cp949", "big5": "cp950", "utf-8-sig": "utf-8"}


def as_on_windows(encoding: str) -> str:
    return _WINDOWS_FORMS.get(encoding, encoding)


def of_language(driver_id: int) -> str | None:
    return next((name for name, ids in _LANGUAGES.items() if driver_id in ids), None)


def of_cpg(text: str) -> str | None:
    """Python's name for such as `UTF-8`, `1252`, `ANSI 1252`, `OEM 866`, `88591` or `SJIS`. None if it is not known."""
    if found := re.fullmatch(r"(?i)LDID/(\d+)", text):
        return of_language(int(found[1]))
    if found := re.fullmatch(r"(?i)(?:(?:ISO[-_ ]?)?8859[-_ ]?|2859(?=\d$))(\d+)", text):
        text = f"iso8859-{found[1]}"
    elif found := re.fullmatch(r"(?i)(?:ANSI|OEM|CP|WINDOWS|WIN)?[-_ ]?(\d+)", text):
        text = f"cp{found[1]}"
    try:
        "".encode(name := codecs.lookup(text).name)
    except (LookupError, ValueError):
        return None
    return as_on_windows(name)
