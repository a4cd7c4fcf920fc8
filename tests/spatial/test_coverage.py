"""Every public function has a case with a value, one with NULL and one with something empty."""

import re
from collections import defaultdict

import pytest
from sql_cases import docstring_cases, file_cases
from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.spatial import FUNCTIONS
from coconino.sql.dialect.parsing import parse
from coconino.sql.resolving.spatial_calls import is_spatial_name
from coconino.types import BooleanType, DoubleType, LongType

_EMPTY = re.compile(r"\bEMPTY\b|''|\b(?i:array)\(\s*\)")


def declared(name):
    """The function that an alias or a `try_` form counts with."""
    return FUNCTIONS[name.lower().removeprefix("try_")]


def is_null(argument):
    return isinstance(argument.this if isinstance(argument, exp.Cast) else argument, exp.Null)


def kinds_of_cases(cases):
    kinds = defaultdict(set)
    for case in cases:
        try:
            tree = parse(case.sql)
        except AnalysisException:
            continue  # a case about a syntax error, or a missing parameter
        for node in tree.find_all(exp.Anonymous):
            if node.name.lower() in FUNCTIONS and is_spatial_name(node.name):
                found = kinds[declared(node.name).name]
                if any(map(is_null, node.expressions)):
                    found.add("NULL")
                elif case.expected and not case.expected[0].startswith("error: "):
                    found.add("value")
                if _EMPTY.search(case.sql):
                    found.add("empty")
    return kinds


@pytest.mark.parametrize("kind", ["value", "NULL", "empty"])
def test_every_function_has_a_case(kind):
    functions = [declared(name) for name in FUNCTIONS if is_spatial_name(name)]
    if kind == "empty":  # numbers cannot be empty
        numbers = {DoubleType(), LongType(), BooleanType()}
        functions = [each for each in functions if any(set(form.types) - numbers for form in each.overloads)]
    kinds = kinds_of_cases([*file_cases(), *docstring_cases()])
    missing = sorted({each.name for each in functions if kind not in kinds[each.name]})
    assert not missing, f"Add {kind} cases to tests/cases for {', '.join(missing)}"
