"""Run a library function over one of DuckDB's batches, in slices between which a cancelled query can stop."""

from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa

from coconino.errors import GeometryError
from coconino.geometry.editing.densify import BATCH_TOO_LARGE, MOST_BATCH_GROWTH
from coconino.geometry.geos.interruption import stoppable
from coconino.native.stopping import Pace
from coconino.spatial import Overload
from coconino.spatial.evaluation import evaluate

_PACES: dict[Overload, Pace] = defaultdict(Pace)
_ORDINARY_GROWTH = 16  # as from bytes to markup, which is not counted against a batch


def evaluate_in_slices(overload: Overload, arrays: Sequence[pa.Array], rows: int) -> pa.Array:
    """As `evaluate`, but a cancelled query stops early, and a batch whose results grow too large is an error."""
    pieces = []
    room = MOST_BATCH_GROWTH + sum(each.nbytes for each in arrays) * _ORDINARY_GROWTH
    for start, stop in _PACES[overload].slices(rows):
        sliced = [each[start:stop] if stop - start < len(each) else each for each in arrays]
        with stoppable():
            pieces.append(evaluate(overload, sliced, stop - start))
        room -= pieces[-1].nbytes
        if room < 0:
            raise GeometryError(f"{overload.name}: {BATCH_TOO_LARGE}")
    if not pieces:
        return pa.nulls(0)
    return pieces[0] if len(pieces) == 1 else pa.concat_arrays(pieces)
