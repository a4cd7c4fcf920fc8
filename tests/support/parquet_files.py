"""GeoParquet files written with PyArrow alone, so that our writer has no part in the reader's tests."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

SIDES = ("xmin", "ymin", "xmax", "ymax")


class Wkb(pa.ExtensionType):
    """PyArrow stores it as Parquet's GEOMETRY or GEOGRAPHY."""

    def __init__(self, **metadata):
        self._metadata = metadata
        super().__init__(pa.binary(), "geoarrow.wkb")

    def __arrow_ext_serialize__(self):
        return json.dumps(self._metadata).encode()

    @classmethod
    def __arrow_ext_deserialize__(cls, storage, serialized):
        return cls(**json.loads(serialized))


def epsg(code):
    return {"id": {"authority": "EPSG", "code": code}}


def write_geo(path, shapes, *, columns=None, boxes=None, group_rows=None, **stated):
    """`boxes` is where bounds go: "footer", a covering of "float32" or "float64", or Parquet's "statistics"."""
    path.parent.mkdir(parents=True, exist_ok=True)
    is_bytes = any(isinstance(each, bytes) for each in shapes)
    wkb = pa.array(shapes if is_bytes else shapely.to_wkb(np.array(shapes, object), flavor="iso"), pa.binary())
    table = {**(columns or {"id": list(range(len(shapes)))}), "geom": wkb}
    if boxes == "statistics":
        table["geom"] = Wkb(**stated).wrap_array(wkb)
        return pq.write_table(pa.table(table), path, row_group_size=group_rows, store_schema=False)
    stated = {"encoding": "WKB", "geometry_types": [], **stated}
    if boxes:
        stated["geometry_types"] = sorted({each.geom_type for each in shapes if each is not None})
    if boxes == "footer" and np.isfinite(whole := shapely.total_bounds(shapes)).all():
        stated["bbox"] = whole.tolist()
    if boxes in ("float32", "float64"):
        sides = [pa.array(side.astype(boxes)) for side in shapely.bounds(shapes).T]  # rounded to nearest
        table["bbox"] = pa.StructArray.from_arrays(sides, SIDES, mask=wkb.is_null())
        stated["covering"] = {"bbox": {side: ["bbox", side] for side in SIDES}}
    geo = {"version": "1.1.0", "primary_column": "geom", "columns": {"geom": stated}}
    pq.write_table(pa.table(table, metadata={"geo": json.dumps(geo)}), path, row_group_size=group_rows)


def read(session, path, view=None, name="geoparquet", **options):
    frame = session.read.format(name).options(**options).load(str(path))
    if view:
        frame.createOrReplaceTempView(view)
    return frame


def scans(session, query, analyze=False):
    plan = session.sql(f"EXPLAIN {'ANALYZE ' * analyze}{query}").collect()[0][0]
    return [line.partition(": ")[2] for line in plan.splitlines() if line.startswith("Scan ")]
