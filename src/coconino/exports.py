"""The names of the package itself, which it loads when the first of them is used."""

from coconino.api.columns.column import Column
from coconino.api.columns.window import Window
from coconino.api.context import KryoSerializer, SedonaContext, SedonaKryoRegistrator, SedonaRegistrator
from coconino.api.frames.dataframe import DataFrame
from coconino.api.interop import create_spatial_dataframe, dataframe_to_arrow
from coconino.api.statistics import (
    add_binary_distance_band_column,
    add_distance_band_column,
    add_weighted_distance_band_column,
    dbscan,
    g_local,
    local_outlier_factor,
)
from coconino.api.udfs import SedonaUDFType, sedona_vectorized_udf
from coconino.config.settings import SedonaConf
from coconino.functions.spatial import SPATIAL as _SPATIAL
from coconino.maps import SedonaKepler, SedonaPyDeck
from coconino.types import Box2D, Box2DType, Box3D, Box3DType, Geography, GeographyType, GeometryType, Row

__all__ = [
    "Box2D",
    "Box2DType",
    "Box3D",
    "Box3DType",
    "Column",
    "DataFrame",
    "Geography",
    "GeographyType",
    "GeometryType",
    "KryoSerializer",
    "Row",
    "SedonaConf",
    "SedonaContext",
    "SedonaKepler",
    "SedonaKryoRegistrator",
    "SedonaPyDeck",
    "SedonaRegistrator",
    "SedonaUDFType",
    "Window",
    "add_binary_distance_band_column",
    "add_distance_band_column",
    "add_weighted_distance_band_column",
    "create_spatial_dataframe",
    "dataframe_to_arrow",
    "dbscan",
    "g_local",
    "local_outlier_factor",
    "sedona_vectorized_udf",
]
# GeometryType is a function too. Here, as in Sedona, the name is the type's.
globals().update({name: function for name, function in _SPATIAL.items() if name not in __all__})
__all__ += [name for name in _SPATIAL if name not in __all__]
