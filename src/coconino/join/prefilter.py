"""`screen(index id, geometry, radius)`: false for most points for which a probe would find nothing.

It is cheap enough to run inside a scan, which then need not decode the other columns of those rows.
"""

from coconino.geometry.boxes import Node, overlaps
from coconino.geometry.wkb import is_plain_point, plain_xy, srid_of
from coconino.index.uniform_grid import is_vacant
from coconino.join.indexed import Indexed, point_search_box
from coconino.native.call import Call, Span, is_present, span_at
from coconino.native.compiler import EntryPoint
from coconino.native.handles import Handle, run_pinned
from coconino.native.kernel import Kernel
from coconino.native.linking import inlined_kernel
from coconino.native.memory import doubles, local, octets, records
from coconino.spatial.systems import POLE, are_known_to_agree, is_known_as_degrees
from coconino.types import BooleanType, DoubleType, GeometryType, LongType


@inlined_kernel
def _is_acceptable(call: Call, index: Indexed, point: Span) -> bool:
    """False if a probe may refuse the point. That is left to the probe, since another filter may yet drop the row."""
    srid, agrees = srid_of(call, point), True
    for i in range(index.srid_count):
        agrees &= are_known_to_agree(index.srids[i], srid)
    if index.needs_degrees:
        return agrees and is_known_as_degrees(srid) and abs(doubles(plain_xy(point))[1]) <= POLE
    return agrees


@inlined_kernel
def _screen_rows(call: Call, handle: Handle) -> None:
    index, geometries, radii, box = records(Indexed, handle.address)[0], call.columns[1], call.columns[2], local(Node)
    for row in range(call.rows):
        passes = is_present(geometries, row) and is_present(radii, row)
        if (
            passes
            and is_plain_point(span_at(geometries, row))
            and _is_acceptable(call, index, span_at(geometries, row))
        ):
            passes = (
                point_search_box(span_at(geometries, row), doubles(radii.data)[row], index.on_sphere, box)
                and overlaps(index.nodes[index.root], box)
                and not is_vacant(index.buckets, box)
            )
        octets(call.results)[row] = passes


@EntryPoint
def _screen(call: int) -> int:
    return run_pinned(_screen_rows, call, ())


PREFILTER = Kernel(_screen, (LongType(), GeometryType(), DoubleType()), BooleanType())
