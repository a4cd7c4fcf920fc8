"""The options of a reader or writer: names in any case, and values as text, as in Spark."""

import difflib
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

from coconino.errors import AnalysisException, shorten


class Options(Mapping[str, str]):
    """A value of None unsets an option. Names keep their spelling when iterated."""

    def __init__(self, *layers: Mapping[str, Any]) -> None:
        """Later layers win."""
        given = {name.lower(): (name, value) for layer in layers for name, value in layer.items()}
        self._given = {
            key: (name, str(value).lower() if isinstance(value, bool) else str(value))
            for key, (name, value) in given.items()
            if value is not None
        }

    def __getitem__(self, name: str) -> str:
        return self._given[name.lower()][1]

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self._given.values())

    def __len__(self) -> int:
        return len(self._given)

    def check(self, owner: str, known: Iterable[str], ignored: Iterable[str] = ()) -> None:
        """Refuse any other name. One that ends in `*` stands for all that start so."""
        listed = {name.lower(): name for name in known}
        accepted = {*listed, *map(str.lower, ignored)}
        prefixes = tuple(name[:-1] for name in accepted if name.endswith("*"))
        for name in self:
            if name.lower() not in accepted and not name.lower().startswith(prefixes):
                nearest = difflib.get_close_matches(name.lower(), listed, n=1)
                hint = f"Did you mean {listed[nearest[0]]}?" if nearest else f"It has {', '.join(listed.values())}."
                raise AnalysisException(f"{owner} has no option {shorten(name, 60)}. {hint}")

    def wrong(self, name: str, wanted: str) -> AnalysisException:
        return AnalysisException(f"The option {name} must be {wanted}, not '{shorten(self[name], 60)}'.")

    def flag(self, name: str, default: bool = False) -> bool:
        return self.choice(name, ("true", "false"), str(default).lower()) == "true"

    def choice(self, name: str, allowed: Sequence[str], default: str) -> str:
        """The value as `allowed` spells it."""
        if name not in self:
            return default
        for each in allowed:
            if each.lower() == self[name].strip().lower():
                return each
        raise self.wrong(name, f"{', '.join(allowed[:-1])} or {allowed[-1]}")

    def integer(self, name: str, default: int, low: float = -math.inf, high: float = math.inf) -> int:
        return self._bounded(name, int, "a whole number", low, high) if name in self else default

    def number(self, name: str, default: float, low: float = -math.inf, high: float = math.inf) -> float:
        return self._bounded(name, float, "a number", low, high) if name in self else default

    def _bounded(self, name: str, number_type: type, wanted: str, low: float, high: float) -> Any:
        try:
            if low <= (value := number_type(self[name])) <= high and abs(value) != math.inf:
                return value
        except ValueError:
            pass
        bounds = (f" from {low}" if low > -math.inf else "") + (f" up to {high}" if high < math.inf else "")
        raise self.wrong(name, wanted + bounds)


class Choices:
    """The format and options that a reader or writer gathers, call by call."""

    _format: str | None = None
    _options = Options()

    def format(self, source: str) -> Self:
        self._format = source
        return self

    def option(self, key: str, value: Any) -> Self:
        return self.options(**{key: value})

    def options(self, /, **options: Any) -> Self:
        self._options = Options(self._options, options)
        return self
