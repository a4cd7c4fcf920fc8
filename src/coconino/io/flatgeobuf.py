"""FlatGeobuf: the geometry, then the attributes."""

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
            wkb = pyogrio.raw.read(source, columns=[], skip_features=batch[0][0].as_py(), max_features=len(batch))[2]
        return geometries(pa.array(wkb, pa.large_binary()), self.srid)


def scan(request: Request) -> LayerScan:
    def layers_of(path: str) -> list[Layer]:
        with open(path, "rb") as file:
            check_start(file.read(3), b"fgb", "FlatGeobuf")
        (layer := _Layer(extension=".fgb")).describe(path, request.options.get("geometry.name", "geometry"))
        return [layer]

    return LayerScan(request, list_files(request.paths, request.options, request.format.extensions), layers_of)
