"""The types of a resolved tree's values, as far as they are cheap to know. None stands for any other.

Where a plan needs more, `engine_types` asks the engine and leaves the answer on the node.
"""

from sqlglot import exp

from coconino import types
from coconino.planner.joins.radius import constant
from coconino.spatial import FUNCTIONS
from coconino.spatial.declaration import Overload
from coconino.spatial.overloads import accepts
from coconino.sql import facts
from coconino.sql.trees import call_name, column, is_reference, nodes, outputs, unwrapped
from coconino.types import DataType

# Expressions that have the type of one of their operands.
_SAME_TYPE = (exp.Paren, exp.Coalesce, exp.Window, exp.Filter, exp.IgnoreNulls, exp.First, exp.Last, exp.AnyValue)
_SAME_TYPE += (exp.Min, exp.Max, exp.ArgMin, exp.ArgMax, exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue)  # type: ignore[assignment]
_LEARNED = "learned_type"  # a key of `meta`, which copies of the node keep


def literal_kind(node: exp.Expr) -> DataType | None:
    node = unwrapped(node)
    if isinstance(node, (exp.Null, exp.Boolean, exp.HexString)):
        return {"null": types.NullType(), "boolean": types.BooleanType(), "hexstring": types.BinaryType()}[node.key]
    if node.is_string:
        return types.StringType()
    if node.is_int and abs(int(node.to_py())) < 1 << 63:
        return types.LongType()
    if (isinstance(node, exp.Cast) and not node.is_type(exp.DType.DOUBLE)) or constant(node) is None:
        return node.meta_get("kind")
    return types.DoubleType()


class Kinds:
    def __init__(self, root: exp.Expr) -> None:
        self._root = root
        self._definitions: dict[str, exp.Expr] = {}
        self._known: dict[str, DataType | None] = {}
        for node in nodes(root):
            if isinstance(node, exp.Alias):
                self._definitions.setdefault(node.alias, node.this)
            elif isinstance(node, exp.Lateral) and node.args.get("view"):
                self._definitions[outputs(node)[-1]] = node.this
            elif isinstance(node, exp.Values):
                columns = zip(outputs(node), zip(*(row.expressions for row in node.expressions[:8])))
                for name, values in columns:  # a string beside numbers is cast, so only a call settles the type
                    self._definitions[name] = next(filter(call_name, values), exp.Placeholder())
            elif isinstance(node, exp.Table) and (source := facts.SOURCE.get(node)) and (scan := node.parent_select):
                stored = dict(zip(source.columns, source.data_types))
                self._known |= {value.alias: stored.get(value.unalias().name) for value in scan.expressions}

    def settle(self) -> None:
        """Work out every column's type now, before the tree is taken apart."""
        for name in self._definitions:
            self.of(column(name))

    def is_open(self, node: exp.Expr) -> bool:
        """Whether the node's type is unknown, and the engine has not yet been asked for it."""
        return self.of(node) is None and _LEARNED not in node.meta and literal_kind(node) is None

    def learn(self, node: exp.Expr, kind: DataType | None) -> None:
        """Note a value's type, also on whatever a rule may put in its place."""
        value: exp.Expr | None = node
        names = set()
        while value is not None:
            value.meta[_LEARNED] = kind
            if is_reference(value):
                names.add(value.name)
            value = self._stands_for(value)
        for each in nodes(self._root):
            if is_reference(each) and each.name in names:
                each.meta[_LEARNED] = kind
        self._known = {name: known for name, known in self._known.items() if known is not None}

    def _stands_for(self, node: exp.Expr) -> exp.Expr | None:
        if isinstance(node, exp.Column):
            definition = self._definitions.get(node.name)
            return definition if definition is not None and _LEARNED not in definition.meta else None
        if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Select):
            return node.this.expressions[0].unalias()
        return node.this if isinstance(node, exp.Paren) else None

    def fitting_overloads(self, node: exp.Expr) -> list[Overload]:
        """The overloads that a call of a spatial function may mean, given what is known of its arguments."""
        given = [self.of(each) for each in node.expressions]
        forms = FUNCTIONS[call_name(node).lower()].forms
        return [each for each in forms if len(each.types) == len(given) and all(map(accepts, each.types, given))]

    def of(self, node: exp.Expr) -> DataType | None:
        if learned := node.meta_get(_LEARNED):
            return learned
        if isinstance(node, exp.Column):
            if node.name not in self._known:
                self._known[node.name] = None
                self._known[node.name] = self.of(self._definitions.get(node.name) or exp.Placeholder())
            return self._known[node.name]
        if known := literal_kind(node):
            return None if known == types.NullType() else known
        if function := FUNCTIONS.get(call_name(node).lower()):
            results = {overload.result for overload in function.overloads}
            if len(results) > 1:
                results = {overload.result for overload in self.fitting_overloads(node)}
            return results.pop() if len(results) == 1 else None
        if isinstance(node, (exp.ArgMin, exp.ArgMax)) and node.args.get("count"):
            return None
        if isinstance(node, (exp.Array, exp.ArrayAgg, exp.ArrayUniqueAgg)):
            member = self._first_kind(list(node.iter_expressions()))
            return member and types.ArrayType(member)
        if isinstance(node, (exp.Explode, exp.Bracket)):
            return getattr(self.of(node.this), "elementType", None)
        if isinstance(node, exp.Dot) and isinstance(whole := self.of(node.this), types.StructType):
            return next((each.dataType for each in whole if each.name.lower() == node.name.lower()), None)
        if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Select):
            return self.of(node.this.expressions[0].unalias())
        branches = [*node.args.get("ifs", ()), *(node.args.get(key) for key in ("true", "false", "default"))]
        operands = (
            [node.this] if isinstance(node, _SAME_TYPE) else branches if isinstance(node, (exp.Case, exp.If)) else []
        )
        kind = self._first_kind([each for each in operands if each is not None])
        return kind if isinstance(kind, (types.SpatialType, types.ArrayType, types.BinaryType)) else None

    def _first_kind(self, nodes: list[exp.Expr]) -> DataType | None:
        return next((kind for kind in map(self.of, nodes) if kind is not None), None)


def output_kinds(query: exp.Select) -> list[DataType | None]:
    kinds = Kinds(query)
    return [kinds.of(column(name)) for name in outputs(query)]
