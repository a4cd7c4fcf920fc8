"""The Spark type of any expression in a resolved tree, for the planner and for both engines.

No typing rule is written here. A built-in's rule (`sql/builtins`) gives its result's type together with its SQL, so the
rules are applied to placeholder values and the SQL is dropped. A spatial call has the result of the overload that
`spatial/overloads.py` chooses. Types are worked out on demand and remembered, and no connection is needed.

A type is unknown (None) if it depends on a function or a type that only Spark has, on a column that is not yet
resolved, as in PySpark's Columns, or on an invalid expression, whose error the engine will raise in its own words.
Spark is asked about an unknown type only if the plan depends on it.
"""

from collections.abc import Callable, Sequence
from typing import Any

from sqlglot import exp

from coconino.errors import AnalysisException, CoconinoError
from coconino.spatial import FUNCTIONS, Function, Overload
from coconino.spatial.declaration import Role
from coconino.spatial.overloads import choose, fitting_overloads
from coconino.sql import facts
from coconino.sql.builtins.aggregates import Use
from coconino.sql.builtins.casts.coercion import Widening, unified, wider
from coconino.sql.builtins.generators import generated
from coconino.sql.builtins.values import LONG, MODE, VOID, Mode, Value
from coconino.sql.relations import Source
from coconino.sql.translation.expressions import Expressions
from coconino.sql.trees import call_name, every, join_role, names_of, outputs, references, sources
from coconino.types import ArrayType, DataType, SpatialType, StructField, StructType

AskEngine = Callable[[exp.Expr], DataType | None]  # the type of a node, which must still stand in its query
DescribeColumn = Callable[[Any, str], DataType]  # the type of a column that its `Source` does not declare
_UNKNOWN = Value("unknown", VOID)  # to a rule it is an untyped NULL, which goes with any other operand
_WHOLE_ROW = StructType()  # in a statistic's signature, it stands for any type


def _placeholder(data_type: DataType | None) -> Value:
    return _UNKNOWN if data_type is None else Value("placeholder", data_type)


def _is_certain(node: exp.Expr, data_type: DataType) -> bool:
    """Whether a node's type holds whatever the types of its unknown operands are. No type widens a spatial one."""
    while isinstance(data_type, ArrayType):
        data_type = data_type.elementType
    return isinstance(node, exp.Cast) or isinstance(data_type, SpatialType)


def _with_row_type(declared: DataType, row: DataType) -> DataType:
    if declared == _WHOLE_ROW:
        return row
    if isinstance(declared, ArrayType):
        return ArrayType(_with_row_type(declared.elementType, row))
    if isinstance(declared, StructType):
        return StructType([StructField(each.name, _with_row_type(each.dataType, row)) for each in declared])
    return declared


