"""`StockSource`, which says when and how one of Spark's own data sources is used, and those for Parquet and JSON."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pyspark.sql import functions

from coconino.config.options import Options
from coconino.engines.spark.engine import SparkEngine
from coconino.engines.spark.types import learn_definitions
from coconino.formats.parquet.files import is_described
from coconino.formats.writing.job import TIME_FORMATS
from coconino.sql.dialect.names import quoted
from coconino.storage.paths import is_remote

_OUR_OPTIONS = ("flatten", "skipRows", "decimalMark", "dropUnitsAndTotals")  # Spark's readers would ignore these
_OFFSETS = {"timestamp": "XXXXX", "timestamp_ntz": ""}  # in Spark's patterns


class Load(NamedTuple):
    """A user's call of `DataFrameReader.load`."""

    spark: Any
    paths: list[str]
    options: Options
    schema: Any  # as the user gave it, or None
    names_format: bool  # false where Spark's default source is meant
    run: Callable[..., Any]  # calls Spark's own `load`, with any further options

    @property
    def is_strict(self) -> bool:
        """Whether the user has not said what becomes of bad records, so that they are errors."""
        has_option = "mode" in self.options or "columnNameOfCorruptRecord" in self.options
        return not has_option and "_corrupt_record" not in str(self.schema)


class StockSource(ABC):
    """One of Spark's own data sources, with the checks that we add to its reads and writes."""

    name: str  # Spark's, and also that of our format
    checks_rows = False  # whether `load` adds checks, which SQL that names the files directly would lack
    stores_spatial_types = False  # whether Spark's writer can take them

    def can_read(self, engine: SparkEngine, paths: Sequence[str], options: Options) -> bool:
        """Whether Spark's reader suits, as far as can be told without opening a file."""
        return not any(each in options for each in _OUR_OPTIONS)

    @abstractmethod
    def load(self, call: Load) -> Any:
        """The DataFrame from Spark's reader, or None if the files show that it would misread them."""

    def prepare_write(self, frame: Any, options: Options, partition_by: Sequence[str]) -> tuple[Any, Options]:
        """The rows and options for Spark's writer."""
        return frame, options

    def finish_write(self, folder: Path, options: Options) -> None:  # noqa: B027
        """Change the part files that Spark's writer has left in a staging folder."""


class ParquetSource(StockSource):
    name = "parquet"
    stores_spatial_types = True

    def can_read(self, engine: SparkEngine, paths: Sequence[str], options: Options) -> bool:
        """Not from a web server, on which Hadoop cannot seek, nor from S3 without a connector."""
        schemes = {path.partition(":")[0].lower() for path in (*paths, options.get("path", "")) if is_remote(path)}
        return super().can_read(engine, paths, options) and all(
            "http" not in scheme and engine.has_connector(scheme) for scheme in schemes
        )

    def load(self, call: Load) -> Any:
        if not call.names_format and is_described(call.paths, call.options):
            return None
        frame = call.run()
        learn_definitions(frame.schema)
        return frame


class TextSource(StockSource):
    checks_rows = True

    def prepare_write(self, frame: Any, options: Options, partition_by: Sequence[str]) -> tuple[Any, Options]:
        """Spark's text for a time ends at milliseconds. One that has more digits keeps them, as with our writers."""
        skipped, texts = set(map(str.lower, partition_by)), {}
        for field in frame.schema:
            type_name = field.dataType.simpleString()
            if type_name in _OFFSETS and TIME_FORMATS[type_name] not in options and field.name.lower() not in skipped:
                text = functions.date_format(quoted(field.name), f"yyyy-MM-dd'T'HH:mm:ss.SSSSSS{_OFFSETS[type_name]}")
                texts[field.name] = functions.regexp_replace(text, r"(\.\d{3})000", "$1")
        if texts and "timeZone" not in options:
            frame = frame.withColumns(texts)
        return frame, options


class JsonSource(TextSource):
    name = "json"

    def load(self, call: Load) -> Any:
        """By default Spark makes a bad line a row of NULLs."""
        return call.run(mode="FAILFAST") if call.is_strict else call.run()
