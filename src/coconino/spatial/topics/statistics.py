"""Statistics: called like scalars, with no OVER, but computed from all the rows that pass FROM and WHERE."""

import math
from typing import Annotated

import numpy as np

from coconino.config.parameters import INCLUDE_OUTLIERS, INCLUDE_TIES
from coconino.errors import AnalysisException
from coconino.spatial.declaration import Role, st_function
from coconino.spatial.expansions import Context, GeometrySql, st_expansion
from coconino.spatial.signatures import Doubles, LongLists
from coconino.types import ArrayType, BooleanType, DoubleType, LongType, StructField, StructType

_DOUBLE = DoubleType()
_CLUSTER = StructType([StructField("isCore", BooleanType()), StructField("cluster", LongType())])
_HOT_SPOT = StructType([StructField(name, _DOUBLE) for name in ("G", "EG", "VG", "Z", "P")])
_WEIGHTS = ArrayType(StructType([StructField("neighbor", StructType()), StructField("value", _DOUBLE)]))
DoubleSql = Annotated[str, _DOUBLE]
WeightsSql = Annotated[str, _WEIGHTS]
RowSql = Annotated[str, StructType()]
_PAIR = 1 << 32  # two numbers travel as `first * _PAIR + second`


def _require(holds: bool, rule: str) -> None:
    if not holds:
        raise AnalysisException(rule)


def _double(value: float) -> str:
    return f"CAST('{value!r}' AS DOUBLE)"


def _distance(geometry: str, function: str) -> str:
    return f"{function}(a.{geometry}, b.{geometry})"


def _components(links: np.ndarray) -> np.ndarray:
    first, second = np.divmod(np.asarray(links), _PAIR)
    roots = np.arange(first.max(initial=0) + 1)
    while len(first):  # hook each root under its least neighbour, then shorten the paths
        np.minimum.at(roots, np.maximum(first, second), np.minimum(first, second))
        above = roots[roots]
        while (above != roots).any():
            roots, above = above, above[above]
        apart = roots[first] != roots[second]
        first, second = roots[first[apart]], roots[second[apart]]
    return np.arange(len(roots)) * _PAIR + roots


@st_function("coconino_components")
def components(links: LongLists) -> LongLists:
    """From pairs of linked nodes, the greater first, to pairs of a node and the least node that it can reach."""
    return [_components(each) for each in links]  # type: ignore[return-value]


@st_function("coconino_normal_tail")
def normal_tail(z: Doubles) -> Doubles:
    return np.array([math.erfc(abs(each) / math.sqrt(2)) / 2 for each in z.tolist()])


@st_expansion(Role.STATISTIC, "ST_DBSCAN")
def dbscan(
    geometry: GeometrySql, epsilon: float, min_pts: int, use_spheroid: bool = False, *, context: Context
) -> Annotated[str, _CLUSTER]:
    """Density-based clusters. A row is core if `min_pts` rows, itself included, lie within `epsilon` of it.

    Cluster numbers are arbitrary, and a border row joins the lowest that it touches. Any other row, NULL and empty ones
    too, has cluster -1, or is dropped if `spark.sedona.dbscan.includeOutliers` is false. With `use_spheroid`,
    `epsilon` is in metres.

    sql> SELECT x, ST_DBSCAN(ST_Point(x, 0), 1, 3, false).isCore FROM VALUES (0), (1), (2) t(x) ORDER BY x
    0 | false
    1 | true
    2 | false
    """
    _require(epsilon >= 0, "epsilon cannot be negative.")
    _require(min_pts > 0, "min_pts must be at least 1.")
    distance = _distance(geometry, "ST_DistanceSpheroid" if use_spheroid else "ST_Distance")
    join_type = "LEFT" if context.conf[INCLUDE_OUTLIERS] else ""
    # Each core row is first merged with its least core neighbour, so that one task sees only the links between those.
    return f"""
        WITH pairs AS (
            SELECT a.id AS a, b.id AS b FROM input a
            JOIN input b ON {distance} <= {_double(epsilon)}),
        cores AS (SELECT a AS id FROM pairs GROUP BY a HAVING count(*) >= {min_pts}),
        seeds AS (
            SELECT id, dense_rank() OVER (ORDER BY lowest) AS seed FROM (
                SELECT a AS id, min(b) AS lowest FROM pairs JOIN cores s ON a = s.id JOIN cores t ON b = t.id
                GROUP BY a)),
        links AS (
            SELECT DISTINCT s.seed * {_PAIR} + t.seed AS link
            FROM pairs JOIN seeds s ON a = s.id JOIN seeds t ON b = t.id WHERE s.seed >= t.seed),
        roots AS (
            SELECT explode(found) AS root
            FROM (SELECT coconino_components(links) AS found FROM (SELECT collect_list(link) AS links FROM links))),
        members AS (
            SELECT a AS id, max(a = b) AS core, min(root % {_PAIR}) AS label
            FROM pairs JOIN seeds ON b = id JOIN roots ON seed = root DIV {_PAIR} GROUP BY a)
        SELECT input.id, named_struct('isCore', coalesce(core, false), 'cluster', coalesce(label, -1))
        FROM input {join_type} JOIN members ON input.id = members.id"""


