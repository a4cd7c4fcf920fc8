"""Arithmetic and mathematical functions."""

from differential.values import split

POOLS = {"places": split("0 ; 1 ; 2 ; 5 ; 20 ; -1 ; -2 ; -10")}
_OPERATORS = [f"<number> {sign} <number>" for sign in ("+", "-", "*", "/", "%", "DIV")]
WEIGHTS = dict.fromkeys(_OPERATORS, 10) | {"round(<number>, <=places>)": 5, "bround(<number>, <=places>)": 2}
_INEXACT = (
    "sqrt cbrt exp expm1 ln log log10 log1p log2 sin cos tan cot sec csc asin acos atan sinh cosh tanh asinh acosh "
    "atanh degrees radians"
)
FORMS = {
    "number": [
        *_OPERATORS,
        *(f"{name}(<number>, <number>)" for name in split("mod ; pmod ; div ; try_add ; try_subtract ; try_multiply")),
        *split(
            "try_divide(<number>, <number>) ; try_mod(<number>, <number>) ; - <number> ; + <number> ; abs(<number>) ; "
            "negative(<number>) ; positive(<number>) ; sign(<number>) ; signum(<number>) ; floor(<number>) ; "
            "ceil(<number>) ; ceiling(<number>) ; floor(<number>, <=places>) ; ceil(<number>, <=places>) ; "
            "round(<number>) ; round(<number>, <=places>) ; bround(<number>) ; bround(<number>, <=places>) ; "
            "rint(<number>) ; nanvl(<real>, <real>)"
        ),
    ],
    "whole": split(
        "<whole> & <whole> ; <whole> | <whole> ; <whole> ^ <whole> ; ~ <whole> ; shiftleft(<whole>, <whole>) ; "
        "shiftright(<whole>, <whole>) ; bit_count(<whole>) ; factorial(<position>) ; "
        "width_bucket(<real>, <real>, <real>, <position>)"
    ),
    "boolean": ["isnan(<real>)"],
    "other": [
        *(f"{name}(<real>)" for name in _INEXACT.split()),
        *(f"{name}(<real>, <real>)" for name in ("pow", "power", "atan2", "hypot", "log")),
        *split("pi() * <real> ; e() * <real> ; bin(<whole>) ; rand() < 1 AND random() >= 0 AND randn() < 99"),
    ],
}
