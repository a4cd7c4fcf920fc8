"""Read and write the geometry elements of GML and KML, which share most of their names.

Namespaces are ignored, axes are never swapped, and a DOCTYPE is an error. The writers give Z, but not M or the SRID.
"""

import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NoReturn

import shapely

from coconino.errors import GeometryError, shorten
from coconino.geometry.codecs.nested_lists import NestedGeometry, check_depth, numbers
from coconino.geometry.codecs.number_text import double_text
from coconino.geometry.wkb import COLLECTION, LINE, MULTILINE, MULTIPOINT, MULTIPOLYGON, POINT, POLYGON

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_GEOMETRY_TYPES = {
    "Point": POINT,
    "LineString": LINE,
    "LinearRing": LINE,
    "Polygon": POLYGON,
    "MultiPoint": MULTIPOINT,
    "MultiLineString": MULTILINE,
    "MultiCurve": MULTILINE,
    "MultiPolygon": MULTIPOLYGON,
    "MultiSurface": MULTIPOLYGON,
    "MultiGeometry": COLLECTION,
}
_SHELLS, _HOLES = ("outerBoundaryIs", "exterior"), ("innerBoundaryIs", "interior")
_NOT_MEMBERS = ("name", "description", "boundedBy", "extrude", "tessellate", "altitudeMode")
_GML_MEMBERS = {"MultiPoint": "pointMember", "MultiLineString": "lineStringMember", "MultiPolygon": "polygonMember"}
_EPSG = re.compile(r"(?:.*epsg.*\D)?(\d{1,9})", re.IGNORECASE)


def _refuse_doctype(*_: object) -> NoReturn:
    raise GeometryError("the XML has a DOCTYPE, which could define entities. Remove it.")


def _parse(text: str) -> "Element":
    """Parse XML. Namespace prefixes are dropped, not resolved, because a fragment seldom declares them."""
    from xml.etree.ElementTree import TreeBuilder
    from xml.parsers import expat

    parser, builder = expat.ParserCreate(), TreeBuilder()
    parser.StartDoctypeDeclHandler = _refuse_doctype
    parser.StartElementHandler = lambda tag, attributes: builder.start(tag.rpartition(":")[2], attributes)
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(text.strip(), True)
    except expat.ExpatError as error:
        raise GeometryError(f"the text is not valid XML: {error}.") from None
    return builder.close()


def _positions(element: "Element", width: str) -> Iterator[list[float]]:
    for child in element:
        text = (child.text or "").strip()
        if child.tag == "coordinates" and text:
            between, within = child.get("ts", " ").strip() or None, child.get("cs", ",").strip() or None
            if within:
                text = within.join(piece.strip() for piece in text.split(within))
            for position in text.split(between):
                yield numbers(each.replace(child.get("decimal", "."), ".") for each in position.split(within))
        elif child.tag == "coord":
            yield numbers(axis.text or "" for name in "XYZ" for axis in child.findall(name))
        elif child.tag == "pos" and text:
            yield numbers(text.split())
        elif child.tag == "posList":
            ordinates = numbers(text.split())
            step = child.get("srsDimension", width)
            if step not in ("2", "3") or len(ordinates) % int(step):
                raise GeometryError("a posList must hold whole positions, and its srsDimension must be 2 or 3.")
            yield from (ordinates[start : start + int(step)] for start in range(0, len(ordinates), int(step)))
        elif child.tag not in ("coordinates", "pos", *_NOT_MEMBERS):
            raise GeometryError(f"<{shorten(child.tag, 40)}> is not supported in a {element.tag}. Use <coordinates>.")


def _rings(polygon: "Element", tags: tuple[str, ...], width: str) -> list[list[list[float]]]:
    rings = [ring for child in polygon if child.tag in tags for ring in child]
    return [list(_positions(ring, ring.get("srsDimension", width))) for ring in rings]


