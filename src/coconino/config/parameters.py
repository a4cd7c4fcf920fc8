"""The table of `sedona.*` parameters: names, defaults, allowed values and their reference text."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar
from urllib.parse import urlsplit

from coconino.errors import ConfigurationError, without_credentials

T = TypeVar("T")


@dataclass(frozen=True)
class Values(Generic[T]):
    """The values that a setting allows. `convert` raises ValueError on any other."""

    description: str
    convert: Callable[[str], T]

    def parse(self, key: str, text: str) -> T:
        try:
            return self.convert(text.strip())
        except ValueError:
            shown = without_credentials(text)
            raise ConfigurationError(f"{key} cannot be '{shown}'. Allowed: {self.description}.") from None


def one_of(*words: str) -> Values[str]:
    return Values(", ".join(words), lambda text: words[words.index(text.lower())])


def _bytes(text: str) -> int:
    found = re.fullmatch(r"(-?[0-9]+)(?:([kmgtp])b?|b)?", text.lower())
    if found is None:
        raise ValueError(text)
    return int(found[1]) << (10 * " kmgtp".index(found[2] or " "))


def _memory(text: str) -> int:
    size = _bytes(f"{text}m" if text.isdigit() else text)  # Spark reads a bare number as mebibytes here
    if not 64 << 20 <= size < 1 << 62:
        raise ValueError(text)
    return size


def _count(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def _url(text: str) -> str:
    parts = urlsplit(text)
    if text and not (parts.scheme in ("http", "https") and parts.hostname and parts.port != 0):
        raise ValueError(text)
    return text


def _path_template(text: str) -> str:
    if "{code}" not in text:
        raise ValueError(text)
    return text


BOOLEAN = Values("true, false", lambda text: one_of("true", "false").convert(text) == "true")
BYTES = Values("a whole number of bytes, with an optional suffix such as 10MB or 512KB; -1 disables", _bytes)
MEMORY = Values("a size of at least 64m, such as 512m or 4g", _memory)
COUNT = Values("a whole number, 0 or more", _count)
SIDE = one_of("left", "right")


@dataclass(frozen=True)
class Parameter(Generic[T]):
    """One `sedona.*` parameter: its default, the values that it takes, and its line in the manual."""

    key: str
    default: str
    values: Values[T]
    effect: str
    follows: str | None = None  # a Spark setting that gives the value while this one is unset

    @property
    def keys(self) -> tuple[str, str]:
        """Both spellings, the one that wins first."""
        short = self.key.removeprefix("spark.")
        return short, f"spark.{short}"


SPARK_BROADCAST_THRESHOLD = "spark.sql.autoBroadcastJoinThreshold"
DRIVER_MEMORY = "spark.driver.memory"
SHOW_PROGRESS = "spark.ui.showConsoleProgress"
EAGER_EVAL = "spark.sql.repl.eagerEval.enabled"
EAGER_ROWS = "spark.sql.repl.eagerEval.maxNumRows"
EAGER_WIDTH = "spark.sql.repl.eagerEval.truncate"

USE_INDEX = Parameter(
    "sedona.global.index",
    "true",
    BOOLEAN,
    "Whether joins build a spatial index. With false nothing is broadcast, hinted or not, and each cell of a "
    "partitioned join runs a nested loop. `ST_KNN` always builds an R-tree.",
)
INDEX_TYPE = Parameter(
    "sedona.global.indextype",
    "rtree",
    one_of("rtree", "quadtree"),
    "The index of a broadcast join, and of each cell of a partitioned join.",
)
BROADCAST_THRESHOLD = Parameter(
    "sedona.join.autoBroadcastJoinThreshold",
    "10MB",
    BYTES,
    "The largest join input that is indexed whole, measured after its filters and column pruning. If both inputs "
    "are larger, the join is partitioned. A `BROADCAST` hint overrides it. On the embedded engine Spark's setting "
    "defaults to an eighth of the memory limit.",
    follows=SPARK_BROADCAST_THRESHOLD,
)
GRID_TYPE = Parameter(
    "sedona.join.gridtype",
    "kdbtree",
    one_of("kdbtree", "quadtree"),
    "How a partitioned join cuts the plane: at medians, or into equal quarters.",
)
INDEX_BUILD_SIDE = Parameter(
    "sedona.join.indexbuildside",
    "left",
    SIDE,
    "The input that is indexed within each cell of a partitioned join. `ST_KNN` always indexes the objects.",
)
PARTITION_COUNT = Parameter(
    "sedona.join.numpartition",
    "-1",
    Values("any integer", int),
    "The number of cells that a partitioned join aims at. With zero or less it is chosen from the inputs' size. "
    "Overfull cells are split further in either case.",
)
PARTITION_SIDE = Parameter(
    "sedona.join.spatitionside",
    "left",
    SIDE,
    "The input whose sample shapes the cells of a partitioned join. `ST_KNN` always uses the objects. "
    "The spelling is Sedona's.",
)
OPTIMIZATION_MODE = Parameter(
    "sedona.join.optimizationmode",
    "nonequi",
    one_of("all", "none", "nonequi"),
    "Which joins with a spatial condition are indexed: all, none, or those without an equality between the inputs. "
    "`ST_KNN` works in all three.",
)
INCLUDE_TIES = Parameter(
    "spark.sedona.join.knn.includeTieBreakers",
    "false",
    BOOLEAN,
    "Whether `ST_KNN` also returns every object that is exactly as far as the k-th.",
)
PARSER_EXTENSION = Parameter(
    "spark.sedona.enableParserExtension",
    "true",
    BOOLEAN,
    "Whether `GEOMETRY` is a type name in `CREATE TABLE` and `CAST`. The functions work either way.",
)
CRS_MODE = Parameter(
    "spark.sedona.crs.geotools",
    "raster",
    one_of("none", "raster", "all"),
    "How `ST_Transform` works. `none` and `raster` are alike, and use the URL provider. `all` is the legacy mode: "
    "no provider, and `lenient = false` refuses a datum without a name. See [CRS](crs.md).",
)
CRS_URL_BASE = Parameter(
    "spark.sedona.crs.url.base",
    "",
    Values("an http or https URL, or empty for off", _url),
    "A server that `ST_Transform` asks for a code's definition before it tries the built-in ones. "
    "A 404 falls back to those, and any other failure is an error.",
)
CRS_URL_PATH = Parameter(
    "spark.sedona.crs.url.pathTemplate",
    "/{authority}/{code}.json",
    Values("a path that contains {code}", _path_template),
    "The path of one definition on that server. `{authority}` is in lower case, `{AUTHORITY}` in upper case, "
    "and `{code}` is escaped.",
)
CRS_URL_FORMAT = Parameter(
    "spark.sedona.crs.url.format",
    "projjson",
    one_of("projjson", "proj", "wkt1", "wkt2"),
    "The format in which that server answers. A reply in another is an error; `wkt1` and `wkt2` each take both.",
)

PARAMETERS: tuple[Parameter, ...] = tuple(value for value in list(globals().values()) if isinstance(value, Parameter))
# Sedona documents these with what they affect, and leaves them out of the table.
INCLUDE_OUTLIERS = Parameter(
    "spark.sedona.dbscan.includeOutliers", "true", BOOLEAN, "Whether `ST_DBSCAN` keeps the rows that are in no cluster."
)
FILTER_PUSH_DOWN = Parameter(
    "spark.sedona.geoparquet.spatialFilterPushDown",
    "true",
    BOOLEAN,
    "Whether spatial filters and broadcast joins skip GeoParquet files and row groups by their boxes.",
)
BY_KEY = {key: parameter for parameter in (*PARAMETERS, INCLUDE_OUTLIERS, FILTER_PUSH_DOWN) for key in parameter.keys}

SPARK_SETTINGS: dict[str, Values] = {
    SPARK_BROADCAST_THRESHOLD: BYTES,
    DRIVER_MEMORY: MEMORY,
    SHOW_PROGRESS: BOOLEAN,
    EAGER_EVAL: BOOLEAN,
    EAGER_ROWS: COUNT,
    EAGER_WIDTH: COUNT,
}
