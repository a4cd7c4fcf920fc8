"""Let a library function run a native one over its batches, so that their logic is written once."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from coconino.native.arrow import RowFailure, run_on_rows
from coconino.native.kernel import Kernel, no_finish, row_kernel
from coconino.spatial.declaration import FUNCTIONS
from coconino.spatial.signatures import accepted_type, sql_type
from coconino.spatial.values import from_arrow, to_arrow
from coconino.types import DataType


@functools.cache
def _compiled(body: Callable[..., Any]) -> tuple[Kernel, list[DataType], DataType]:
    signature = inspect.signature(body)
    types = [accepted_type(each.annotation) for each in list(signature.parameters.values())[1:]]
    result = sql_type(signature.return_annotation)
    declared = [each for function in FUNCTIONS.values() for each in function.overloads if each.body is body]
    return declared[0].kernel if declared else row_kernel(body, tuple(types), result, no_finish), types, result


def run_native(body: Callable[..., Any], *batches: Any) -> np.ndarray:
    """`body` is written as a native function, but need not be declared. A later batch of one value is a constant."""
    kernel, types, result = _compiled(body)
    if not len(batches[0]):
        return from_arrow(to_arrow([], result), result)
    try:
        return from_arrow(run_on_rows(kernel, list(map(to_arrow, batches, types)), len(batches[0])), result)
    except RowFailure as failed:
        raise failed.cause from None
