"""`screen(index id, geometry, radius)`: false for most points for which a probe would find nothing.

It is cheap enough to run inside a scan, which then need not decode the other columns of those rows.
"""

from coconino.geometry.boxes import Node, overlaps
from coconino.geometry.wkb import is_plain_point
from coconino.index.buckets import is_vacant
from coconino.join.indexed import Indexed, point_search_box
from coconino.native.call import Call, is_present, span_at
from coconino.native.compiler import EntryPoint
from coconino.native.handles import Handle, run_pinned
from coconino.native.kernel import Kernel
from coconino.native.linking import inlined_kernel
from coconino.native.memory import doubles, local, octets, records
from coconino.types import BooleanType, DoubleType, GeometryType, LongType


@inlined_kernel
def _screen_rows(call: Call, handle: Handle) -> None:
    index, geometries, radii, box = records(Indexed, handle.address)[0], call.columns[1], call.columns[2], local(Node)
    for row in range(call.rows):
        passes = is_present(geometries, row) and is_present(radii, row)
        if passes and is_plain_point(span_at(geometries, row)):
            passes = (
                point_search_box(span_at(geometries, row), doubles(radii.data)[row], index.on_sphere, box)
                and overlaps(index.nodes[index.root], box)
                and not is_vacant(index.buckets, box)
            )
        octets(call.results)[row] = passes


@EntryPoint
def _screen(call: int) -> int:
    return run_pinned(_screen_rows, call, ())


SCREEN = Kernel(_screen, (LongType(), GeometryType(), DoubleType()), BooleanType())
