"""Between PySpark's Columns and our trees. A Column that we cannot see into is a placeholder in the tree."""

import operator
import re
from collections.abc import Callable
from typing import Any

from pyspark.sql import functions
from sqlglot import exp

from coconino.config.settings import SedonaConf
from coconino.engines.spark import internals
from coconino.engines.spark.dialect import spark_text
from coconino.engines.spark.engine import SparkEngine, is_volatile_call
from coconino.engines.spark.fusion import Fused, Fuser
from coconino.errors import AnalysisException
from coconino.planner.settings import bind_settings
from coconino.spatial import FUNCTIONS
from coconino.sql import facts
from coconino.sql.dialect.parsing import SPARK, literal, parse
from coconino.sql.dialect.text_settings import quoting_of, with_variables
from coconino.sql.inference import TypeInference
from coconino.sql.naming.expressions import default_name
from coconino.sql.resolving.crs_arguments import varying_systems
from coconino.sql.resolving.spatial_calls import BINDABLE, bind_call
from coconino.sql.trees import BARRIER, call, call_name, grouped, unwrapped

_OPERATORS: dict[type[exp.Expr], tuple[str, Callable[..., Any]]] = {
    exp.And: ("and", operator.and_),
    exp.Or: ("or", operator.or_),
    exp.EQ: ("=", operator.eq),
    exp.NEQ: ("!=", operator.ne),
    exp.NullSafeEQ: ("<=>", lambda a, b: a.eqNullSafe(b)),
    exp.LT: ("<", operator.lt),
    exp.LTE: ("<=", operator.le),
    exp.GT: (">", operator.gt),
    exp.GTE: (">=", operator.ge),
    exp.Add: ("+", operator.add),
    exp.Sub: ("-", operator.sub),
    exp.Mul: ("*", operator.mul),
    exp.Div: ("/", operator.truediv),
}
_BY_SYMBOL = {symbol: node_class for node_class, (symbol, _) in _OPERATORS.items()} | {"==": exp.EQ}
_NOT_VALUES = (exp.DataType, exp.Identifier, exp.If)
# Within a Column, a barrier is `coalesce(condition, this)`: the same to Spark, and we know it again.
_BARRIER_MARK = parse("SELECT 'barrier' IS NULL").expressions[0]


class _Held:
    """A Column that copies of a node share. sqlglot deep-copies what a node carries, and a Column cannot be copied."""

    def __init__(self, column: Any) -> None:
        self.column = column

    def __deepcopy__(self, memo: object) -> "_Held":
        return self


def opaque(column: Any) -> exp.Expr:
    node = exp.Placeholder(this=f"c{id(column)}")
    facts.HELD_COLUMN.set(node, _Held(column))
    return node


def bound(tree: exp.Expr) -> exp.Expr:
    holder = exp.Paren(this=tree)
    for node in list(holder.find_all(*BINDABLE))[::-1]:
        node.replace(bind_call(node, ""))
    return holder.this.pop()


