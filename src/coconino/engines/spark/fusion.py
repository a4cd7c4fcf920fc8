"""Cut each largest spatial expression out of a tree, as a program and the ordinary expressions that feed it."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from sqlglot import exp

from coconino import types
from coconino.catalog import FUNCTIONS
from coconino.engines.spark import program
from coconino.engines.spark.shipping import Parcel
from coconino.planner.radius import constant
from coconino.planner.trees import call_name, fresh, grouped, is_null, is_volatile, outputs, unwrapped
from coconino.types import DataType

_ARITHMETIC: dict[type, str] = {exp.Add: "add", exp.Sub: "subtract", exp.Mul: "multiply", exp.Div: "divide"}
# Expressions that have the type of one of their operands.
_SAME_TYPE = (exp.Paren, exp.Coalesce, exp.Window, exp.Filter, exp.IgnoreNulls, exp.First, exp.Last, exp.AnyValue)
_SAME_TYPE += (exp.Min, exp.Max, exp.ArgMin, exp.ArgMax, exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue)  # type: ignore[assignment]


def is_fusable(node: exp.Expr) -> bool:
    name = call_name(node)
    return name.lower() in FUNCTIONS or name.startswith("coconino_probe")


class Fused(NamedTuple):
    program: program.Node
    result: DataType
    inputs: list[exp.Expr]


class Fuser:
    """It knows types only as far as is cheap: a UDF's result type is all that must be known in advance."""

    def __init__(self, root: exp.Expr, indexes: Mapping[int, Parcel]) -> None:
        self._indexes = indexes
        self._definitions: dict[str, exp.Expr] = {}
        self._known: dict[str, DataType | None] = {}
        for node in root.walk():
            if isinstance(node, exp.Alias):
                self._definitions.setdefault(node.alias, node.this)
            elif isinstance(node, exp.Lateral) and node.args.get("view"):
                self._definitions[outputs(node)[-1]] = node.this
            elif isinstance(node, exp.Table) and (source := node.meta_get("source")) and (scan := node.parent_select):
                stored = dict(zip(source.columns, source.kinds))
                self._known |= {value.alias: stored.get(value.unalias().name) for value in scan.expressions}
        for name in list(self._definitions):  # now, because fusing takes the definitions apart
            self.kind_of(exp.Column(this=exp.Identifier(this=name)))

    def kind_of(self, node: exp.Expr) -> DataType | None:
        if isinstance(node, exp.Column):
            if node.name not in self._known:
                self._known[node.name] = None
                self._known[node.name] = self.kind_of(self._definitions.get(node.name) or exp.Placeholder())
            return self._known[node.name]
        if (literal := _literal(node)) is not None:
            return None if literal.kind == types.NullType() else literal.kind
        if is_fusable(node):
            function = FUNCTIONS.get(call_name(node).lower())
            given = [self.kind_of(each) for each in node.expressions]
            return program.choose(function, given).result if function else program.PROBE_RESULT
        if isinstance(node, (exp.Array, exp.ArrayAgg, exp.ArrayUniqueAgg)):
            member = self._first_kind(list(node.iter_expressions()))
            return member and types.ArrayType(member)
        if isinstance(node, (exp.Explode, exp.Bracket)):
            return getattr(self.kind_of(node.this), "elementType", None)
        if isinstance(node, exp.Dot) and isinstance(whole := self.kind_of(node.this), types.StructType):
            return next((each.dataType for each in whole if each.name.lower() == node.name.lower()), None)
        if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Select):
            return self.kind_of(node.this.expressions[0].unalias())
        branches = [*node.args.get("ifs", ()), *(node.args.get(key) for key in ("true", "false", "default"))]
        operands = (
            [node.this] if isinstance(node, _SAME_TYPE) else branches if isinstance(node, (exp.Case, exp.If)) else []
        )
        kind = self._first_kind([each for each in operands if each is not None])
        return kind if isinstance(kind, (types.SpatialType, types.ArrayType, types.BinaryType)) else None

    def _first_kind(self, nodes: list[exp.Expr]) -> DataType | None:
        return next((kind for kind in map(self.kind_of, nodes) if kind is not None), None)

    def fuse(self, node: exp.Expr, inputs: list[exp.Expr]) -> program.Node:
        """The program for `node`. What it needs from Spark is added to `inputs`."""
        node = unwrapped(node)
        if (literal := _literal(node)) is not None:
            return literal
        if is_fusable(node) and call_name(node).lower() not in FUNCTIONS:
            handle, geometry, radius = node.expressions
            return program.Probe(
                self._indexes[int(handle.name)], self.fuse(geometry, inputs), self.fuse(radius, inputs)
            )
        if is_fusable(node):
            return program.Apply(call_name(node), tuple(self.fuse(each, inputs) for each in node.expressions))
        if (
            isinstance(node, exp.Array)
            and node.expressions
            and any(is_fusable(unwrapped(each)) for each in node.expressions)
        ):
            return program.MakeArray(tuple(self.fuse(each, inputs) for each in node.expressions))
        if self._is_spatial_double(node):
            operands = self.fuse(node.this, inputs), self.fuse(node.expression, inputs)
            return program.Arithmetic(_ARITHMETIC[type(node)], operands)
        if node not in inputs or is_volatile(node):
            inputs.append(node.copy())
            return program.Input(len(inputs) - 1, self.kind_of(node))
        return program.Input(inputs.index(node), self.kind_of(node))

    def _is_spatial_double(self, node: exp.Expr) -> bool:
        """Arithmetic on a spatial function's double, in which Spark would raise no error of its own."""
        node = unwrapped(node)
        if type(node) not in _ARITHMETIC or (isinstance(node, exp.Div) and not constant(node.expression)):
            return False
        sides = [unwrapped(node.this), unwrapped(node.expression)]
        return any(
            self._is_spatial_double(each) or (is_fusable(each) and self.kind_of(each) == types.DoubleType())
            for each in sides
        )

    def replace_calls(self, root: exp.Expr, udf_call: Callable[[Fused, exp.Expr], exp.Expr]) -> exp.Expr:
        """Put `udf_call(fused, original)` in the place of each largest spatial expression."""
        holder = exp.Paren(this=root)
        pending = list(_outermost(holder))
        guards = [_guard(node) for node in pending]
        for node, guard in zip(pending, guards):
            inputs: list[exp.Expr] = []
            body, result = self.fuse(node, inputs), self.kind_of(node)
            assert result is not None
            if guard is not None:
                body = program.Guarded(program.Input(len(inputs), None), body)
                inputs.append(guard)
            # A call with no argument would not learn how many rows there are.
            inputs = [self.replace_calls(each, udf_call) for each in inputs] or [exp.true()]
            node.replace(udf_call(Fused(body, result, inputs), node))
        return holder.this.pop()


