"""Run a library function over one of DuckDB's batches, in slices between which a cancelled query can stop."""

from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa

from coconino.catalog import Overload
from coconino.catalog.evaluation import evaluate
from coconino.native.stopping import Pace

_PACES: dict[Overload, Pace] = defaultdict(Pace)


def evaluate_in_slices(overload: Overload, arrays: Sequence[pa.Array], rows: int) -> pa.Array:
    pieces = [
        evaluate(overload, [each[start:stop] if stop - start < len(each) else each for each in arrays], stop - start)
        for start, stop in _PACES[overload].slices(rows)
    ]
    return pieces[0] if len(pieces) == 1 else pa.concat_arrays(pieces) if pieces else pa.nulls(0)
