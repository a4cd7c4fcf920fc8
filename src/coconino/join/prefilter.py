"""The prefilter, `(index id, geometry, radius) -> boolean`, which drops most points that a probe would not match.

It is false only for a NULL, or a plain point that is empty or whose search box misses the index or its occupied grid
cells. It is cheap enough to run inside a scan, which then need not decode the other columns of those rows.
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
    """False if a probe may refuse the point's SRID or latitude. The probe raises that error, if the row gets so far."""
    srid, agrees = srid_of(call, point), True
    for i in range(index.srid_count):
        agrees &= are_known_to_agree(index.srids[i], srid)
    if index.needs_degrees:
        return agrees and is_known_as_degrees(srid) and abs(doubles(plain_xy(point))[1]) <= POLE
    return agrees


@inlined_kernel
def _prefilter_rows(call: Call, handle: Handle) -> None:
    index = records(Indexed, handle.address)[0]
    geometries = call.columns[1]
    radii = call.columns[2]
    box = local(Node)
    accepts_any = index.srid_count == 0 and not index.needs_degrees
    for row in range(call.rows):
        passes = is_present(geometries, row) and is_present(radii, row)
        if (
            passes
            and is_plain_point(span_at(geometries, row))
            and (accepts_any or _is_acceptable(call, index, span_at(geometries, row)))
        ):
            passes = (
                point_search_box(span_at(geometries, row), doubles(radii.data)[row], index.on_sphere, box)
                and overlaps(index.nodes[index.root], box)
                and not is_vacant(index.grid, box)
            )
        octets(call.results)[row] = passes


@EntryPoint
def _prefilter(call: int) -> int:
    return run_pinned(_prefilter_rows, call, ())


PREFILTER = Kernel(_prefilter, (LongType(), GeometryType(), DoubleType()), BooleanType())
