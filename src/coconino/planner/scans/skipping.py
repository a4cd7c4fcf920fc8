"""Skip the files and row groups in which a condition can hold for no row. The condition itself still runs.

Only conditions that fail on NULL are used. So it does no harm that, in an outer join, a row whose partners were
skipped comes out padded with NULLs: the same condition drops it. Nothing is skipped for a condition that would refuse
the rows for their coordinate system.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from sqlglot import exp

from coconino.crs.srids import is_longitude_latitude, is_same_system
from coconino.join.condition import Condition, Test
from coconino.join.index import Keys, compute_boxes
from coconino.native.arrow import to_numpy
from coconino.planner.joins.predicates import Search, mentions_spatial, recognise
from coconino.planner.joins.radius import constant
from coconino.planner.plan import SpatialJoin, preserves
from coconino.planner.scans.query_boxes import within_reach
from coconino.spatial.topics.internal import ANCHOR
from coconino.sql import facts
from coconino.sql.dialect.parsing import literal
from coconino.sql.relations import Source
from coconino.sql.row_groups import Reading, RowGroups
from coconino.sql.trees import (
    PYTHON_CALL,
    aliased,
    call,
    call_name,
    cast,
    column,
    fresh,
    identifier,
    integer,
    is_reference,
    is_row_by_row,
    is_unknown_call,
    is_volatile,
    join_type_of,
    operands,
    outputs,
    references,
    select,
    sources,
    unwrapped,
)

Evaluate = Callable[[exp.Select], pa.Table]
_FEW_ROWS = 100_000
_KEEPS_COORDINATES = ("ST_GeomFromWKB", "ST_GeomFromEWKB", "ST_SetSRID")
_COMPARISONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.In)
_CLOCKS = (exp.CurrentTimestamp, exp.CurrentDate, exp.CurrentTime, exp.Localtimestamp)
_NOT_CONSTANT = (exp.Column, exp.Placeholder, exp.Select, *_CLOCKS)


class _StoredColumn(NamedTuple):
    """The stored column whose values a column of a query has, or within whose boxes they lie."""

    name: str
    srid: exp.Expr | None = None  # what ST_SetSRID has put in place of the file's


Names = dict[str, _StoredColumn]  # by the query's column


class _Lineage(NamedTuple):
    """What a query does with one scan's rows, for as long as it treats them one by one."""

    conditions: list[tuple[exp.Expr, Names]]  # a row that fails one of them has no effect on the result
    results: Names  # empty unless it treats them so to the end


def _stored_column(value: exp.Expr, names: Names, groups: RowGroups) -> _StoredColumn | None:
    """The stored column within whose boxes the value lies."""
    value = unwrapped(value)
    if call_name(value) in _KEEPS_COORDINATES:
        stored = _stored_column(value.expressions[0], names, groups)
        if stored is None or stored.name in groups.partition_values:
            return None
        return stored._replace(srid=value.expressions[1]) if call_name(value) == "ST_SetSRID" else stored
    if call_name(value) == "ST_Centroid":  # that of an invalid polygon can be anywhere
        stored = _stored_column(value.expressions[0], names, groups)
        return stored if stored and not groups.may_have_polygons(stored.name) else None
    return names.get(value.name) if is_reference(value) else None


def _comparable_boxes(
    stored: _StoredColumn | None, groups: RowGroups, others: Sequence[int], condition: Condition
) -> np.ndarray | None:
    """The boxes of a column's row groups, unless a search among geometries with the `others` SRIDs may refuse it."""
    if stored is None or (boxes := groups.boxes(stored.name)) is None:
        return None
    if not others and not condition.on_sphere:
        return boxes
    if stored.srid is not None and not stored.srid.is_int:
        return None
    own = groups.srids(stored.name) if stored.srid is None else {int(stored.srid.to_py())}
    if condition.on_sphere and not all(is_longitude_latitude(srid) for srid in (*own, *others) if srid):
        return None
    return boxes if all(is_same_system(srid, other) for srid in own for other in others) else None


def _reader_of(query: exp.Expr, names: Names) -> tuple[exp.Select, exp.Expr, Names] | None:
    """The SELECT that reads a query's rows, which of its inputs they are, and their names there."""
    while True:
        holder = query.parent
        if isinstance(holder, exp.Subquery) and not any(map(holder.args.get, ("sample", "limit", "offset"))):
            query = holder
        elif isinstance(holder, exp.Union) and not any(map(holder.args.get, ("distinct", "limit", "offset"))):
            names = {new: names[old] for new, old in zip(outputs(holder), outputs(query)) if old in names}
            query = holder
        elif isinstance(holder, (exp.From, exp.Join)) and query.arg_key == "this":
            return (holder.parent, query, names) if isinstance(holder.parent, exp.Select) else None
        else:
            return None


