"""FlatGeobuf: the geometry, then the attributes."""

import re

import numpy as np
import pyarrow as pa
import pyogrio

from coconino.io.formats import Request
from coconino.io.gdal import Layer, LayerScan, check_start, quietly
from coconino.io.paths import list_files
from coconino.io.scan import geometries

OPTIONS = ("geometry.name",)


class _Layer(Layer):
    def _geometries(self, path: str, source: str, batch: pa.RecordBatch) -> pa.Array:
        """At a NULL geometry GDAL's Arrow stream goes back to offset 0, and writes over the batch's earlier ones."""
        values = getattr(batch[self.geometry_column], "storage", batch[self.geometry_column])
        if not len(values) or (np.diff(np.frombuffer(values.buffers()[1], np.int32, len(values) + 1)) > 0).all():
            return super()._geometries(path, source, batch)
        with quietly():
            name = re.sub(r'["\\]', r"\\\g<0>", pyogrio.list_layers(source)[0][0])
        # A computed column makes GDAL use its general stream, which is sound. pyogrio's plain reader would drop M.
        sql = f'SELECT 1 AS one FROM "{name}" LIMIT {len(batch)} OFFSET {batch[0][0].as_py()}'
        with self._stream(source, sql=sql, batch_size=len(batch)) as (_, reader):
            (again := reader.read_next_batch()).validate(full=True)
        return geometries(again.columns[-1], self.srid)


def scan(request: Request) -> LayerScan:
    def layers_of(path: str) -> list[Layer]:
        with open(path, "rb") as file:
            check_start(file.read(3), b"fgb", "FlatGeobuf")
        (layer := _Layer(extension=".fgb")).describe(path, request.options.get("geometry.name", "geometry"))
        return [layer]

    return LayerScan(request, list_files(request.paths, request.options, request.format.extensions), layers_of)
