"""Find the GEOS that Shapely has loaded. Neither Shapely nor GEOS promises what this module relies on.

| What is used | If it goes |
| Shapely links GEOS dynamically, so its C API can be looked up | importing Coconino fails |
| the C++ function `CurrentThreadInterrupt::registerCallback` (GEOS 3.14) | a GEOS call runs on after Ctrl-C |
"""

import ctypes
import sys
from pathlib import Path

import shapely

from coconino.native.compiler import function_address

_REGISTER_INTERRUPT = "_ZN4geos4util22CurrentThreadInterrupt16registerCallbackEPFiPvES2_"


def _load() -> ctypes.CDLL:
    if sys.platform != "win32":
        return ctypes.CDLL(shapely.lib.__file__)  # a name is also looked up in the libraries that this one needs
    bundled = Path(shapely.__file__).parent.with_name("shapely.libs").glob("geos_c*.dll")
    return ctypes.CDLL(str(next(bundled, "geos_c.dll")))


_LIBRARY = _load()


def geos_function(symbol: str) -> int:
    """The address of a function of GEOS's C API."""
    return function_address(_LIBRARY[symbol])


def interrupt_registrar() -> int:
    """The address of the function that sets the calling thread's interrupt callback, or 0 if this GEOS has none."""
    found = getattr(_LIBRARY, _REGISTER_INTERRUPT, None)
    return function_address(found) if found else 0
