"""FlatGeobuf. Its index reorders the rows, so it is there only when asked for."""

from typing import Any

import pyarrow as pa

from coconino.errors import AnalysisException
from coconino.formats.ogr.writer import Layer
from coconino.formats.writing.job import Job
from coconino.formats.writing.parts import Rows
from coconino.formats.writing.statistics import Findings

OPTIONS = ("spatialIndex",)


def _is_indexed(job: Job) -> bool:
    return job.options.flag("spatialIndex", job.is_sorted)


class _Layer(Layer):
    driver, title = "FlatGeobuf", "FlatGeobuf"
    has_empties = False

    def check_geometry(self, values: pa.Array) -> None:
        self.refuse_mixed_dimensions()
        if values.null_count:  # an index has no place for them, and without one GDAL's Arrow reader mixes up the rest
            raise self.refusal(
                f"the NULL geometries of {self.survey.name} so that all programs read it right",
                "Filter them out, or write a GeoPackage or GeoParquet.",
            )
        if len(self.survey.kinds) > 1 and any(self.survey.dimensions):
            raise self.refusal(
                f"Z or M values in a mixture of {' and '.join(self.survey.kinds)}",
                "Make them one type, for example with ST_Multi, or use ST_Force2D.",
            )

    def settings(self) -> dict[str, Any]:
        return {"layer_options": {"SPATIAL_INDEX": "YES" if _is_indexed(self.job) else "NO"}}


def check(job: Job) -> None:
    _is_indexed(job)
    if job.file_name and not job.file_name.lower().endswith(".fgb"):  # GDAL would make a folder
        raise AnalysisException(f"The name of a FlatGeobuf file must end in .fgb, unlike {job.file_name}.")


def write(job: Job, path: str, rows: Rows) -> Findings:
    return _Layer(job).write(path, rows)