def _filters(query: exp.Select, source: exp.Expr) -> Iterator[exp.Expr]:
    """The WHERE's terms, and those of each join that drops the source's unmatched rows."""
    position = next(number for number, each in enumerate(sources(query)) if each is source)
    for number, node in enumerate(query.args.get("joins") or (), 1):
        if number >= position and _drops_unmatched(join_type_of(node), int(number == position)):
            yield from operands(node.args.get("on"))
    yield from operands(query.args.get("where"))


def _drops_unmatched(join_type: str, side: int) -> bool:
    return join_type == "semi" or not preserves(join_type, side)


def _lineage(table: exp.Table, groups: RowGroups) -> _Lineage:
    """Follow a scan's rows up the tree, and gather the conditions on the way."""
    query = table.parent_select
    conditions = list[tuple[exp.Expr, Names]]()
    assert query is not None
    names = {
        value.alias: _StoredColumn(value.this.name) for value in query.expressions if isinstance(value.this, exp.Column)
    }
    while is_row_by_row(query) and not table.args.get("sample"):
        if query.parent is None:
            return _Lineage(conditions, names)
        if (found := _reader_of(query, names)) is None:
            break
        query, source, given = found
        conditions += [(term, given) for term in _filters(query, source) if not references(term).isdisjoint(given)]
        traced = {value.alias_or_name: _stored_column(value.unalias(), given, groups) for value in query.expressions}
        names = {name: stored for name, stored in traced.items() if stored}
    return _Lineage(conditions, {})


def _is_constant(value: exp.Expr) -> bool:
    """Whether an expression is sure to have the same value now as when the query runs."""
    varies = (
        isinstance(node, _NOT_CONSTANT) or is_unknown_call(node) or call_name(node).startswith(PYTHON_CALL)
        for node in value.walk()
    )
    return not any(varies) and not is_volatile(value)


def _value(value: exp.Expr, evaluate: Evaluate) -> object:
    return evaluate(exp.Select(expressions=[aliased(value, fresh("constant"))]))[0][0].as_py()


def _radius(value: exp.Expr | None, evaluate: Evaluate) -> float:
    """The value of a search's radius: 0 if there is none, and infinite if it is not known."""
    if value is None:
        return 0.0
    radius = constant(value)
    if radius is None and _is_constant(value):
        radius = _value(cast(value.copy(), exp.DType.DOUBLE), evaluate)  # type: ignore[assignment]
    return np.inf if radius is None or np.isnan(radius) else radius


def _searched(
    search: Search, constants: dict[str, exp.Expr], names: Names, groups: RowGroups, evaluate: Evaluate
) -> np.ndarray | bool:
    """The row groups in which a search around a constant geometry may find a row, or True for all."""
    own, other = (each.expressions[0] if call_name(each) == ANCHOR else each for each in search.geometries)
    if (stored := _stored_column(own, names, groups)) is None or groups.boxes(stored.name) is None:
        return True
    other = other.transform(lambda node: constants[node.name].copy() if is_reference(node) else node)
    import shapely

    shape = shapely.from_wkb(_value(call("ST_AsEWKB", other), evaluate), on_invalid="ignore")
    if shape is None or shape.is_empty or not np.isfinite(shapely.get_coordinates(shape)).all():
        return True
    srid = int(shapely.get_srid(shape))
    srids = [srid] if srid else []
    if (boxes := _comparable_boxes(stored, groups, srids, search.condition)) is None:
        return True
    parts = shapely.get_parts(shape)
    # An invalid polygon's hole may reach beyond the bounds of its shell.
    targets = shapely.bounds(
        [shapely.multipoints(shapely.get_coordinates(part)) for part in parts if not part.is_empty]
    )
    radius = sum(_radius(each, evaluate) for each in search.radii)
    return within_reach(boxes, targets, radius, search.condition.on_sphere)


def _may_meet(term: exp.Expr, names: Names, groups: RowGroups, evaluate: Evaluate) -> np.ndarray | bool:
    """The row groups in which a spatial term may hold, or True for all.

    The term is taken for a join with one row that holds its constants, so each form that a join knows works here too.
    """
    holder, constants = exp.Paren(this=term.copy()), {}
    for node in list(holder.find_all(exp.Anonymous)):
        if not mentions_spatial(call(node.name)) or not references(node):
            continue
        for argument in node.expressions[:2]:
            if _is_constant(argument):
                name = fresh("constant")
                constants[name] = argument
                argument.replace(column(name))
    if (match := recognise(holder, (set(names), set(constants)))) is None:
        return True
    met: np.ndarray | bool = False
    for search in match.searches:
        met = met | _searched(search, constants, names, groups, evaluate)
    return met


