"""Hand the pairs that the native predicates leave undecided to GEOS, once for each batch."""

import ctypes
from typing import Any

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.geometry.relations import UNDECIDED, YES, relate
from coconino.geometry.shape import prepare_pair, workspace
from coconino.native.call import CALLBACK_ERRORS, Call, Span, fail, reserve
from coconino.native.compiler import c_callback, external
from coconino.native.linking import inlined_kernel, kernel
from coconino.native.memory import Pointer, Record, address_of, octets, records, size_of
from coconino.native.stopping import Pace

# Shapely's names, in the order of the codes in `relations`.
_GEOS_NAMES = ("intersects", "contains", "covers", "within", "covered_by", "touches", "crosses", "overlaps", "equals")
_DONE = 0x600D  # a callback that dies returns garbage, so success needs a value of its own


class Question(Record):
    relation: int
    a: int
    a_length: int
    b: int
    b_length: int
    row: int
    place: int  # for the asker's own use
    answer: int


def _answer(call: int, address: int, count: int) -> int:
    try:
        questions: Any = np.ctypeslib.as_array((Question * count).from_address(address))
        spans = np.concatenate([questions[[side, f"{side}_length"]].astype("i8,i8") for side in "ab"])
        distinct, places = np.unique(spans, return_inverse=True)
        try:
            shapes = shapely.from_wkb([ctypes.string_at(start, length) for start, length in distinct.tolist()])
            if count >= 4 * len(np.unique(places[:count])):
                shapely.prepare(shapes[places[:count]])
            predicate = getattr(shapely, _GEOS_NAMES[questions["relation"][0]])
            firsts, seconds = shapes[places[:count]], shapes[places[count:]]
            with np.errstate(all="ignore"):
                for start, stop in Pace().slices(count):
                    questions["answer"][start:stop] = predicate(firsts[start:stop], seconds[start:stop])
        except shapely.errors.GEOSException as error:
            raise GeometryError(f"{error} Repair invalid geometries first.") from None
    except BaseException as error:
        CALLBACK_ERRORS[call] = error
        return 0
    return _DONE


_ask_geos = external("coconino_ask_geos", c_callback(_answer), 3)


@kernel
def ask(call: Call, relation: int, a: Span, b: Span, place: int) -> None:
    """Note a question. All questions of one batch are about the same relation."""
    count = call.postponed
    question = records(Question, reserve(call, workspace(call).questions, (count + 1) * size_of(Question)))[count]
    question.relation, question.row, question.place = relation, call.row, place
    question.a, question.a_length, question.b, question.b_length = a.address, a.length, b.address, b.length
    call.postponed = count + 1


@kernel
def answers(call: Call) -> tuple[Pointer[Question], int]:
    """The questions of this batch, answered, and their number."""
    address, count = workspace(call).questions.address, call.postponed
    if count and _ask_geos(address_of(call), address, count) != _DONE:
        call.row = -1
        fail(call, 0)
    return records(Question, address), count


@inlined_kernel
def holds(call: Call, relation: int, a: Span, b: Span) -> bool:
    """A predicate's result for the current row, which `settle_rows` may still correct."""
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
