"""GeoPackage. A single file may have other layers, which stay."""

import itertools
import os
import sqlite3
from contextlib import closing
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coconino.errors import AnalysisException, ExecutionError
from coconino.formats.ogr.writer import LayerWriter
from coconino.formats.writing.job import WriteJob
from coconino.formats.writing.parts import Rows
from coconino.formats.writing.statistics import Findings
from coconino.storage.targets import Target


def _table_name(job: WriteJob) -> str:
    return job.options.get("tableName") or (os.path.splitext(job.file_name)[0] if job.file_name else "features")


class GeoPackageWriter(LayerWriter):
    def attribute(self, name: str, values: pa.Array) -> pa.Array:
        if pa.types.is_floating(values.type) and pc.any(pc.is_nan(values)).as_py():
            raise self.refusal(f"the NaN in {name}", f"Make it NULL with nanvl({name}, NULL), or write GeoParquet.")
        return super().attribute(name, values)

    def settings(self) -> dict[str, Any]:
        # GDAL would take a column with the key's name for the key, and readers would then leave it out.
        taken = set(map(str.lower, self.job.stored))
        key = next(name for count in itertools.count() if (name := "fid" + "_" * count) not in taken)
        index = "YES" if self.job.options.flag("spatialIndex", True) else "NO"
        options = {"FID": key, "GEOMETRY_NAME": self.statistics.name, "SPATIAL_INDEX": index, "OVERWRITE": "YES"}
        return {"layer": _table_name(self.job), "layer_options": options}

    def is_whole(self, path: str, info: dict[str, Any], count: int) -> bool:
        has_index = info["capabilities"]["fast_spatial_filter"] or not self.job.options.flag("spatialIndex", True)
        return has_index and super().is_whole(path, info, count)

    def write(self, path: str, rows: Rows) -> Findings:
        if base := self.job.base:
            try:
                with closing(sqlite3.connect(base)) as old, closing(sqlite3.connect(path)) as new:
                    old.backup(new)  # unlike a copy, it has what is still in the journal
            except sqlite3.Error as error:
                raise ExecutionError(f"Cannot write a copy of {base}: {error}.") from None
        return super().write(path, rows)


def start_from(job: WriteJob, target: Target) -> WriteJob:
    """The job for a path at which there is a file already."""
    try:
        with closing(sqlite3.connect(target.path)) as old:
            layers = [name for (name,) in old.execute("SELECT table_name FROM gpkg_contents")]
    except sqlite3.Error as error:
        if target.mode == "overwrite" and error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            return job
        raise AnalysisException(f"Cannot read the layers of {target.path}: {error}.") from None
    if target.mode == "append" and _table_name(job).lower() in map(str.lower, layers):
        raise AnalysisException(
            f"{target.path} already has the layer {_table_name(job)}. Appending adds a layer: name it with tableName."
        )
    if target.mode == "append" or "tableName" in job.options:
        return replace(job, base=str(target.path))
    if len(layers) > 1:
        raise AnalysisException(
            f"{target.path} has the layers {', '.join(layers)}. Name the one to replace with tableName, or remove it."
        )
    return job
