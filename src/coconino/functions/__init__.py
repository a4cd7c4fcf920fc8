"""Column functions for either engine, in place of `pyspark.sql.functions` and Sedona's `st_*` modules."""

import importlib
from typing import Any

from coconino.api.active import spark_columns
from coconino.api.columns.column import Column
from coconino.api.missing_attribute import MissingAttribute
from coconino.api.udfs import udf
from coconino.functions.spatial import SPATIAL
from coconino.functions.standard import STANDARD

globals().update(STANDARD | SPATIAL)
# As in PySpark, `import *` must not hide Python's own `chr` and `random`.
__all__ = ["Column", "udf", *(name for name in STANDARD if name not in ("chr", "random")), *SPATIAL]


def __getattr__(name: str) -> Any:
    if name.startswith("_") or spark_columns() is None:
        raise MissingAttribute(__name__, name)
    return getattr(importlib.import_module("pyspark.sql.functions"), name)
