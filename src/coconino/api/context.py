"""`SedonaContext`, the way in."""

import os
import re
import threading
from collections.abc import Mapping
from typing import Self

from coconino.api.session import Session
from coconino.config.settings import as_text, check, spark_defaults
from coconino.errors import ConfigurationError

_lock = threading.Lock()
_active: dict[int, Session] = {}  # by process, because a forked child cannot use its parent's


def _threads(master: str) -> int | None:
    found = re.fullmatch(r"local(?:\[(\*|[1-9][0-9]*)(?:\s*,\s*[0-9]+)?\])?", master.strip())
    if found is None:
        raise ConfigurationError(f"The master '{master}' is not supported. Use local, local[N] or local[*].")
    return None if found[1] == "*" else int(found[1] or 1)


class Builder:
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

    def getOrCreate(self) -> Session:
        """The running session, with these settings added, or else a new one."""
        with _lock:
            session, defaults = _active.get(os.getpid()), {}
            is_new = session is None or not session.engine.close.alive
            if is_new:
                defaults = spark_defaults()
                for key, value in defaults.items():
                    check(key, value)
            threads = _threads({**defaults, **self._options}.get("spark.master", "local[*]"))
            if session is None or is_new:
                session = Session(threads)
            session.conf.start_with(defaults, "spark-defaults.conf")
            session.conf.start_with(self._options, "builder")
            _active[os.getpid()] = session
            return session


class SedonaContext:
    @staticmethod
    def builder() -> Builder:
        return Builder()

    @staticmethod
    def create(spark: Session) -> Session:
        """Returns the same session, which has its spatial functions already."""
        if not isinstance(spark, Session):
            raise ConfigurationError(
                f"SedonaContext.create takes the result of SedonaContext.builder().getOrCreate(), not {type(spark)}."
            )
        return spark
