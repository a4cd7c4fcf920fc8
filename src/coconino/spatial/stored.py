"""Run native functions from a library function that takes its geometries as they are stored."""

import numpy as np
import pyarrow as pa

from coconino.native.arrow import from_numpy, run
from coconino.spatial.declaration import FUNCTIONS


def natively(name: str, *arguments: pa.Array | np.ndarray) -> pa.Array:
    """The result of a function's first native overload with this many parameters, which is the one on geometries."""
    overload = next(each for each in FUNCTIONS[name.lower()].overloads if each.is_native and each.takes(len(arguments)))
    return run(overload.kernel, *(from_numpy(each) if isinstance(each, np.ndarray) else each for each in arguments))
