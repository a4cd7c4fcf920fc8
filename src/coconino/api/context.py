"""`SedonaContext`, the way in."""

import importlib
import os
import re
import threading
from collections.abc import Mapping
from typing import Any, Self, TypeVar

from coconino.api.active import embedded_session, set_embedded_session
from coconino.api.session import Session
from coconino.config.settings import as_text, check, spark_defaults
from coconino.errors import ConfigurationError

S = TypeVar("S")
_lock = threading.Lock()
LOCAL_MASTER = re.compile(r"\s*local(?:\[(\*|[1-9][0-9]*)(?:\s*,\s*[0-9]+)?\])?\s*")
# Settings that list Sedona's jars or classes, which would stop a Spark without them from starting.
_JAR_SETTINGS = ("spark.jars", "spark.jars.packages", "spark.sql.extensions", "spark.kryo.registrator")


def _is_launched_for_spark() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ or "SPARK_REMOTE" in os.environ


def _import_spark(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ConfigurationError(f"Running on Spark needs the extra coconino[spark]: {error}") from None


def _spark_session(options: dict[str, str], defaults: dict[str, str]) -> Any:
    builder = _import_spark("pyspark.sql").SparkSession.builder
    for key, value in ({key: defaults[key] for key in _JAR_SETTINGS if key in defaults} | options).items():
        if key in _JAR_SETTINGS:
            value = ",".join(each for each in value.split(",") if not re.search("sedona|geotools", each, re.IGNORECASE))
        builder = builder.config(key, value)
    return builder.getOrCreate()


class Builder:
    """PySpark's session builder. The master that is set chooses between the embedded engine and Spark."""

    def __init__(self) -> None:
        self._options: dict[str, str] = {}

    def config(self, key: str | None = None, value: object = None, *, map: Mapping[str, object] | None = None) -> Self:
        for name, setting in {**({} if key is None else {key: value}), **(map or {})}.items():
            self._options[name] = as_text(name, setting)
            check(name, self._options[name])
        return self

    def master(self, master: str) -> Self:
        """`local[N]` runs on N threads. By default all cores are used."""
        return self.config("spark.master", master)

    def appName(self, name: str) -> Self:
        return self.config("spark.app.name", name)

    def remote(self, url: str) -> Self:
        """Run on the Spark Connect server at `sc://host:port`."""
        return self.config("spark.remote", url)

    def getOrCreate(self) -> Any:
        """An embedded session for a local master, and otherwise a SparkSession. One that is running is reused."""
        defaults = spark_defaults()
        settings = defaults | self._options
        local = LOCAL_MASTER.fullmatch(settings.get("spark.master", "local[*]"))
        if local is None or "spark.remote" in settings or _is_launched_for_spark():
            return _spark_session(self._options, defaults)
        with _lock:
            session = embedded_session()
            if session is None or not session.engine.close.alive:
                for key, value in defaults.items():
                    check(key, value)
                session = Session(None if local[1] == "*" else int(local[1] or 1))
                session.conf.start_with(defaults, "spark-defaults.conf")
            session.conf.start_with(self._options, "builder")
            set_embedded_session(session)
            return session


class SedonaContext:
    @staticmethod
    def builder() -> Builder:
        return Builder()

    @staticmethod
    def create(spark: S) -> S:
        """Returns the same session, ready for spatial SQL. Calling it again is harmless."""
        if any(
            base.__module__.startswith("pyspark.") and base.__name__ == "SparkSession" for base in type(spark).__mro__
        ):
            _import_spark("coconino.api.spark.install").install(spark)
        elif not isinstance(spark, Session):
            raise ConfigurationError(
                f"SedonaContext.create takes a SparkSession or what getOrCreate() returns, not {type(spark)}."
            )
        return spark


class SedonaRegistrator:
    @staticmethod
    def registerAll(spark: Any) -> bool:
        """The older name of `SedonaContext.create`."""
        return SedonaContext.create(spark) is spark


class KryoSerializer:
    getName = "org.apache.spark.serializer.KryoSerializer"


class SedonaKryoRegistrator:
    """The builder drops this class from the settings, since no Java of Sedona's runs."""

    getName = "org.apache.sedona.core.serde.SedonaKryoRegistrator"
