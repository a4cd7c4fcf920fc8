"""Name the items of a select list that have no alias. A name depends on what the item's columns turn out to be."""

from collections.abc import Callable, Sequence

from sqlglot import exp

from coconino.sql import facts
from coconino.sql.builtin_calls import spelled
from coconino.sql.builtins.declaration import BUILTINS
from coconino.sql.naming.expressions import ColumnKnowledge, declared_name, default_name
from coconino.sql.resolving.scope import Scope
from coconino.sql.trees import is_reference, own_nodes, references
from coconino.types import DataType

TypesOf = Callable[[list[exp.Expr]], Sequence[DataType | None]]  # for resolved values


class UnnamedItem(ColumnKnowledge):
    """An item of a select list that has no alias.

    Make it before the item is resolved, which changes its nodes in place, and ask for its names afterwards.
    """

    def __init__(self, holder: exp.Expr, scope: Scope, types_of: TypesOf) -> None:
        """The item is `holder.this`. The scope's own attributes are those of FROM, and next come earlier aliases."""
        self._holder, self._scope, self._types_of = holder, scope, types_of
        self._written = exp.Paren(this=holder.this.copy())
        self._live = dict(zip(map(id, own_nodes(self._written)), [holder, *own_nodes(holder.this)]))

    def names(self) -> list[str]:
        written = self._written.this
        return self._generated_names(written) or [default_name(written, self)]

    def _resolved(self, node: exp.Expr) -> exp.Expr:
        held = self._live[id(node.parent)].args[node.arg_key or ""]
        return held[node.index or 0] if isinstance(held, list) else held

    def column(self, node: exp.Column) -> str:
        value = self._resolved(node)
        parts = [part.name for part in node.parts]
        if isinstance(value, exp.Func) and not references(value):  # such as `user`
            return default_name(value)
        used = 1
        while isinstance(value, exp.Dot):
            value, used = value.this, used + 1
        aliases = {each.unique for each in self._scope.fallback.attributes} if self._scope.fallback else set()
        is_bound = facts.ATTRIBUTE.get(node) is not None
        if value.name in aliases and not is_bound and Scope(self._scope.attributes).find(parts) is None:
            return f"lateralAliasReference({'.'.join(parts)})"
        return ".".join(parts[-used:])

    def outer_columns(self, subquery: exp.Expr) -> list[str]:
        live = self._live[id(subquery)]
        known = {each.unique: each.name for each in self._scope.everything()[::-1]}
        free = references(live)
        return [known[node.name] for node in live.dfs() if is_reference(node) and node.name in free & known.keys()]

    def types(self, operands: list[exp.Expr]) -> Sequence[DataType | None]:
        return self._types_of([self._resolved(each) for each in operands])

    def _generated_names(self, call: exp.Expr) -> list[str]:
        if not isinstance(call, exp.Func) or declared_name(call):
            return []
        name, arguments = spelled(call)
        if not arguments:
            return []
        if name in BUILTINS and (columns := BUILTINS[name].columns):
            return columns(arguments, lambda argument: self.types([argument])[0])
        if name == "json_tuple":
            return [f"c{index}" for index in range(len(arguments) - 1)]
        return ["pos", "key", "value"] if name in ("variant_explode", "variant_explode_outer") else []
