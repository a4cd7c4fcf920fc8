"""Sedona's whole-frame statistics. Each appends the columns of a SQL function, and so runs on either engine."""

from typing import Any

from coconino.api.columns.column import sql_text
from coconino.config.parameters import INCLUDE_TIES
from coconino.config.settings import SedonaConf
from coconino.sql.dialect.names import quoted
from coconino.sql.dialect.text_settings import verbatim


def _geometry(frame: Any, given: str | None) -> str:
    names = [given] if given else [each.name for each in frame.schema if each.dataType.simpleString() == "geometry"]
    if len(names) != 1 and "geometry" not in names:
        raise ValueError(f"The DataFrame has {len(names)} geometry columns. Name one with the argument geometry.")
    return quoted(names[0] if len(names) == 1 else "geometry")


def _call(name: str, first: str, *options: Any, last: str = "") -> str:
    return f"{name}({', '.join(filter(None, [first, *map(sql_text, options), last]))})"


def _appended(frame: Any, value: str, name: str) -> Any:
    item = verbatim(f"{value} AS {quoted(name)}", frame.sparkSession.conf).replace("{", "{{").replace("}", "}}")
    return frame.sparkSession.sql(f"SELECT *, {item} FROM {{rows}}", rows=frame)


def _unpacked(frame: Any, value: str, names: dict[str, str]) -> Any:
    """The DataFrame with the fields of a struct as columns. `names` gives the column for each field of the struct."""
    fields = (f"`whole result`.{field} AS {quoted(name)}" for field, name in names.items())
    return _appended(frame, value, "whole result").selectExpr("*", *fields).drop("whole result")


def dbscan(
    dataframe: Any,
    epsilon: float,
    min_pts: int,
    geometry: str | None = None,
    include_outliers: bool = True,
    use_spheroid: bool = False,
    is_core_column_name: str = "isCore",
    cluster_column_name: str = "cluster",
) -> Any:
    """See ST_DBSCAN."""
    value = _call("ST_DBSCAN", _geometry(dataframe, geometry), epsilon, min_pts, use_spheroid)
    result = _unpacked(dataframe, value, {"isCore": is_core_column_name, "cluster": cluster_column_name})
    return result if include_outliers else result.filter(f"{quoted(cluster_column_name)} != -1")


def local_outlier_factor(
    dataframe: Any,
    k: int = 20,
    geometry: str | None = None,
    handle_ties: bool = False,
    use_spheroid: bool = False,
    result_column_name: str = "lof",
) -> Any:
    """See ST_LocalOutlierFactor."""
    if handle_ties != SedonaConf(dataframe.sparkSession.conf)[INCLUDE_TIES]:
        raise ValueError(f"handle_ties must agree with the setting {INCLUDE_TIES.key}, which decides it.")
    value = _call("ST_LocalOutlierFactor", _geometry(dataframe, geometry), k, use_spheroid)
    return _appended(dataframe, value, result_column_name)


def g_local(
    dataframe: Any,
    x: str,
    weights: str = "weights",
    permutations: int = 0,
    star: bool = False,
    island_weight: float = 0.0,
) -> Any:
    """See ST_GLocal."""
    if permutations or island_weight:
        raise ValueError("g_local takes only 0 for permutations and island_weight.")
    value = _call("ST_GLocal", f"{quoted(x)}, {quoted(weights)}", star)
    return _unpacked(dataframe, value, {name: name for name in ("G", "EG", "VG", "Z", "P")})


def add_distance_band_column(
    dataframe: Any,
    threshold: float,
    binary: bool = True,
    alpha: float = -1.0,
    include_zero_distance_neighbors: bool = False,
    include_self: bool = False,
    self_weight: float = 1.0,
    geometry: str | None = None,
    use_spheroid: bool = False,
    saved_attributes: list[str] | None = None,
    result_name: str = "weights",
) -> Any:
    """See ST_BinaryDistanceBandColumn and ST_WeightedDistanceBandColumn."""
    who = include_zero_distance_neighbors, include_self
    options = (threshold, *who, use_spheroid) if binary else (threshold, alpha, *who, self_weight, use_spheroid)
    saved = f"struct({', '.join(map(quoted, saved_attributes))})" if saved_attributes else ""
    name = f"ST_{'Binary' if binary else 'Weighted'}DistanceBandColumn"
    return _appended(dataframe, _call(name, _geometry(dataframe, geometry), *options, last=saved), result_name)


def add_binary_distance_band_column(
    dataframe: Any,
    threshold: float,
    include_zero_distance_neighbors: bool = True,
    include_self: bool = False,
    **rest: Any,
) -> Any:
    who = include_zero_distance_neighbors, include_self
    return add_distance_band_column(dataframe, threshold, True, -1.0, *who, **rest)


def add_weighted_distance_band_column(
    dataframe: Any,
    threshold: float,
    alpha: float,
    include_zero_distance_neighbors: bool = True,
    *more: Any,
    **rest: Any,
) -> Any:
    return add_distance_band_column(dataframe, threshold, False, alpha, include_zero_distance_neighbors, *more, **rest)
