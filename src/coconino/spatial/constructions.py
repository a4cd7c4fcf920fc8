"""GEOS's constructions as kernels, whose results keep the SRID, Z and M of their arguments."""

import ctypes

import numpy as np
import shapely

from coconino.errors import GeometryError
from coconino.geometry.geos import capi
from coconino.geometry.wkb import dimensions_within, emit_copy, srid_of
from coconino.native.call import CALLBACK_ERRORS, Call, Span, fail
from coconino.native.compiler import c_callback, external
from coconino.native.linking import kernel
from coconino.native.memory import address_of
from coconino.spatial.parts import with_ordinates


def _fill_gaps(call: int, result: int, length: int, a: int, a_length: int, b: int, b_length: int) -> int:
    """Fill in a result's missing Z and M from its sources, in place, and return its new length, or 0 after an error."""
    try:
        spans = (result, length), (a, a_length), (b, b_length)
        with np.errstate(all="ignore"):
            shape, *sources = shapely.from_wkb([ctypes.string_at(*span) for span in spans if span[1]])
            shape = with_ordinates(shape, sources, shape.has_z, shape.has_m)
            filled = shapely.to_wkb(shape, byte_order=1, include_srid=True)
        (ctypes.c_char * length).from_address(result).raw = filled
        return len(filled)
    except BaseException as error:
        CALLBACK_ERRORS[call] = GeometryError(str(error)) if isinstance(error, shapely.errors.ShapelyError) else error
        return 0


_fill_gaps_in_python = external("coconino_fill_gaps", c_callback(_fill_gaps), 7)


@kernel
def constructed(call: Call, operation: int, a: Span, b: Span, number: float) -> Span:
    """The result of an operation of `geos.capi`, on two geometries, or on `a` and a number while `b` has no length."""
    second_source = b if operation <= capi.UNION else Span(0, 0)  # of Z and M, besides `a`
    dimensions = dimensions_within(call, a) | (dimensions_within(call, second_source) if second_source.length else 0)
    if operation in (capi.SHORTEST_LINE, capi.POINT_ON_SURFACE):
        dimensions = 0
    result, has_gaps = capi.construct(call, operation, a, b, number, dimensions, srid_of(call, a))
    length = result.length
    if has_gaps:
        length = _fill_gaps_in_python(
            address_of(call), result.address, length, a.address, a.length, second_source.address, second_source.length
        )
        if not 0 < length <= result.length:  # a callback that dies returns garbage
            fail(call, 0)  # the error is the one in CALLBACK_ERRORS
    return emit_copy(call, result.address, result.address + length)