def _box(corners: list[list[float]]) -> NestedGeometry:
    if [len(corner) for corner in corners] != [2, 2]:
        raise GeometryError("a Box needs two corners, of two numbers each.")
    (west, south), (east, north) = corners
    return NestedGeometry(POLYGON, [[(west, south), (west, north), (east, north), (east, south), (west, south)]])


def _read_element(element: "Element", depth: int, width: str, is_kml: bool) -> NestedGeometry:
    check_depth(depth)
    if element.tag == "Box":
        return _box(list(_positions(element, width)))
    geometry_type = _GEOMETRY_TYPES.get(element.tag)
    width = element.get("srsDimension", width)
    if geometry_type is None:
        raise GeometryError(
            f"<{shorten(element.tag, 40)}> is not a geometry. Pass one of {', '.join(_GEOMETRY_TYPES)}."
        )
    if geometry_type < POLYGON:
        return NestedGeometry(geometry_type, list(_positions(element, width)))
    children = [child for child in element if child.tag not in _NOT_MEMBERS]
    if geometry_type == POLYGON:
        shells = _rings(element, _SHELLS, width)
        if children and len(shells) != 1:
            raise GeometryError(f"a polygon needs one ring in <outerBoundaryIs>, and this has {len(shells)}.")
        return NestedGeometry(geometry_type, shells + _rings(element, _HOLES, width))
    unwrapped = [each for child in children for each in (child if "Member" in child.tag else [child])]
    members = [_read_element(each, depth + 1, width, is_kml) for each in unwrapped]
    if is_kml and len(members) == 1:
        return members[0]
    if is_kml and len({each.geometry_type for each in members}) == 1 and members[0].geometry_type <= POLYGON:
        geometry_type = members[0].geometry_type - POINT + MULTIPOINT  # KML has one name for every collection
    return NestedGeometry(geometry_type, members)


def read_gml(text: str) -> tuple[NestedGeometry, int]:
    """The geometry and its SRID."""
    root = _parse(text)
    code = _EPSG.fullmatch(root.get("srsName", "")[:200])
    return _read_element(root, 0, "2", is_kml=False), int(code[1]) if code else 0


def read_kml(text: str) -> NestedGeometry:
    return _read_element(_parse(text), 0, "2", is_kml=True)


def _element(tag: str, lines: list[str], is_kml: bool) -> list[str]:
    name = tag if is_kml else f"gml:{tag}"
    return [f"<{name}>", *(f"  {line}" for line in lines), f"</{name}>"]


def _lines(geometry: shapely.Geometry, is_kml: bool) -> list[str]:
    tag = geometry.geom_type
    if tag == "Polygon":
        content = [
            line
            for number, ring in enumerate(shapely.get_rings(geometry))
            for line in _element((_HOLES if number else _SHELLS)[0], _lines(ring, is_kml), is_kml)
        ]
    elif _GEOMETRY_TYPES.get(tag, COLLECTION) > POLYGON:
        members = [_lines(member, is_kml) for member in geometry.geoms]
        if not is_kml:
            members = [_element(_GML_MEMBERS.get(tag, "geometryMember"), member, is_kml) for member in members]
        content = [line for member in members for line in member]
        tag = "MultiGeometry" if is_kml or tag not in _GEOMETRY_TYPES else tag
    else:
        vertices = shapely.get_coordinates(geometry, include_z=True).tolist()
        text = " ".join(",".join(map(double_text, each[:2] if math.isnan(each[2]) else each)) for each in vertices)
        content = [f"<coordinates>{text}</coordinates>"] if is_kml else _element("coordinates", [text], is_kml)
    return _element(tag, content, is_kml)


def write_gml(geometry: shapely.Geometry) -> str:
    return "\n".join([*_lines(geometry, is_kml=False), ""])


def write_kml(geometry: shapely.Geometry) -> str:
    return "\n".join([*_lines(geometry, is_kml=True), ""])
