"""The names that SQL can use in FROM."""

import difflib
from collections.abc import Callable, Sequence

from coconino.errors import AnalysisException
from coconino.planner.relations import Relation, Source


class Views:
    def __init__(self, read_parquet: Callable[[Sequence[str]], Source]) -> None:
        self._read_parquet = read_parquet
        self._relations: dict[str, Relation] = {}

    def put(self, name: str, relation: Relation) -> None:
        self._relations[unquoted(name).lower()] = relation

    def table(self, name: Sequence[str]) -> Relation:
        if len(name) == 2 and name[0].lower() == "parquet":
            return self._read_parquet(name[1:]).relation()
        key = ".".join(name).lower()
        if len(name) > 1 or key not in self._relations:
            nearest = difflib.get_close_matches(key, list(self._relations), n=3, cutoff=0.5)
            hint = f"The nearest are {', '.join(nearest)}." if nearest else "Make one with createOrReplaceTempView."
            raise AnalysisException(f"There is no table or view {'.'.join(name)}. {hint}")
        return self._relations[key]


def unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if len(name) > 1 and name[0] == name[-1] == "`" else name
