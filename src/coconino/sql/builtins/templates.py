"""Rules that need only implicit casts and one piece of DuckDB's SQL."""

from coconino.errors import AnalysisException
from coconino.sql.builtins.casts.coercion import coerced
from coconino.sql.builtins.values import (
    BINARY,
    BOOLEAN,
    DATE,
    DOUBLE,
    INT,
    LOCAL,
    LONG,
    STRING,
    TIMESTAMP,
    Rule,
    Value,
    strictly,
    type_sql,
)
from coconino.types import DataType

_TYPES: dict[str, DataType] = {
    each.simpleString(): each for each in (BINARY, BOOLEAN, DATE, DOUBLE, INT, LOCAL, LONG, STRING, TIMESTAMP)
}


class Template:
    """A rule such as `Template("string, int -> string", "right($0, $1)")`.

    Each argument is cast to its parameter's type, unless that is `any`. `values.fill` describes the SQL.
    """

    def __init__(self, types: str, sql: str) -> None:
        *parameters, result = types.replace(",", " ").replace("->", " ").split()
        self.parameters = [None if name == "any" else _TYPES[name] for name in parameters]
        self._result = _TYPES[result]
        self._sql = f"CAST({sql} AS {type_sql(self._result)})"

    def __call__(self, *values: Value) -> Value:
        if len(values) != len(self.parameters):
            raise AnalysisException(f"It cannot take {len(values)} arguments.")
        arguments = [
            value if data_type is None else coerced(value, data_type)
            for value, data_type in zip(values, self.parameters)
        ]
        return strictly(self._sql, self._result, *arguments)


def by_argument_count(*templates: Template) -> Rule:
    """A rule that applies whichever template takes as many arguments as the call has."""
    by_count = {len(each.parameters): each for each in templates}
    return lambda *values: by_count.get(len(values), templates[0])(*values)