@st_expansion(Role.STATISTIC, "ST_LocalOutlierFactor")
def local_outlier_factor(geometry: GeometrySql, k: int, use_spheroid: bool = False, *, context: Context) -> DoubleSql:
    """How much denser a row's `k` nearest other rows lie than it does: about 1 in a cluster, and more for an outlier.

    It is NULL for a row that is NULL, empty, alone or infinitely far away. `use_spheroid` measures with
    ST_DistanceSphere. Rows as far as the k-th count if `spark.sedona.join.knn.includeTieBreakers` is true.

    sql> SELECT x, round(ST_LocalOutlierFactor(ST_Point(x, 0), 1, false), 6) FROM VALUES (0), (1), (5) t(x) ORDER BY x
    0 | 1.0
    1 | 1.0
    5 | 4.0
    """
    _require(k >= 1, "k must be at least 1.")
    ranking = "rank" if context.conf[INCLUDE_TIES] else "row_number"
    distance = _distance(geometry, "ST_DistanceSphere" if use_spheroid else "ST_Distance")
    # Where rows coincide, a row need not be among its own k + 1 nearest.
    return f"""
        WITH pairs AS (
            SELECT a.id AS a, b.id AS b, {distance} AS distance
            FROM input a JOIN input b ON ST_KNN(a.{geometry}, b.{geometry}, {k + 1}, {use_spheroid})),
        neighbors AS (
            SELECT a, b, distance
            FROM (SELECT *, {ranking}() OVER (PARTITION BY a ORDER BY a = b, distance) AS nearness FROM pairs)
            WHERE nearness <= {k} AND a <> b),
        radii AS (SELECT a AS id, max(distance) AS radius FROM neighbors GROUP BY a),
        densities AS (
            SELECT a AS id, 1 / (avg(greatest(distance, radius)) + 1e-10) AS density
            FROM neighbors JOIN radii ON b = id GROUP BY a),
        factors AS (
            SELECT a, avg(try_divide(other.density, own.density)) AS factor
            FROM neighbors JOIN densities own ON a = own.id JOIN densities other ON b = other.id GROUP BY a)
        SELECT id, factor FROM input LEFT JOIN factors ON id = a"""


@st_expansion(Role.STATISTIC, "ST_GLocal")
def g_local(x: DoubleSql, weights: WeightsSql, star: bool = False, *, context: Context) -> Annotated[str, _HOT_SPOT]:
    """The Getis-Ord Gi of a column, or Gi* with `star`: its value, expectation, variance, Z score and one-sided P.

    `weights` comes from a distance band function, and each neighbor in it needs a field named like the column `x`. For
    Gi* it should include the row itself. A field that would divide by zero is NULL.

    sql> SELECT ST_GLocal(x, ST_BinaryDistanceBandColumn(ST_Point(x, 0), 1)).G FROM VALUES (1), (2), (8) t(x)
    0.2
    0.1111111111111111
    0.0
    """
    field = context.names.get("x", "x").replace("`", "``")
    own = int(not star)
    # Without star, the row's own share is taken out of the count, the sum and the squared deviations.
    return f"""
        WITH samples AS (SELECT id, CAST({x} AS DOUBLE) AS x, {weights} AS weights FROM input),
        totals AS (SELECT CAST(count(x) AS DOUBLE) AS size, sum(x) AS total, var_pop(x) AS spread FROM samples),
        lags AS (
            SELECT id AS owner, sum(CAST(link.value AS DOUBLE)) AS weight,
                   sum(CAST(link.value AS DOUBLE) * link.neighbor.`{field}`) AS lagged
            FROM (SELECT id, explode(weights) AS link FROM samples) GROUP BY id),
        terms AS (
            SELECT id, x IS NOT NULL AND weights IS NOT NULL AS known, coalesce(weight, 0) AS w,
                   coalesce(lagged, 0) AS lagged, nullif(size - {own}, 0) AS n, nullif(total - {own} * x, 0) AS s,
                   size * spread - {own} * pow(x - total / nullif(size, 0), 2) * size / greatest(size - 1, 1) AS squares
            FROM samples CROSS JOIN totals LEFT JOIN lags ON id = owner),
        moments AS (
            SELECT id, known, lagged / s AS g, w / n AS eg,
                   w * (n - w) * greatest(squares, 0) / (n * nullif(n - 1, 0) * s * s) AS vg
            FROM terms),
        scores AS (SELECT *, CASE WHEN vg > 0 THEN (g - eg) / sqrt(vg) END AS z FROM moments)
        SELECT id, CASE WHEN known THEN named_struct('G', g, 'EG', eg, 'VG', vg, 'Z', z, 'P', p) END
        FROM (SELECT *, coconino_normal_tail(z) AS p FROM scores)"""


