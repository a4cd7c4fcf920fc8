"""Hand the pairs that the native predicates leave undecided to GEOS, once for each batch."""

import ctypes
from typing import Any

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.geometry.relations import UNDECIDED, YES, relate
from coconino.geometry.shape import is_point_beyond, prepare_pair, workspace
from coconino.geometry.taming import at_unit_scale, is_extreme, without_empty_members
from coconino.geometry.validation import validated
from coconino.native.call import Call, Span, fail, reserve
from coconino.native.callbacks import DONE, for_kernels
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, Record, address_of, octets, records, size_of
from coconino.native.stopping import Pace

# Shapely's names, in the order of the codes in `relations`.
_GEOS_NAMES = ("intersects", "contains", "covers", "within", "covered_by", "touches", "crosses", "overlaps", "equals")


class Question(Record):
    relation: int
    a: int
    a_length: int
    b: int
    b_length: int
    row: int
    place: int  # for the asker's own use
    answer: int


def asked(predicate: Any, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """GEOS gives up on some collapsed rings and lines. Such a pair is asked again once it is repaired."""
    try:
        return predicate(a, b)
    except shapely.errors.GEOSException:
        if len(a) > 1:
            return np.concatenate([asked(predicate, *each) for each in zip(np.array_split(a, 2), np.array_split(b, 2))])
    return predicate(*map(without_empty_members, shapely.make_valid([a, b], method="structure", keep_collapsed=True)))


def _decided(predicate: Any, shapes: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The answer for each pair of places in `shapes`. It never depends on which other pairs there are."""
    answers, odd, firsts, seconds = np.zeros(len(a), bool), is_extreme(shapes), shapes[a], shapes[b]

    def decide(rows: np.ndarray) -> None:
        for part in (rows[start:stop] for start, stop in Pace().slices(len(rows))):
            answers[part] = asked(predicate, firsts[part], seconds[part])

    if (scaled := odd[a] | odd[b]).any():
        firsts[scaled], seconds[scaled], _ = at_unit_scale(firsts[scaled], seconds[scaled])
    prepared = np.zeros(len(a), bool)
    if len(a) >= 4 * len(np.unique(a)):
        # On invalid input a prepared geometry answers otherwise, and not even the same each time.
        odd[~odd] = ~shapely.is_valid(shapes[~odd])
        prepared = ~(odd[a] | odd[b])
    decide(np.flatnonzero(~prepared))
    shapely.prepare(firsts[prepared])
    decide(np.flatnonzero(prepared))
    return answers


def _answer(address: int, count: int) -> None:
    questions: Any = np.ctypeslib.as_array((Question * count).from_address(address))
    spans = np.concatenate([questions[[side, f"{side}_length"]].astype("i8,i8") for side in "ab"])
    distinct, places = np.unique(spans, return_inverse=True)
    predicate = getattr(shapely, _GEOS_NAMES[questions["relation"][0]])
    try:
        with np.errstate(all="ignore"):
            shapes = shapely.from_wkb([ctypes.string_at(start, length) for start, length in distinct.tolist()])
            questions["answer"] = _decided(predicate, without_empty_members(shapes), places[:count], places[count:])
    except (shapely.errors.GEOSException, NotImplementedError) as error:  # the second is for a curve
        raise GeometryError(f"{str(error).strip()}. Repair invalid geometries first.") from None


_ask_geos = for_kernels("coconino_ask_geos", _answer)


@kernel
def ask(call: Call, relation: int, a: Span, b: Span, place: int) -> None:
    """Note a question. All questions of one batch are about the same relation."""
    count, a, b = call.postponed, validated(call, a), validated(call, b)  # GEOS can crash on what this refuses or mends
    question = records(Question, reserve(call, workspace(call).questions, (count + 1) * size_of(Question)))[count]
    question.relation, question.row, question.place = relation, call.row, place
    question.a, question.a_length, question.b, question.b_length = a.address, a.length, b.address, b.length
    call.postponed = count + 1


@kernel
def answers(call: Call) -> tuple[Pointer[Question], int]:
    """The questions of this batch, answered, and their number."""
    address, count = workspace(call).questions.address, call.postponed
    if count and _ask_geos(address_of(call), address, count) != DONE:
        call.row = -1
        fail(call, 0)
    return records(Question, address), count


@inlined_kernel
def holds(call: Call, relation: int, a: Span, b: Span) -> bool:
    """A predicate's result for the current row, which `settle_rows` may still correct."""
    if is_point_beyond(call, a, b, 0.0):
        return False
    first, second = prepare_pair(call, a, b)
    verdict = relate(relation, first, second)
    if verdict == UNDECIDED:
        ask(call, relation, a, b, 0)
    return verdict == YES


@kernel
def settle_rows(call: Call) -> None:
    questions, count = answers(call)
    for i in range(count):
        octets(call.results)[questions[i].row] = questions[i].answer