class TypeInference(Expressions):
    """The types in one query. A node must stand in its tree when first asked about, or its columns are unknown."""

    def __init__(self, ansi: bool, describe: DescribeColumn | None = None, ask: AskEngine | None = None) -> None:
        super().__init__()
        # No type depends on the time zone, and the SQL that would call the two functions is dropped.
        self._mode = Mode(ansi, "UTC", gatherer=lambda: ("list", 0), define=lambda function: None)
        self._describe, self._ask = describe, ask
        self._has_unknown_operand = False  # of the expression that is being typed
        # These are keyed by the ids of nodes, and hold on to the nodes so that no id is used again.
        self._values: dict[int, tuple[exp.Expr, Value]] = {}
        self._positions: dict[int, tuple[exp.Expr, dict[str, int]]] = {}

    def of(self, node: exp.Expr) -> DataType | None:
        """The node's type, or None if it is unknown."""
        token = MODE.set(self._mode)
        outer = self._has_unknown_operand
        try:
            value = self.value(node)
        finally:
            MODE.reset(token)
            self._has_unknown_operand = outer
        return None if value is _UNKNOWN else value.type

    def insist_on(self, node: exp.Expr) -> DataType | None:
        """The node's type, for which the engine is asked if it is unknown."""
        data_type = self.of(node)
        if data_type is None and self._ask:
            data_type = self._ask(node)
            self._values[id(node)] = node, _placeholder(data_type)
        return data_type

    def note_key_types(self, root: exp.Expr) -> None:
        """Set `KEY_TYPE` on each call that may drive a join. Wrong argument types are an error."""
        for node in every(root, exp.Anonymous):
            if join_role(node) and all(map(references, node.expressions[:2])):
                key_type = self._agreed(node, lambda overload: overload.types[0])
                if key_type is not None:
                    facts.KEY_TYPE.set(node, key_type)

    def note_result_types(self, root: exp.Expr) -> None:
        """Set `RESULT_TYPE` on each spatial call, as far as it is known. Wrong argument types are an error."""
        for node in reversed(every(root, exp.Anonymous)):  # inner calls first, so that theirs is the error
            if call_name(node).lower() in FUNCTIONS and facts.RESULT_TYPE.get(node) is None:
                self._note_result_type(node)

    def _note_result_type(self, node: exp.Expr) -> DataType | None:
        result = self._agreed(node, lambda overload: overload.result)
        if result is not None and not self.variables:
            facts.RESULT_TYPE.set(node, result)
        return result

    def _agreed(self, node: exp.Expr, needed: Callable[[Overload], DataType]) -> DataType | None:
        """What is `needed` of a spatial call's overload. None if unknown arguments leave it open."""
        function = FUNCTIONS[node.name.lower()]
        given = [self.of(argument) for argument in node.expressions]

        def is_open() -> bool:
            return None in given and len(set(map(needed, fitting_overloads(function, given)))) > 1

        for position, argument in enumerate(node.expressions):
            if given[position] is None and is_open():
                given[position] = self.insist_on(argument)
        return None if is_open() else needed(choose(function, given))

    # What the walk over an expression leaves to its subclass

    def value(self, node: Any) -> Value:
        if id(node) in self._values:
            result = self._values[id(node)][1]
        elif (noted := facts.RESULT_TYPE.get(node)) is not None:
            result = _placeholder(noted)
        else:
            self._values[id(node)] = node, _UNKNOWN  # in a tree that is not resolved, a name can lead back to itself
            outer = self._has_unknown_operand
            self._has_unknown_operand = False
            try:
                result = super().value(node)
            except CoconinoError:
                result = _UNKNOWN
            if self._has_unknown_operand and not _is_certain(node, result.type):
                result = _UNKNOWN
            self._has_unknown_operand = outer
            self._values[id(node)] = node, result
            if self.variables or result.body:  # a rule may apply a lambda again, to variables of other types
                del self._values[id(node)]
        self._has_unknown_operand |= result is _UNKNOWN
        return result

    def spatial_call(self, node: exp.Expr, use: Use) -> Value:
        function = FUNCTIONS.get(node.name.lower())
        if function is None:
            return _UNKNOWN
        if function.role is Role.STATISTIC:
            return _placeholder(self._statistic_type(function, node.expressions))
        if len({overload.result for overload in function.overloads}) == 1:
            return _placeholder(function.overloads[0].result)
        return _placeholder(self._note_result_type(node))

    def _statistic_type(self, function: Function, arguments: Sequence[exp.Expr]) -> DataType | None:
        (overload,) = function.overloads
        if _WHOLE_ROW not in overload.types:
            return overload.result
        row = self.of(arguments[overload.types.index(_WHOLE_ROW)])
        return None if row is None else _with_row_type(overload.result, row)

    def query(self, node: exp.Expr) -> tuple[str, list[Value]]:
        return "SELECT ", [self._output(node, position) for position in range(len(outputs(node)))]

    def column(self, node: exp.Expr) -> Value:
        """A name comes from the FROM or the select list of the nearest query that has it."""
        query = node.parent_select
        while query is not None:
            for relation in (*sources(query), *(query.args.get("laterals") or ())):
                if node.args.get("table"):
                    return self._stored_column(facts.SOURCE.get(relation), node.name)
                if (position := self._position(relation, node.name)) is not None:
                    return self._output(relation, position)
            position = self._position(query, node.name)
            if position is not None and not isinstance(_item_at(query, position)[0], exp.Column):
                return self._output(query, position)
            query = query.parent_select
        return _UNKNOWN

    # Relations

    def _stored_column(self, source: Source | None, name: str) -> Value:
        if source is None:
            return _UNKNOWN
        data_type = dict(zip(source.columns, source.data_types)).get(name)
        if data_type is None and self._describe:
            data_type = self._describe(source, name)
        return _placeholder(data_type)

    def _position(self, relation: exp.Expr, name: str) -> int | None:
        if id(relation) not in self._positions:
            self._positions[id(relation)] = relation, {each: at for at, each in enumerate(outputs(relation))}
        return self._positions[id(relation)][1].get(name)

    def _output(self, relation: exp.Expr, position: int) -> Value:
        """A column of a query, a FROM item or a lateral view. Outside its relation, a literal is one no longer."""
        while isinstance(relation, (exp.Subquery, exp.Lateral)) and not relation.args.get("view"):
            relation = relation.this
        if isinstance(relation, exp.SetOperation):
            left, right = self._output(relation.this, position), self._output(relation.expression, position)
            return _placeholder(wider(left.type, right.type))
        if isinstance(relation, exp.Values):
            cells = self.values(cell for row in relation.expressions for cell in row.expressions[position:][:1])
            return _placeholder(unified(cells, Widening.DECIMALS)[0].type)
        if isinstance(relation, exp.Table) and isinstance(relation.this, exp.Anonymous):  # range
            return _placeholder(LONG)
        if isinstance(relation, exp.Select):
            item, position = _item_at(relation, position)
        else:
            item = relation
        written = item.this if isinstance(item, (exp.Alias, exp.Aliases, exp.Lateral)) else item
        # The lambda in which the column is read has nothing to do with how it is defined.
        variables, self.variables = self.variables, {}
        try:
            rows = self.generator_rows(written)
            columns = generated([rows])[0] if rows else [self.value(written)]
        finally:
            self.variables = variables
        if position >= len(columns):
            self._has_unknown_operand = True
            return _UNKNOWN
        return _placeholder(columns[position].type)


def _item_at(query: exp.Select, position: int) -> tuple[exp.Expr, int]:
    """The item of a select list that makes a column, and the column's position among those that it makes."""
    for item in query.expressions:
        width = len(names_of(item)) if isinstance(item, exp.Aliases) else 1
        if position < width:
            return item, position
        position -= width
    raise AnalysisException("The queries of a UNION, INTERSECT or EXCEPT have different numbers of columns.")
