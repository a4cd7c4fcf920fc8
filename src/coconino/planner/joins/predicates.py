"""Recognise the terms of a join condition that an index can search for.

A term becomes one or more searches, which find every pair of rows for which it holds and perhaps others. What a call
means is in its function's declaration (`spatial/join_roles.py`). A term that is not recognised is left to the engine.
"""

import math
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.geometry.predicates.relations import INTERSECTS
from coconino.geometry.sphere.great_circle import LEAST_SPHEROID_RADIUS
from coconino.join.condition import Condition, Test
from coconino.planner.joins.radius import Bound, constant, radii, upper_bound
from coconino.spatial.join_roles import JoinRole, Related
from coconino.spatial.topics.internal import ANCHOR
from coconino.sql import facts
from coconino.sql.trees import call, double, is_volatile, join_role, nodes, operands, references, unwrapped
from coconino.types import DataType, GeometryType

_PLANAR_MEASURES = (JoinRole.DISTANCE, JoinRole.LONGER_DISTANCE)
_MEASURES = (*_PLANAR_MEASURES, JoinRole.SPHERE_DISTANCE, JoinRole.SPHEROID_DISTANCE)
_INTERSECTING = Condition(Test.RELATED, INTERSECTS)
# A DE-9IM pattern in which an interior or a boundary must meet an interior or a boundary.
_MEETING = re.compile(r"(|.|...|....)[T012]", re.IGNORECASE)
Owned = tuple[set[str], set[str]]  # the columns of the left and of the right input


@dataclass(frozen=True)
class Search:
    """One use of an index. Each pair holds the left input's expression, then the right's."""

    condition: Condition
    geometries: tuple[exp.Expr, exp.Expr]
    radii: tuple[exp.Expr | None, exp.Expr | None]
    first: int  # the input that supplies the function's first argument
    key_type: DataType  # of both `geometries`, which `stand_ins` replaces if they are of another type


class Match(NamedTuple):
    """A term holds only for pairs that one of the searches finds; if it is `exact`, for all of those."""

    searches: list[Search]
    exact: bool


def mentions_spatial(node: exp.Expr | None) -> bool:
    """Whether the tree calls a predicate or a distance that an index can search by."""
    return node is not None and any(map(join_role, nodes(node)))


def side_of(value: exp.Expr, owned: Owned) -> int | None:
    """The one input whose columns a value depends on."""
    used = references(value)
    return next((side for side in (0, 1) if used and used <= owned[side] and not is_volatile(value)), None)


def is_equality(term: exp.Expr, owned: Owned) -> bool:
    """Whether the term equates a value of one input with a value of the other, so that a hash join could use it."""
    if not isinstance(term, (exp.EQ, exp.NullSafeEQ)):
        return False
    return {side_of(term.this, owned), side_of(term.expression, owned)} == {0, 1}


def best_match(terms: list[exp.Expr], owned: Owned) -> tuple[exp.Expr, Match] | None:
    """The term that should drive the join, with its searches.

    KNN must drive its join. Otherwise fewer searches, and then a predicate, leave the fewest candidates.
    """

    def cost(entry: tuple[exp.Expr, Match]) -> tuple[bool, int, int, bool]:
        searches, exact = entry[1]
        return searches[0].condition.test != Test.NEAREST, len(searches), searches[0].condition.test, not exact

    found = []
    for term in terms:
        match = _nearest(term, owned) if join_role(term) is JoinRole.NEAREST else recognise(term, owned)
        if match:
            found.append((term, match))
    return min(found, key=cost, default=None)


def recognise(term: exp.Expr, owned: Owned) -> Match | None:
    """The searches for any term but KNN, which cannot stand under another operator."""
    term = unwrapped(term)
    if isinstance(term, (exp.EQ, exp.Is, exp.NullSafeEQ)) and unwrapped(term.expression) == exp.true():
        return recognise(term.this, owned)
    if isinstance(term, exp.Or):
        return _any_of(operands(term, exp.Or), owned)
    if isinstance(term, exp.Not) and join_role(unwrapped(term.this)) is JoinRole.DISJOINT:
        return _search(unwrapped(term.this), _INTERSECTING, owned)
    if isinstance(term, exp.Between):
        return None if term.args.get("symmetric") else _at_most(term.this, term.args["high"], owned)
    if isinstance(term, exp.EQ):
        return _at_most(term.this, term.expression, owned) or _at_most(term.expression, term.this, owned)
    if isinstance(term, (exp.LT, exp.LTE)):
        return _less(term.this, term.expression, isinstance(term, exp.LT), owned)
    if isinstance(term, (exp.GT, exp.GTE)):
        return _less(term.expression, term.this, isinstance(term, exp.GT), owned)
    return _predicate(term, owned)


def _predicate(term: exp.Expr, owned: Owned) -> Match | None:
    role = join_role(term)
    if isinstance(role, Related):
        return _search(term, Condition(Test.RELATED, role.relation), owned)
    if role is JoinRole.WITHIN_DISTANCE:
        return _within_distance(term, owned)
    if role is JoinRole.WITHIN_LONGER_DISTANCE:
        return _near(term, Bound.of(term.expressions[2]), owned, None)
    if role is JoinRole.SAME_VERTICES:
        return _same_vertices(term, owned)
    if role is JoinRole.DE9IM_PATTERN and len(term.expressions) == 3:
        pattern = unwrapped(term.expressions[2])
        if pattern.is_string and _MEETING.match(pattern.name):
            return _search(term, _INTERSECTING, owned, exact=False)
    return None