def _in_partitions(term: exp.Expr, names: Names, groups: RowGroups, evaluate: Evaluate) -> np.ndarray | bool:
    """The row groups in which a comparison of a partition column with constants holds. True for any other term."""
    if not isinstance(term, _COMPARISONS) or not is_reference(term.this):
        return True
    values = groups.partition_values.get(names[term.this.name].name) if term.this.name in names else None
    if values is None or not all(_is_constant(each) for each in term.iter_expressions() if each is not term.this):
        return True
    if not (distinct := list(dict.fromkeys(value for value in values if value is not None))):
        return False
    rows = [exp.Tuple(expressions=[integer(number), literal(value)]) for number, value in enumerate(distinct)]
    number = fresh("number")
    header = [identifier(number), identifier(term.this.name)]
    table = exp.Values(expressions=rows, alias=exp.TableAlias(this=identifier("partitions"), columns=header))
    wanted = {distinct[each] for each in evaluate(select([number], table, where=[term.copy()]))[0].to_pylist()}
    return np.array([value in wanted for value in values])[groups.group_files]


def narrowed_source(table: exp.Table, reading: Reading) -> Source:
    """A source of only the row groups that the reading keeps, with at least the columns that the scan takes."""
    assert table.parent_select is not None
    return reading.skippable.read(reading.kept, {each.name for each in table.parent_select.find_all(exp.Column)})


def reading_by_conditions(table: exp.Table, evaluate: Evaluate, is_spatial: bool) -> Reading:
    """The row groups that a scan must read. `is_spatial` says whether boxes may be used. The tree is not changed."""
    source = facts.SOURCE.of(table)
    assert source.skippable is not None
    groups = source.skippable.groups
    kept = np.ones(len(groups.group_files), bool)
    for term, names in _lineage(table, groups).conditions:
        if not mentions_spatial(term):
            kept &= _in_partitions(term, names, groups, evaluate)
        elif is_spatial:
            kept &= _may_meet(term, names, groups, evaluate)
    return Reading(source.label, source.skippable, kept)


def _near_rows(
    boxes: np.ndarray, items: np.ndarray, keys: Sequence[Keys], radius: float, on_sphere: bool
) -> np.ndarray:
    """Which of the row groups' boxes are within reach of a collected row. `items` are those rows' boxes."""
    radii = np.concatenate([np.zeros(0), *(to_numpy(each.radii_or_zeros(), np.float64) for each in keys)])
    targets = np.column_stack([items[side] for side in ("xmin", "ymin", "xmax", "ymax")])
    return within_reach(boxes, targets, np.maximum(radii[items["first"]], 0) + max(radius, 0), on_sphere)


def skip_by_join(step: SpatialJoin, built: int, rows: pa.Table, evaluate: Evaluate) -> None:
    """Have the other input skip what is near none of the rows of the one that was collected."""
    streamed = step.inputs[1 - built]
    if not _drops_unmatched(step.join_type, 1 - built) or step.lookups[0].condition.test == Test.NEAREST:
        return
    if len(rows) > max(_FEW_ROWS, streamed.size.rows / 8):  # their boxes would cost more than they could save
        return
    for table in list(streamed.query.find_all(exp.Table)):
        if (reading := facts.READING.get(table)) is None or not reading.kept.any():
            continue
        groups = reading.skippable.groups
        met = np.zeros_like(reading.kept)
        names = _lineage(table, groups).results
        for lookup, own, other in zip(step.lookups, streamed.keys, step.inputs[built].keys):
            if own.geometry not in names:
                break
            keys = list(map(other.of, rows.to_batches()))
            row_boxes = compute_boxes([Keys(each.geometries) for each in keys], on_sphere=False)
            if (boxes := _comparable_boxes(names[own.geometry], groups, row_boxes.srids, lookup.condition)) is None:
                break
            given = (each.unalias() for each in streamed.query.expressions if each.alias_or_name == own.radius)
            radius = _radius(next(given, None), evaluate)
            met |= _near_rows(boxes, row_boxes.items, keys, radius, lookup.condition.on_sphere)
        else:
            if (reading.kept & ~met).any():
                reading.kept = reading.kept & met
                facts.SOURCE.set(table, narrowed_source(table, reading))
