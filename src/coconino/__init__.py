"""Apache Sedona's spatial SQL in pure Python. Coconino is independent of the Apache Sedona project."""

from coconino.api.context import SedonaContext
from coconino.api.dataframe import DataFrame
from coconino.config.settings import SedonaConf
from coconino.types import Row

__all__ = ["DataFrame", "Row", "SedonaConf", "SedonaContext"]
