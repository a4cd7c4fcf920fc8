"""The column functions against PySpark's own. Spark Connect builds a Column without a JVM."""

import inspect
import re

import pytest

from coconino import functions as f
from coconino.api.columns.column import sql_text
from coconino.errors import AnalysisException
from coconino.functions.standard import STANDARD
from coconino.sql.builtins.declaration import BUILTINS, declare

theirs = pytest.importorskip("pyspark.sql.functions")
connect = pytest.importorskip("pyspark.sql.connect.functions")


@pytest.fixture(autouse=True)
def without_spark(monkeypatch):
    """Another test may have left a SparkSession active, and then each function would be PySpark's own."""
    monkeypatch.setattr("coconino.functions.standard.spark_columns", lambda: None)


def parameters(function):
    return [(each.name, each.kind, each.default) for each in inspect.signature(function).parameters.values()]


def test_every_offered_function_that_pyspark_has_is_a_column_function():
    assert {name for name in BUILTINS if inspect.isfunction(getattr(theirs, name, None))} - STANDARD.keys() == set()


def test_every_column_function_has_pysparks_parameters():
    ours = {name: parameters(function) for name, function in STANDARD.items()}
    assert ours == {name: parameters(getattr(theirs, name)) for name in STANDARD}


def probed(module, name, position):
    """A call with a string at this position, and columns for the arguments before it and the required ones."""
    later = parameters(getattr(theirs, name))[position + 1 :]
    required = sum(default is inspect.Parameter.empty for _, _, default in later)
    other = module.col("other")
    return getattr(module, name)(*[other] * position, "probe", *[other] * required)


def test_a_string_is_a_name_or_a_literal_as_in_pyspark():
    from pyspark.errors import PySparkException
    from pyspark.sql.connect.expressions import LiteralExpression

    ours, expected = {}, {}
    for name in BUILTINS.keys() & STANDARD.keys():
        for position, (parameter, _, default) in enumerate(parameters(getattr(theirs, name))):
            try:
                arguments = probed(connect, name, position)._expr._args
            except (PySparkException, TypeError, AttributeError):  # it needs a lambda, a number or a dict
                continue
            if not isinstance(default, bool):
                (probe,) = (each for each in arguments if repr(each) == "probe")
                expected[name, parameter] = isinstance(probe, LiteralExpression)
                ours[name, parameter] = "'probe'" in sql_text(probed(f, name, position))
    assert len(expected) > 400
    assert ours == expected


def test_import_star_hides_no_more_of_python_than_pyspark_does():
    assert (set(f.__all__) & STANDARD.keys()) - set(theirs.__all__) == {"countDistinct", "sumDistinct", "uuid"}


@pytest.mark.parametrize("call", [lambda: f.soundex("s"), lambda: f.conv("s", fromBase=2, toBase=10)])
def test_a_function_that_only_spark_has_is_refused_by_the_query(embedded, call):
    with pytest.raises(AnalysisException, match="There is no function"):
        embedded.sql("SELECT '1' AS s").select(call()).collect()


def test_wrong_arguments_are_named():
    with pytest.raises(TypeError, match="lpad needs its argument pad"):
        f.lpad("s", 3)
    with pytest.raises(TypeError, match=re.escape("round takes only (col, scale=None)")):
        f.round("x", digits=2)


def test_a_name_cannot_be_declared_twice():
    with pytest.raises(ValueError, match="upper is declared twice"):
        declare("upper(col)", lambda value: value)
