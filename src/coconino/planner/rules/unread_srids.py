"""Leave out the SRID of a file's geometries where nothing can tell: setting it copies each value.

A reader wraps each geometry column in `ST_SetSRID`. That call is dropped if the column is not returned, and is used
only by measures of coordinates, or by spatial conditions whose other geometry has the same SRID or none.
"""

from collections import defaultdict

from sqlglot import exp

from coconino.crs.srids import WGS84
from coconino.planner.joins.predicates import mentions_spatial
from coconino.sql import facts
from coconino.sql.trees import call, call_name, every, is_reference, outputs, unwrapped

_ENDS_WITH_SRID = {"ST_SetSRID", "ST_GeomFromWKT", "ST_MakeEnvelope", "ST_PointZ"}
_WITHOUT_SRID = {"ST_Point", "ST_PolygonFromEnvelope"}
# These depend on coordinates alone. Not all measures do: ST_Perimeter reads the SRID.
_MEASURES = {
    f"ST_{name}" for name in ("X", "Y", "XMin", "XMax", "YMin", "YMax", "Area", "Length", "IsEmpty", "IsValid")
}


def _stated_srid(value: exp.Expr, definitions: dict[str, exp.Expr]) -> int | None:
    """The SRID that a geometry is sure to have, or None."""
    value = unwrapped(value)
    if is_reference(value):
        return _stated_srid(definitions[value.name], definitions) if value.name in definitions else None
    name = call_name(value)
    if name in _ENDS_WITH_SRID:
        return int(value.expressions[-1].name) if value.expressions[-1].is_int else None
    if name == "ST_Centroid" or (name == "ST_Buffer" and len(value.expressions) == 2):
        return _stated_srid(value.expressions[0], definitions)
    return 0 if name in _WITHOUT_SRID else None


def _ignores_srid(node: exp.Expr | None, srid: int, definitions: dict[str, exp.Expr]) -> bool:
    """Whether a call gives the same result if its argument lacks that SRID.

    A spatial condition reads SRIDs only to refuse those that differ or, on the globe, are not in degrees.
    """
    if node is None:
        return False
    name = call_name(node)
    if not mentions_spatial(call(name)):
        return name in _MEASURES
    may_be_on_globe = "Spher" in name or (len(node.expressions) == 4 and node.expressions[3] != exp.false())
    if may_be_on_globe and srid != WGS84:
        return False
    return all(_stated_srid(each, definitions) in (0, srid) for each in node.expressions[:2])


def _passes_on(query: exp.Expr | None) -> bool:
    """Whether the SELECT hands its columns to another that takes them by name."""
    if not isinstance(query, exp.Select) or query.args.get("distinct") or not isinstance(query.parent, exp.Subquery):
        return False
    return isinstance(query.parent.parent, (exp.From, exp.Join)) and query.parent.arg_key == "this"


def drop_unread_srids(query: exp.Select) -> exp.Select:
    uses = defaultdict(list)
    for node in every(query, exp.Column):
        if is_reference(node):
            uses[node.name].append(node)

    united = {name for each in every(query, exp.SetOperation) for name in outputs(each)}  # they have several sources
    definitions = {each.alias: each.this for each in every(query, exp.Alias) if each.alias not in united}

    def is_read(definition: exp.Expr) -> bool:
        """Whether the column's SRID can be told, by any of its uses under any name."""
        srid = int(definition.this.expressions[1].name)
        pending, seen = [definition], {definition.alias}
        pending += uses[definition.alias]
        for node in pending:
            if isinstance(node.parent, exp.Alias):
                seen.add(node.parent.alias)
                pending += [node.parent, *uses[node.parent.alias]]
            elif node.arg_key == "expressions" and _passes_on(node.parent):
                continue
            elif not _ignores_srid(node.parent, srid, definitions):
                return True
        return not seen.isdisjoint(outputs(query))

    marked = [each for each in every(query, exp.Anonymous) if facts.FROM_FILE.get(each)]
    for unread in [each for each in marked if isinstance(each.parent, exp.Alias) and not is_read(each.parent)]:
        unread.replace(unread.expressions[0])
    return query
