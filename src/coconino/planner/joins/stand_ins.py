"""Joins on other types than geometry. An index holds geometries, so it searches for one that stands in for each value.

A geography's stand-in is the spherical cap around it. Any other type's is its overload of the function `FOOTPRINT`.
"""

from dataclasses import replace

from sqlglot import exp

from coconino.join.condition import Condition, Test
from coconino.planner.joins.predicates import Match, Search
from coconino.spatial.topics.box_predicates import FOOTPRINT
from coconino.spatial.topics.geography_measures import CAP_ANGLE, CAP_CENTRE
from coconino.sql.trees import call, double
from coconino.types import GeographyType, GeometryType


def with_stand_ins(match: Match) -> Match:
    searches = [_stand_in(search) for search in match.searches]
    return Match(searches, match.exact and all(new is old for new, old in zip(searches, match.searches)))


def _stand_in(search: Search) -> Search:
    left, right = search.geometries
    if search.key_type == GeometryType():
        return search
    if search.key_type == GeographyType():
        # Two shapes are within some metres only if the caps around them are.
        radii = _cap_radius(left, search.radii[0]), _cap_radius(right, search.radii[1])
        centres = call(CAP_CENTRE, left), call(CAP_CENTRE, right)
        return replace(search, condition=Condition(Test.NEAR, on_sphere=True), geometries=centres, radii=radii)
    footprints = call(FOOTPRINT, left), call(FOOTPRINT, right)
    return replace(search, condition=Condition(Test.BOXES), geometries=footprints)


def _cap_radius(value: exp.Expr, metres: exp.Expr | None) -> exp.Expr:
    return call(CAP_ANGLE, value.copy(), metres or double(0.0))
