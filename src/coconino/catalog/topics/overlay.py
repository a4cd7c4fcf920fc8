"""Overlay: geometries combined as sets of points."""

import numpy as np
import shapely

from coconino.catalog.declaration import st_function
from coconino.catalog.signatures import Geometries


@st_function("ST_Intersection")
def intersection(a: Geometries, b: Geometries) -> Geometries:
    """The points in both. It is POLYGON EMPTY if there are none, and the inner geometry if one contains the other.

    sql> SELECT ST_Area(ST_Intersection(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3)))
    1.0
    """
    results = np.full(len(a), shapely.Polygon(), object)
    pending = np.flatnonzero(shapely.intersects(a, b))
    for outer, inner in ((a, b), (b, a)):
        held = shapely.contains(outer[pending], inner[pending])
        results[pending[held]] = inner[pending[held]]
        pending = pending[~held]
    results[pending] = shapely.intersection(a[pending], b[pending])
    return results
