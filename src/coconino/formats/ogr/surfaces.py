"""Triangles, TINs and polyhedral surfaces as multipolygons. GDAL gives a shapefile's MultiPatch as these."""

import struct

_POLYGON, _MULTIPOLYGON, _COLLECTION, _SURFACE, _TIN, _TRIANGLE = 3, 6, 7, 15, 16, 17
_VERTEX_BYTES = (16, 24, 24, 32)  # by the thousands of an ISO type code: XY, Z, M and ZM


def type_code(wkb: bytes) -> int:
    return int.from_bytes(wkb[1:5], "little" if wkb[:1] == b"\1" else "big")


def as_multipolygon(wkb: bytes) -> bytes | None:
    """All the faces of ISO WKB. None unless it is such a surface, or a collection of them and of polygons."""
    faces, geometry_types, offset, left = [], set(), 0, 1
    try:
        while left:
            order = "<" if wkb[offset] else ">"
            code, count = struct.unpack_from(f"{order}II", wkb, offset + 1)
            (dimensions, geometry_type), start = divmod(code, 1000), offset
            offset, left = offset + 9, left - 1
            geometry_types.add(geometry_type)
            if geometry_type in (_MULTIPOLYGON, _COLLECTION, _SURFACE, _TIN):
                left += count
            elif geometry_type in (_POLYGON, _TRIANGLE):
                for _ in range(count):
                    offset += 4 + struct.unpack_from(f"{order}I", wkb, offset)[0] * _VERTEX_BYTES[dimensions]
                header = struct.pack(f"{order}BI", wkb[start], 1000 * dimensions + _POLYGON)
                faces.append(header + wkb[start + 5 : offset])
            else:
                return None
    except (IndexError, struct.error):
        return None
    if offset != len(wkb) or not geometry_types & {_SURFACE, _TIN, _TRIANGLE}:
        return None
    return struct.pack("<BII", 1, type_code(wkb) // 1000 * 1000 + _MULTIPOLYGON, len(faces)) + b"".join(faces)
