"""What FlatGeobuf cannot hold, and its spatial index."""

from typing import Any

import pyarrow as pa

from coconino.formats.ogr.writer import LayerWriter


class FlatGeobufWriter(LayerWriter):
    def check_geometry(self, values: pa.Array) -> None:
        self.refuse_mixed_dimensions()
        if values.null_count:  # an index has no place for them, and without one GDAL's Arrow reader mixes up the rest
            raise self.refusal(
                f"the NULL geometries of {self.statistics.name} so that all programs read it right",
                "Filter them out, or write a GeoPackage or GeoParquet.",
            )
        if len(self.statistics.geometry_types) > 1 and any(self.statistics.dimensions):
            raise self.refusal(
                f"Z or M values in a mixture of {' and '.join(self.statistics.geometry_types)}",
                "Make them one type, for example with ST_Multi, or use ST_Force2D.",
            )

    def settings(self) -> dict[str, Any]:
        is_indexed = self.job.options.flag("spatialIndex", self.job.is_sorted)
        return {"layer_options": {"SPATIAL_INDEX": "YES" if is_indexed else "NO"}}
