"""Let a kernel hand a batch's worth of work to Python."""

from collections.abc import Callable
from typing import Any

from coconino.native.call import CALLBACK_ERRORS
from coconino.native.compiler import c_callback, external, keep_thread_state

DONE = 0x600D  # a callback that dies returns garbage, so success needs a value of its own


def for_kernels(name: str, work: Callable[[int, int], None]) -> Any:
    """Wrap `work(a, b)` as a C function `(address of the Call, a, b)`, which kernels link to by `name`.

    The C function returns DONE on success. Otherwise the kernel must `fail`, and the exception of `work` is raised.
    """

    def guarded(call: int, address: int, count: int) -> int:
        try:
            keep_thread_state()
            work(address, count)
        except BaseException as error:
            CALLBACK_ERRORS[call] = error
            return 0
        return DONE

    return external(name, c_callback(guarded), 3)
