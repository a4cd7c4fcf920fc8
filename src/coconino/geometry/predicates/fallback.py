"""Decide the pairs that the quick predicates leave open, once for each batch.

Two areas of ordinary magnitude go to GEOS, and all other pairs to `matrix`. That is a kernel of its own, so
that only a query that needs it waits for it to be compiled.
"""

import ctypes
from typing import Any

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.geometry.codecs.wkb_reader import validated
from coconino.geometry.geos.sanitising import is_extreme, without_empty_members
from coconino.geometry.predicates.de9im import matrix_shows, relate_matrix
from coconino.geometry.predicates.relations import UNDECIDED, YES, relate
from coconino.geometry.shape import is_point_beyond, prepare_pair, workspace
from coconino.geometry.wkb import KIND, MULTIPOLYGON, POLYGON, type_word
from coconino.native.arrow import from_numpy, to_numpy
from coconino.native.call import Call, Span, fail, reserve
from coconino.native.callbacks import DONE, for_kernels
from coconino.native.kernel import row_kernel
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, Record, address_of, octets, records, size_of
from coconino.native.stopping import Pace
from coconino.types import LongType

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
    are_areas: int  # whether each is a polygon or a multipolygon
    answer: int


def _asked(predicate: Any, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """GEOS gives up on some collapsed rings and lines. Such a pair is asked again once it is repaired."""
    try:
        return predicate(a, b)
    except shapely.errors.GEOSException:
        if len(a) > 1:
            return np.concatenate(
                [_asked(predicate, *each) for each in zip(np.array_split(a, 2), np.array_split(b, 2))]
            )
    return predicate(*map(without_empty_members, shapely.make_valid([a, b], method="structure", keep_collapsed=True)))


def _decided(predicate: Any, shapes: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """NO, YES or UNDECIDED for each pair of indexes into `shapes`. It never depends on which other pairs there are."""
    answers, firsts, seconds = np.full(len(a), UNDECIDED), shapes[a], shapes[b]

    def decide(rows: np.ndarray) -> None:
        for part in (rows[start:stop] for start, stop in Pace().slices(len(rows))):
            answers[part] = _asked(predicate, firsts[part], seconds[part])

    is_ordinary, is_valid = ~is_extreme(shapes), np.zeros(len(shapes), bool)
    if len(a) >= 4 * len(np.unique(a)):
        # On invalid input a prepared geometry answers otherwise, and not even the same each time.
        is_valid[is_ordinary] = shapely.is_valid(shapes[is_ordinary])
    prepared = is_valid[a] & is_valid[b]
    decide(np.flatnonzero(is_ordinary[a] & is_ordinary[b] & ~prepared))
    shapely.prepare(firsts[prepared])
    decide(np.flatnonzero(prepared))
    return answers


def _answer_by_matrix(call: Call, address: int) -> int:
    """The answer to the Question at an address."""
    question = records(Question, address)[0]
    a, b = Span(question.a, question.a_length), Span(question.b, question.b_length)
    first, second = prepare_pair(call, a, b)
    return int(matrix_shows(relate_matrix(call, first, second), question.relation))


_BY_MATRIX = row_kernel(_answer_by_matrix, (LongType(),), LongType())


def _answer(address: int, count: int) -> None:
    questions: Any = np.ctypeslib.as_array((Question * count).from_address(address))
    areas = questions["are_areas"] != 0
    questions["answer"] = UNDECIDED
    if areas.any():
        questions["answer"][areas] = _answer_by_geos(questions[areas])
    if len(rows := np.flatnonzero(questions["answer"] == UNDECIDED)):
        # Sorted, so that a geometry that many rows share is prepared once.
        rows = rows[np.argsort(questions["a"][rows], kind="stable")]
        addresses = from_numpy(address + rows * questions.itemsize)
        questions["answer"][rows] = to_numpy(_BY_MATRIX(addresses), np.int64)


def _answer_by_geos(questions: np.ndarray) -> np.ndarray:
    count = len(questions)
    spans = np.concatenate([questions[[side, f"{side}_length"]].astype("i8,i8") for side in "ab"])
    distinct, places = np.unique(spans, return_inverse=True)
    predicate = getattr(shapely, _GEOS_NAMES[questions["relation"][0]])
    try:
        with np.errstate(all="ignore"):
            shapes = shapely.from_wkb([ctypes.string_at(start, length) for start, length in distinct.tolist()])
            return _decided(predicate, shapes, places[:count], places[count:])
    except (shapely.errors.GEOSException, NotImplementedError) as error:  # the second is for a curve
        raise GeometryError(f"{str(error).strip()}. Repair invalid geometries first.") from None


_answer_all = for_kernels("coconino_answer_questions", _answer)


@inlined_kernel
def _is_area(call: Call, value: Span) -> bool:
    return type_word(call, value) & KIND in (POLYGON, MULTIPOLYGON)


@kernel
def ask(call: Call, relation: int, a: Span, b: Span, place: int) -> None:
    """Note a question. All questions of one batch are about the same relation."""
    count, a, b = call.postponed, validated(call, a), validated(call, b)  # GEOS can crash on what this refuses or mends
    question = records(Question, reserve(call, workspace(call).questions, (count + 1) * size_of(Question)))[count]
    question.relation, question.row, question.place = relation, call.row, place
    question.a, question.a_length, question.b, question.b_length = a.address, a.length, b.address, b.length
    question.are_areas = _is_area(call, a) and _is_area(call, b)
    call.postponed = count + 1


@kernel
def answers(call: Call) -> tuple[Pointer[Question], int]:
    """The questions of this batch, answered, and their number."""
    address, count = workspace(call).questions.address, call.postponed
    if count and _answer_all(address_of(call), address, count) != DONE:
        call.row = -1
        fail(call, 0)
    return records(Question, address), count


@inlined_kernel
def holds(call: Call, relation: int, a: Span, b: Span) -> bool:
    """A predicate's result for the current row, which `resolve_deferred_rows` may still correct."""
    if is_point_beyond(call, a, b, 0.0):
        return False
    first, second = prepare_pair(call, a, b)
    verdict = relate(relation, first, second)
    if verdict == UNDECIDED:
        ask(call, relation, a, b, 0)
    return verdict == YES


@kernel
def resolve_deferred_rows(call: Call) -> None:
    questions, count = answers(call)
    for i in range(count):
        octets(call.results)[questions[i].row] = questions[i].answer
