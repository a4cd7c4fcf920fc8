"""Find the kernel of a native function, so that Python code can call it and need not repeat its logic."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from coconino.native.kernel import Kernel, row_kernel
from coconino.spatial.declaration import FUNCTIONS
from coconino.spatial.signatures import accepted_type, sql_type


@functools.cache
def kernel_of(function: str | Callable[..., Any]) -> Kernel:
    """The kernel for a SQL name, or for a body that is annotated as a native function, declared or not.

    A name gives its first native overload, which is the one on geometries. The kernel takes every parameter, even
    those with defaults, and does not check that its arguments share a coordinate system.
    """
    if isinstance(function, str):
        return next(each.kernel for each in FUNCTIONS[function.lower()].overloads if each.is_native)
    for declared in FUNCTIONS.values():
        for overload in declared.overloads:
            if overload.body is function:
                return overload.kernel
    signature = inspect.signature(function)
    _call, *parameters = signature.parameters.values()
    types = tuple(accepted_type(each.annotation) for each in parameters)
    return row_kernel(function, types, sql_type(signature.return_annotation))