def _band(
    geometry: str, threshold: float, weight: str, with_zero: bool, own: float | None, spheroid: bool, attributes: str
) -> str:
    """The SQL of a distance band.

    `weight` is in terms of `distance`, and `own` is the row's own weight if it is listed.
    """
    _require(threshold >= 0, "threshold cannot be negative.")
    distance = _distance(geometry, "ST_DistanceSpheroid" if spheroid else "ST_Distance")
    listed = "coalesce(neighbors, array())"
    if own is not None:
        listed = f"concat({listed}, array(named_struct('neighbor', {attributes}, 'value', {_double(own)})))"
    return f"""
        WITH pairs AS (
            SELECT a.id AS a, b.{attributes} AS neighbor, {distance} AS distance
            FROM input a JOIN input b ON {distance} <= {_double(threshold)} AND a.id <> b.id),
        bands AS (
            SELECT a, collect_list(named_struct('neighbor', neighbor, 'value', {weight})) AS neighbors
            FROM pairs {"" if with_zero else "WHERE distance > 0"} GROUP BY a)
        SELECT id, CASE WHEN {geometry} IS NOT NULL THEN {listed} END FROM input LEFT JOIN bands ON id = a"""


@st_expansion(Role.STATISTIC, "ST_BinaryDistanceBandColumn")
def binary_distance_band(
    geometry: GeometrySql,
    threshold: float,
    include_zero_distance_neighbors: bool = True,
    include_self: bool = False,
    use_spheroid: bool = False,
    attributes: RowSql | None = None,
) -> WeightsSql:
    """Every other row within `threshold`, in no set order, each with the value 1. `include_self` appends the row.

    A neighbor is the struct `attributes`, or all the input's columns. With `use_spheroid`, `threshold` is in metres.

    sql> SELECT ST_BinaryDistanceBandColumn(ST_Point(x, 0), 1, true, false, false, struct(x)) FROM VALUES (0), (1) t(x)
    [{{1}, 1.0}]
    [{{0}, 1.0}]
    """
    own = 1.0 if include_self else None
    return _band(geometry, threshold, _double(1.0), include_zero_distance_neighbors, own, use_spheroid, str(attributes))


@st_expansion(Role.STATISTIC, "ST_WeightedDistanceBandColumn")
def weighted_distance_band(
    geometry: GeometrySql,
    threshold: float,
    alpha: float = -1.0,
    include_zero_distance_neighbors: bool = True,
    include_self: bool = False,
    self_weight: float = 1.0,
    use_spheroid: bool = False,
    attributes: RowSql | None = None,
) -> WeightsSql:
    """As ST_BinaryDistanceBandColumn, with the distance to the negative power `alpha` as the value.

    That is infinite at no distance. The row itself gets `self_weight`.

    sql> SELECT ST_WeightedDistanceBandColumn(ST_Point(x, 0), 2, -2) FROM VALUES (0), (2) t(x)
    [{{2}, 0.25}]
    [{{0}, 0.25}]
    """
    _require(alpha < 0, "alpha must be negative.")
    weight = f"pow(distance, {_double(alpha)})"
    own = self_weight if include_self else None
    return _band(geometry, threshold, weight, include_zero_distance_neighbors, own, use_spheroid, str(attributes))
