"""Cut each largest spatial expression out of a tree, as a program and the ordinary expressions that feed it."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from sqlglot import exp

from coconino import types
from coconino.engines.spark import program
from coconino.engines.spark.shipping import Parcel
from coconino.planner.joins.radius import constant
from coconino.spatial import FUNCTIONS
from coconino.spatial.overloads import choose, widest
from coconino.spatial.spatial_types import SPATIAL_TYPES
from coconino.sql import facts
from coconino.sql.trees import call_name, fresh, grouped, is_null, is_volatile, unwrapped
from coconino.types import DataType

_ARITHMETIC: dict[type, str] = {exp.Add: "add", exp.Sub: "subtract", exp.Mul: "multiply", exp.Div: "divide"}
_CONSTANT_TYPES = (
    types.NullType,
    types.BooleanType,
    types.NumericType,
    types.StringType,
    types.BinaryType,
    types.SpatialType,
)


def is_fusable(node: exp.Expr) -> bool:
    name = call_name(node)
    return name.lower() in FUNCTIONS or name.startswith("coconino_probe")


class Fused(NamedTuple):
    """A spatial expression as one UDF: its program, its type, and the expressions that Spark computes for it."""

    program: program.Node
    result: DataType
    inputs: list[exp.Expr]


def _result_type(node: exp.Expr) -> DataType:
    """The type of a fusable call, which Spark must be told in advance. An argument of unknown type is a geometry."""
    if (function := FUNCTIONS.get(call_name(node).lower())) is None:
        return program.PROBE_RESULT
    noted = facts.RESULT_TYPE.get(node)
    return choose(function, [None] * len(node.expressions)).result if noted is None else noted


def _is_spatial_double(node: exp.Expr) -> bool:
    """Whether the node is arithmetic on a spatial function's double, in which Spark would raise no error of its own."""
    node = unwrapped(node)
    if type(node) not in _ARITHMETIC or (isinstance(node, exp.Div) and not constant(node.expression)):
        return False
    return any(
        _is_spatial_double(side) or (is_fusable(side) and _result_type(side) == types.DoubleType())
        for side in (unwrapped(node.this), unwrapped(node.expression))
    )


class Fuser:
    """Makes programs from a tree on which `TypeInference.note_result_types` has run. `indexes` are by their handles."""

    def __init__(self, indexes: Mapping[int, Parcel]) -> None:
        self._indexes = indexes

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
        if isinstance(node, exp.Array) and any(is_fusable(unwrapped(each)) for each in node.expressions):
            return program.MakeArray(tuple(self.fuse(each, inputs) for each in node.expressions))
        if _is_spatial_double(node):
            operands = self.fuse(node.this, inputs), self.fuse(node.expression, inputs)
            return program.Arithmetic(_ARITHMETIC[type(node)], operands)
        if node not in inputs or is_volatile(node):
            inputs.append(node.copy())
            return program.Input(len(inputs) - 1)
        return program.Input(inputs.index(node))

    def replace_calls(self, root: exp.Expr, udf_call: Callable[[Fused, exp.Expr], exp.Expr]) -> exp.Expr:
        """Put `udf_call(fused, original)` in the place of each largest spatial expression."""
        holder = exp.Paren(this=root)
        pending = list(_outermost(holder))
        guards = [_guard(node) for node in pending]
        for node, guard in zip(pending, guards):
            inputs: list[exp.Expr] = []
            body, result = self.fuse(node, inputs), _result_type(node)
            if guard is not None:
                body = program.Guarded(program.Input(len(inputs)), body)
                inputs.append(guard)
            # A call with no argument would not learn how many rows there are.
            inputs = [self.replace_calls(each, udf_call) for each in inputs] or [exp.true()]
            node.replace(udf_call(Fused(body, result, inputs), node))
        return holder.this.pop()


def _outermost(root: exp.Expr) -> Iterator[exp.Expr]:
    return filter(is_fusable, root.walk(prune=is_fusable))


def known_value(value: Any, data_type: DataType | None) -> exp.Expr | None:
    """An argument that stands for a value from Spark, if a program can hold one of its type."""
    if data_type is None or not isinstance(data_type, _CONSTANT_TYPES):
        return None
    if isinstance(data_type, types.SpatialType) and value is not None:
        if not isinstance(value, SPATIAL_TYPES[data_type].python_class):  # it is of Spark's own GEOMETRY
            return None
        value = SPATIAL_TYPES[data_type].to_bytes(value)
    node = exp.Placeholder(this=fresh("constant"))
    facts.RESULT_TYPE.set(node, data_type)
    facts.CONSTANT.set(node, value)
    return node


def _literal(node: exp.Expr) -> program.Constant | None:
    """The constant that a node spells out, if it does. Any whole number is a bigint, and any other a double."""
    if isinstance(node, exp.Placeholder) and (data_type := facts.RESULT_TYPE.get(node)) is not None:
        return program.Constant(facts.CONSTANT.get(node), widest(data_type))
    if isinstance(node, exp.Null):
        return program.Constant(None, types.NullType())
    if isinstance(node, exp.Boolean):
        return program.Constant(node.this, types.BooleanType())
    if isinstance(node, exp.HexString):
        return program.Constant(bytes.fromhex("0" * (len(node.name) % 2) + node.name), types.BinaryType())
    if node.is_string:
        return program.Constant(node.name, types.StringType())
    if node.is_int and abs(int(node.to_py())) < 1 << 63:
        return program.Constant(node.to_py(), types.LongType())
    if isinstance(node, exp.Cast) and not node.is_type(exp.DType.DOUBLE):
        return None
    number = constant(node)
    return None if number is None else program.Constant(number, types.DoubleType())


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