class Columns:
    """Converts between one session's PySpark Columns and trees: `lift` makes a tree, and `lower` a Column."""

    def __init__(self, engine: SparkEngine) -> None:
        self._engine = engine
        self._meanings: dict[str, exp.Expr] = {}  # of UDFs and barriers; a UDF's inputs are numbered parameters
        self.has_varying_crs = False  # whether any of them takes a CRS from a column

    def fused(self, tree: exp.Expr) -> exp.Expr:
        """The tree with UDF calls in place of its spatial calls."""

        def udf_call(fused: Fused, node: exp.Expr) -> exp.Expr:
            name = self._engine.udf_name(fused, is_volatile_call(node))
            inputs: list[exp.Expr] = []
            Fuser({}).fuse(node, inputs)
            meaning = exp.Paren(this=node.copy())
            for each in list(meaning.walk(prune=lambda each: each in inputs)):
                if each in inputs:
                    each.replace(exp.Parameter(this=exp.Literal.number(inputs.index(each))))
            self._meanings[name] = meaning.this
            return call(name, *fused.inputs)

        bind_settings(tree, SedonaConf(self._engine.spark.conf))
        self.has_varying_crs |= bool(varying_systems(tree))
        holder = exp.Paren(this=tree)
        for node in [each for each in holder.walk() if call_name(each) == BARRIER][::-1]:
            node.replace(exp.Coalesce(this=node.expressions[0], expressions=[_BARRIER_MARK.copy()]))
        # Columns are not resolved yet, so their types are unknown, and executors make the choices that depend on them.
        TypeInference(ansi=True).note_result_types(holder)
        return Fuser({}).replace_calls(holder.this, udf_call)

    def rewrite(self, text: str) -> str:
        """A SQL expression with spatial calls in it, as Spark can run it, under the name that it would have had."""
        text = self.with_variables(text)
        values = self._parsed(text)
        if len(values) != 1:
            raise AnalysisException(f"This is not one expression: {text}")
        is_named = isinstance(values[0], (exp.Alias, exp.Aliases))
        name = None if is_named else default_name(values[0])
        if is_named:  # apart from its alias, which may be the name of a column that it reads
            values[0].set("this", self.fused(bound(values[0].this.pop())))
        tree = values[0].pop() if is_named else self.fused(bound(values[0].pop()))
        return spark_text(tree if name is None else exp.alias_(tree, name, quoted=True))

    def _parsed(self, text: str) -> list[exp.Expr]:
        return parse(f"SELECT {text}", quoting=quoting_of(text, self._engine.spark.conf)).expressions

    def with_variables(self, sql: str) -> str:
        """The variables of the environment are the driver's."""

        def on_driver(prefix: str, name: str) -> str | None:
            method = "getenv" if prefix == "env" else "getProperty"
            value = self._engine.plain_sql("SELECT reflect('java.lang.System', ?, ?)", [method, name]).first()[0]
            return None if value == "null" else value

        return with_variables(sql, self._engine.spark.conf, on_driver)

    def lift(self, column: Any) -> exp.Expr:
        """A Column's meaning, with our UDFs as the calls that they were made from."""
        form, value, arguments = internals.take_apart(column)
        if form == "literal":
            return literal(value)
        if form == "sql":
            tree = self._parsed(self.with_variables(value))[0].unalias().pop()
            for node in tree.walk():
                self._refuse_internal(node)
            return self._unfused(tree)
        if form == "opaque":
            return opaque(column)
        operands = [self.lift(each) for each in arguments]
        if value in _BY_SYMBOL and len(operands) == 2:
            return _BY_SYMBOL[value](this=grouped(operands[0]), expression=grouped(operands[1]))
        if value in ("!", "not"):
            return exp.Not(this=grouped(operands[0]))
        if value in self._meanings:
            return self._unfused(call(value, *operands))
        if not re.fullmatch(r"\w+", value):
            return opaque(column)
        self._refuse_internal(tree := call(value, *operands))
        if not any(map(call_name, tree.walk())):
            facts.HELD_COLUMN.set(tree, _Held(column))  # its parts matter only if they come from both inputs of a join
        return tree

    def _refuse_internal(self, node: exp.Expr) -> None:
        name = node.name.lower() if isinstance(node, exp.Anonymous) else ""
        if name.startswith("coconino_") and name not in self._meanings:
            raise AnalysisException(f"There is no function {node.name}.")

    def _unfused(self, tree: exp.Expr) -> exp.Expr:
        holder = exp.Paren(this=tree)
        for node in list(holder.walk())[::-1]:
            if isinstance(node, exp.Coalesce) and node.expressions == [_BARRIER_MARK]:
                node.replace(call(BARRIER, node.this))
            elif isinstance(node, exp.Anonymous) and node.name.lower() in self._meanings:
                meaning = self._meanings[node.name.lower()].copy()
                for parameter in list(meaning.find_all(exp.Parameter)):
                    parameter.replace(grouped(node.expressions[int(parameter.name)].copy()))
                node.replace(meaning)
        return holder.this.pop()

    def lower(self, tree: exp.Expr) -> Any:
        """A Column for a tree that has no spatial calls."""
        node = unwrapped(tree)
        if held := facts.HELD_COLUMN.get(node):
            return held.column
        if node.find(exp.Placeholder) is None:
            return functions.expr(spark_text(node.copy()))
        operands = [self.lower(each) for each in node.iter_expressions() if not isinstance(each, _NOT_VALUES)]
        if type(node) in _OPERATORS:
            return _OPERATORS[type(node)][1](*operands)
        if isinstance(node, exp.Cast):
            return operands[0].cast(node.to.sql(SPARK))
        if isinstance(node, (exp.Not, exp.Is, exp.Dot)):
            if isinstance(node, exp.Not):
                return ~operands[0]
            if isinstance(node, exp.Is):
                return operands[0].isNull()
            return operands[0][node.name]
        if isinstance(node, exp.Case):
            column = functions
            for branch in node.args["ifs"]:
                column = column.when(self.lower(branch.this), self.lower(branch.args["true"]))
            return column.otherwise(operands[0]) if operands else column
        return functions.call_function(node.sql(SPARK).partition("(")[0].lower(), *operands)

    def call(self, name: str, arguments: list[Any]) -> Any:
        """A spatial function's Column. Nested calls become one UDF."""
        tree = bind_call(exp.Anonymous(this=name, expressions=[self.lift(each) for each in arguments]), "")
        names = (re.sub(r"(?s)^Column<'(?:.* AS )?(.*)'>$", r"\1", repr(each)) for each in arguments)
        return self.lower(self.fused(tree)).alias(
            FUNCTIONS[name.lower()].column or f"{name.lower()}({', '.join(names)})"
        )