def _less(small: exp.Expr, large: exp.Expr, is_strict: bool, owned: Owned) -> Match | None:
    """For `small < large` or `small <= large`. The index itself decides a constant limit on the least distance."""
    limit = constant(large)
    if join_role(unwrapped(small)) is not JoinRole.DISTANCE or limit is None or not math.isfinite(limit):
        return _at_most(small, large, owned)
    if is_strict:
        limit = math.nextafter(limit, -math.inf)
    return _search(unwrapped(small), Condition(Test.NEAR), owned, (double(limit), None))


def _search(
    node: exp.Expr,
    condition: Condition,
    owned: Owned,
    reach: tuple[exp.Expr | None, exp.Expr | None] | None = (None, None),
    exact: bool = True,
) -> Match | None:
    """A search by the first two arguments of a call, if they come from different inputs and there is a `reach`."""
    a, b = (argument.copy() for argument in node.expressions[:2])
    first = side_of(a, owned)
    if reach is None or first is None or side_of(b, owned) != 1 - first:
        return None
    if condition.on_sphere:
        a, b = call("ST_Centroid", a), call("ST_Centroid", b)
    key_type = facts.KEY_TYPE.get(node) or GeometryType()
    return Match([Search(condition, (b, a) if first else (a, b), reach, first, key_type)], exact)


def _any_of(alternatives: list[exp.Expr], owned: Owned) -> Match | None:
    searches, exact = [], True
    for alternative in alternatives:
        terms = operands(alternative)
        match = next(filter(None, (recognise(term, owned) for term in terms)), None)
        if match is None:
            return None
        searches += match.searches
        exact &= match.exact and len(terms) == 1
    return Match(searches, exact)


def _near(node: exp.Expr, bound: Bound, owned: Owned, sphere_radius: float | None) -> Match | None:
    """A search that is a little too wide, for the term itself to narrow."""
    reach = radii(bound.scaled(1 / (sphere_radius or 1)), lambda value: side_of(value, owned))
    return _search(node, Condition(Test.NEAR, on_sphere=sphere_radius is not None), owned, reach, exact=False)


def _same_vertices(term: exp.Expr, owned: Owned) -> Match | None:
    """Search by first vertices. They leave fewer candidates than whole shapes, and let empty geometries meet too."""
    anchors = call(term.name, *(call(ANCHOR, each.copy()) for each in term.expressions[:2]))
    tolerance = term.expressions[2] if len(term.expressions) > 2 else double(0.0)
    return _near(anchors, Bound.of(tolerance), owned, None)


def _within_distance(term: exp.Expr, owned: Owned) -> Match | None:
    limit = term.expressions[2]
    flag = [unwrapped(each) for each in term.expressions[3:]]
    side = side_of(limit, owned)
    if not flag and (side is not None or not (references(limit) or is_volatile(limit))):
        radius = exp.Cast(this=limit.copy(), to=exp.DataType(this=exp.DType.DOUBLE))
        return _search(term, Condition(Test.NEAR), owned, (None, radius) if side else (radius, None))
    spheres: list[float | None] = []  # a flag that varies by row needs a search in the plane and one on the globe
    if flag != [exp.true()]:
        spheres.append(None)
    if flag:
        spheres.append(LEAST_SPHEROID_RADIUS)
    matches = [_near(term, Bound.of(limit), owned, sphere) for sphere in spheres]
    searches = [match.searches[0] for match in matches if match]
    if len(spheres) > 1:
        searches = [replace(each, condition=replace(each.condition, may_be_planar=True)) for each in searches]
    return Match(searches, False) if all(matches) else None


def _at_most(small: exp.Expr, large: exp.Expr, owned: Owned) -> Match | None:
    """For a comparison that holds only if `small <= large`, where `small` grows with a distance between the inputs."""

    def is_measure(node: exp.Expr) -> bool:
        return join_role(node) in _MEASURES and side_of(node, owned) is None and bool(references(node))

    if (found := upper_bound(small, Bound.of(large), is_measure)) is None:
        return None
    node, bound = found
    if join_role(node) in _PLANAR_MEASURES:
        return _near(node, bound, owned, None)
    radius = constant(node.expressions[2]) if join_role(node) is JoinRole.SPHERE_DISTANCE else LEAST_SPHEROID_RADIUS
    return _near(node, bound, owned, radius) if radius is not None and radius > 0 else None


def _nearest(term: exp.Expr, owned: Owned) -> Match | None:
    k, flag = constant(term.expressions[2]), unwrapped(term.expressions[3])
    if k is None or not k >= 1 or not k.is_integer():
        raise AnalysisException(f"ST_KNN: k must be a constant whole number of at least 1, not {term.expressions[2]}.")
    if not isinstance(flag, exp.Boolean):
        raise AnalysisException("ST_KNN: useSpheroid must be the constant true or false.")
    return _search(term, Condition(Test.NEAREST, on_sphere=flag.this, k=int(k)), owned)
