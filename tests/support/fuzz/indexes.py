"""Fuzz a join's index and probes with bounds checking, against the same function called pair by pair."""

import itertools

import numpy as np

from coconino.join.condition import Condition, Test
from coconino.join.index import TREES, Index, Keys
from coconino.spatial import FUNCTIONS
from coconino.spatial.join_roles import Related
from coconino.types import DoubleType, GeometryType
from fuzz.guards import checking_bounds, guarded, is_error, note, outcomes, shown
from fuzz.values import EXTREMES, odd_shape, wkb


def _side(rng, count):
    kind, extremes = rng.choice([1, 3, None, None]), rng.random() < 0.7
    return [wkb(odd_shape(rng, extremes, kind=kind), rng.choice([0, 0, 4326])) for _ in range(count)]


RELATIONS = {each.name: each.join.relation for each in FUNCTIONS.values() if isinstance(each.join, Related)}


def _pairwise(name, pairs):
    results = outcomes(FUNCTIONS[name.lower()].overloads[0], pairs)
    assert not any(map(is_error, results)), next(filter(is_error, results))
    return results


def fuzz_index(rng, count):
    probes, held = _side(rng, count // 2), _side(rng, count // 2)
    pairs, places = list(itertools.product(probes, held)), (len(probes), len(held))
    radii = [rng.choice(EXTREMES if rng.random() < 0.3 else [0.0, 1.0, 2.5, 1e200]) for _ in probes]
    name, k = rng.choice([*RELATIONS, *["ST_DWithin", "ST_KNN"] * 3]), rng.choice([1, 4])
    if name == "ST_KNN":
        condition, distances = Condition(Test.NEAREST, k=k, ties=True), _pairwise("ST_Distance", pairs)
        distances = np.array(distances, float).reshape(places)
        expected = distances <= np.nan_to_num(np.sort(distances)[:, [k - 1]], nan=np.inf, posinf=np.inf)
    elif name == "ST_DWithin":
        rows = [(*pair, radii[place // len(held)]) for place, pair in enumerate(pairs)]
        condition, expected = Condition(Test.NEAR), _pairwise(name, rows)
    else:
        condition, expected = Condition(Test.RELATED, RELATIONS[name]), _pairwise(name, pairs)
        expected = np.logical_and(expected, _pairwise("ST_Intersects", pairs) if name == "ST_Equals" else True)
    note(name)
    with checking_bounds(rng.random() < 0.8):
        index = Index.of_rows([Keys(guarded(held, GeometryType()))], condition, kind := rng.choice(list(TREES)))
        keys = Keys(guarded(probes, GeometryType()), guarded(radii, DoubleType()) if name == "ST_DWithin" else None)
        found = np.zeros(places, int)
        np.add.at(found, tuple(rows // 2 for rows in index.pairs(keys)), 1)
    for i, j in np.argwhere(found != np.reshape(expected, places)):
        raise AssertionError(f"{name} by {kind} gave {found[i, j]} of {shown([probes[i], held[j], radii[i], k])}")