def _outermost(root: exp.Expr) -> Iterator[exp.Expr]:
    return filter(is_fusable, root.walk(prune=is_fusable))


def known_value(value: Any, kind: DataType | None) -> exp.Expr | None:
    """An argument that stands for a value from Spark, if a program can hold one of its type."""
    if kind is None or isinstance(kind, (types.ArrayType, types.StructType)):
        return None
    if isinstance(value, (types.Box2D, types.Box3D)):
        value = dataclasses.astuple(value)
    node = exp.Placeholder(this=fresh("constant"))
    node.meta["constant"] = program.Constant(value.geometry if isinstance(value, types.Geography) else value, kind)
    return node


def _literal(node: exp.Expr) -> program.Constant | None:
    if known := node.meta_get("constant"):
        return known
    if isinstance(node, (exp.Null, exp.Boolean)):
        return (
            program.Constant(None, types.NullType())
            if isinstance(node, exp.Null)
            else program.Constant(node.this, types.BooleanType())
        )
    if node.is_string:
        return program.Constant(node.name, types.StringType())
    if isinstance(node, exp.HexString):
        return program.Constant(
            bytes.fromhex(node.name.rjust(len(node.name) + len(node.name) % 2, "0")), types.BinaryType()
        )
    if node.is_int and abs(whole := int(node.to_py())) < 1 << 63:
        return program.Constant(whole, types.LongType())
    if (isinstance(node, exp.Cast) and not node.is_type(exp.DType.DOUBLE)) or (number := constant(node)) is None:
        return None
    return program.Constant(number, types.DoubleType())


def _is_not_true(condition: exp.Expr) -> exp.Expr:
    return exp.Not(this=exp.Coalesce(this=condition.copy(), expressions=[exp.false()]))


def _guard(node: exp.Expr) -> exp.Expr | None:
    """The condition under which SQL evaluates `node` at all, if it stands in a branch of CASE, IF or COALESCE."""
    terms: list[exp.Expr] = []
    while (parent := node.parent) is not None and not isinstance(parent, (exp.Select, exp.AggFunc, exp.Window)):
        if isinstance(parent, exp.Case) and node.arg_key != "this":
            earlier = parent.args["ifs"][: node.index if node.arg_key == "ifs" else None]
            terms += [_is_not_true(_condition(branch)) for branch in reversed(earlier)]
        elif isinstance(parent, exp.If) and node.arg_key != "this":
            terms.append(_condition(parent) if node.arg_key == "true" else _is_not_true(parent.this))
        elif isinstance(parent, exp.Coalesce) and node.arg_key != "this":
            terms += [is_null(grouped(each.copy())) for each in (*parent.expressions[: node.index][::-1], parent.this)]
        node = parent
    if not terms or any(map(is_volatile, terms)):
        return None
    guard = terms[0]
    for outer in terms[1:]:  # nested, so that each condition is in turn guarded by those before it
        guard = exp.If(this=outer, true=guard, false=exp.false())
    return guard


def _condition(branch: exp.Expr) -> exp.Expr:
    subject = branch.parent.this if isinstance(branch.parent, exp.Case) and branch.arg_key == "ifs" else None
    return (
        branch.this.copy()
        if subject is None
        else exp.EQ(this=grouped(subject.copy()), expression=grouped(branch.this.copy()))
    )
