"""Recognise the terms of a join condition that an index can search for."""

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
from coconino.spatial.topics.internal import ANCHOR
from coconino.spatial.topics.predicates import RELATIONS
from coconino.sql.trees import call, call_name, double, is_volatile, nodes, operands, references, unwrapped

# Measures that are never less than the least planar distance, and those that are distances on the globe.
_PLANAR = {"ST_Distance", "ST_HausdorffDistance", "ST_FrechetDistance", "ST_3DDistance", "ST_MaxDistance"}
_GEODESIC = {"ST_DistanceSphere", "ST_DistanceSpheroid"}
_VERTEXWISE = {"ST_OrderingEquals", "ST_EqualsExact"}
_SPATIAL = {
    *RELATIONS,
    *_PLANAR,
    *_GEODESIC,
    *_VERTEXWISE,
    "ST_Disjoint",
    "ST_DWithin",
    "ST_3DDWithin",
    "ST_Relate",
    "ST_KNN",
}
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


class Match(NamedTuple):
    """A term holds only for pairs that one of the searches finds; if it is `exact`, for all of those."""

    searches: list[Search]
    exact: bool


def is_spatial_test(node: exp.Expr) -> bool:
    """Whether the node calls a predicate or a distance that an index can search by."""
    return call_name(node) in _SPATIAL


def mentions_spatial(node: exp.Expr | None) -> bool:
    return node is not None and any(map(is_spatial_test, nodes(node)))


def side_of(value: exp.Expr, owned: Owned) -> int | None:
    """The one input whose columns a value depends on."""
    used = references(value)
    return next((side for side in (0, 1) if used and used <= owned[side] and not is_volatile(value)), None)


def is_equality(term: exp.Expr, owned: Owned) -> bool:
    return isinstance(term, (exp.EQ, exp.NullSafeEQ)) and {
        side_of(term.this, owned),
        side_of(term.expression, owned),
    } == {0, 1}


def best_match(terms: list[exp.Expr], owned: Owned) -> tuple[exp.Expr, Match] | None:
    """KNN must drive its join. Otherwise fewer searches, and then a predicate, leave the fewest candidates."""

    def cost(entry: tuple[exp.Expr, Match]) -> tuple[bool, int, int, bool]:
        searches, exact = entry[1]
        return searches[0].condition.test != Test.NEAREST, len(searches), searches[0].condition.test, not exact

    found = [(term, match) for term in terms if (match := _nearest(term, owned) or recognise(term, owned))]
    return min(found, key=cost, default=None)


def recognise(term: exp.Expr, owned: Owned) -> Match | None:
    term = unwrapped(term)
    if isinstance(term, (exp.EQ, exp.Is, exp.NullSafeEQ)) and unwrapped(term.expression) == exp.true():
        return recognise(term.this, owned)
    if isinstance(term, exp.Or):
        return _any_of(operands(term, exp.Or), owned)
    if isinstance(term, exp.Not) and call_name(unwrapped(term.this)) == "ST_Disjoint":
        return _search(unwrapped(term.this), Condition(Test.RELATED, INTERSECTS), owned)
    if call_name(term) in RELATIONS:
        return _search(term, Condition(Test.RELATED, RELATIONS[call_name(term)]), owned)
    if call_name(term) == "ST_DWithin":
        return _within_distance(term, owned)
    if call_name(term) == "ST_3DDWithin":
        return _near(term, Bound.of(term.expressions[2]), owned, None)
    if call_name(term) in _VERTEXWISE:
        return _same_vertices(term, owned)
    if call_name(term) == "ST_Relate" and len(term.expressions) == 3:
        pattern = unwrapped(term.expressions[2])
        meets = pattern.is_string and _MEETING.match(pattern.name)
        return _search(term, Condition(Test.RELATED, INTERSECTS), owned, exact=False) if meets else None
    if isinstance(term, exp.Between):
        return None if term.args.get("symmetric") else _at_most(term.this, term.args["high"], owned)
    if isinstance(term, (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.EQ)):
        small, large = (
            (term.expression, term.this) if isinstance(term, (exp.GT, exp.GTE)) else (term.this, term.expression)
        )
        if isinstance(term, exp.EQ):
            return _at_most(small, large, owned) or _at_most(large, small, owned)
        limit = constant(large)
        if call_name(unwrapped(small)) == "ST_Distance" and limit is not None and math.isfinite(limit):
            limit = math.nextafter(limit, -math.inf) if isinstance(term, (exp.LT, exp.GT)) else limit
            return _search(unwrapped(small), Condition(Test.NEAR), owned, (double(limit), None))
        return _at_most(small, large, owned)
    return None


def _search(
    node: exp.Expr,
    condition: Condition,
    owned: Owned,
    reach: tuple[exp.Expr | None, exp.Expr | None] | None = (None, None),
    exact: bool = True,
) -> Match | None:
    a, b = (argument.copy() for argument in node.expressions[:2])
    first = side_of(a, owned)
    if reach is None or first is None or side_of(b, owned) != 1 - first:
        return None
    if condition.on_sphere:
        a, b = call("ST_Centroid", a), call("ST_Centroid", b)
    return Match([Search(condition, (b, a) if first else (a, b), reach, first)], exact)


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
    return _near(anchors, Bound.of(term.expressions[2] if term.expressions[2:] else double(0.0)), owned, None)


def _within_distance(term: exp.Expr, owned: Owned) -> Match | None:
    limit, flag = term.expressions[2], [unwrapped(each) for each in term.expressions[3:]]
    side = side_of(limit, owned)
    if not flag and (side is not None or not (references(limit) or is_volatile(limit))):
        radius = exp.Cast(this=limit.copy(), to=exp.DataType(this=exp.DType.DOUBLE))
        return _search(term, Condition(Test.NEAR), owned, (None, radius) if side else (radius, None))
    spheres = [None] if not flag else [LEAST_SPHEROID_RADIUS] if flag == [exp.true()] else [None, LEAST_SPHEROID_RADIUS]
    matches = [_near(term, Bound.of(limit), owned, sphere) for sphere in spheres]
    searches = [match.searches[0] for match in matches if match]
    if len(spheres) > 1:
        searches = [replace(each, condition=replace(each.condition, may_be_planar=True)) for each in searches]
    return Match(searches, False) if all(matches) else None


def _at_most(small: exp.Expr, large: exp.Expr, owned: Owned) -> Match | None:
    def is_measure(node: exp.Expr) -> bool:
        return call_name(node) in _PLANAR | _GEODESIC and side_of(node, owned) is None and bool(references(node))

    if (found := upper_bound(small, Bound.of(large), is_measure)) is None:
        return None
    node, bound = found
    if call_name(node) in _PLANAR:
        return _near(node, bound, owned, None)
    radius = constant(node.expressions[2]) if call_name(node) == "ST_DistanceSphere" else LEAST_SPHEROID_RADIUS
    return _near(node, bound, owned, radius) if radius is not None and radius > 0 else None


def _nearest(term: exp.Expr, owned: Owned) -> Match | None:
    if call_name(term) != "ST_KNN":
        return None
    k, flag = constant(term.expressions[2]), unwrapped(term.expressions[3])
    if k is None or not k >= 1 or not k.is_integer():
        raise AnalysisException(f"ST_KNN: k must be a constant whole number of at least 1, not {term.expressions[2]}.")
    if not isinstance(flag, exp.Boolean):
        raise AnalysisException("ST_KNN: useSpheroid must be the constant true or false.")
    return _search(term, Condition(Test.NEAREST, on_sphere=flag.this, k=int(k)), owned)
