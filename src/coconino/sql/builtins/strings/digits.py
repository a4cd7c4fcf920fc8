"""Numbers as Java writes them, in SQL and in Python."""

from decimal import Decimal

from coconino.sql.builtins.casts.cast import cast
from coconino.sql.builtins.in_python import in_python
from coconino.sql.builtins.values import STRING, Value, fill


def grouped(digits: str, size: int = 3) -> str:
    """Digits with commas between their groups."""
    first = len(digits) % size or size
    return ",".join([digits[:first], *(digits[at : at + size] for at in range(first, len(digits), size))])


def grouped_sql(number: Value) -> Value:
    """A number's text, with commas between the thousands."""
    commas = r"reverse(regexp_replace(reverse(split_part($0, '.', 1)), '(\d{3})\B', '\1,', 'g'))"
    return fill(rf"{commas} || regexp_extract($0, '\..*')", STRING, number)


def plain_sql(number: Value) -> Value:
    """The digits of an integer or a decimal, never with an exponent."""
    return cast(number, STRING, attempt=True)


def scientific_sql(number: Value) -> Value:
    """`BigDecimal.toString`: a decimal under 0.000001 has an exponent, if it has more than six places."""
    template = f"CASE WHEN starts_with(ltrim($0, '-'), '0.000000') THEN {_big_decimal_text.sql}($0) ELSE $0 END"
    return fill(template, STRING, plain_sql(number))


@in_python(STRING)
def _big_decimal_text(plain: str) -> str:
    return str(Decimal(plain))
