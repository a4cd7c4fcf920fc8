"""Get code and large objects to the executors."""

import functools
import hashlib
import os
import pickle
import secrets
import tempfile
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

from pyspark import SparkFiles

from coconino.crs.srids import export_definitions, register_definitions

_INLINE_BYTES = 16 << 20  # Spark Connect refuses a message above 128 MiB, and a query may hold several parcels
_KEPT = 4
_opened: OrderedDict[str, Any] = OrderedDict()  # Spark reuses its Python workers, so this outlasts a task


@functools.cache
def _outbox() -> tempfile.TemporaryDirectory:
    """The folder of large parcels. The driver serves them to executors that join later, so it lasts until exit."""
    return tempfile.TemporaryDirectory(prefix="coconino-")


@dataclass(frozen=True)
class Parcel:
    """An object that each worker unpickles once, however many tasks use it."""

    name: str
    pickled: bytes | None = field(compare=False, repr=False)  # None if it was sent as a file

    @classmethod
    def of(cls, value: object, spark: Any) -> "Parcel":
        name = f"coconino-{secrets.token_hex(12)}.pickle"
        pickled = pickle.dumps(value, protocol=5)
        if len(pickled) <= _INLINE_BYTES:
            return cls(name, pickled)
        with open(path := os.path.join(_outbox().name, name), "wb") as file:
            file.write(pickled)
        spark.addArtifacts(path, file=True)
        return cls(name, None)

    def open(self) -> Any:
        if self.name not in _opened:
            if self.pickled is None:
                with open(SparkFiles.get(self.name), "rb") as file:
                    _opened[self.name] = pickle.load(file)
            else:
                _opened[self.name] = pickle.loads(self.pickled)
            while len(_opened) > _KEPT:
                _opened.popitem(last=False)
        _opened.move_to_end(self.name)
        return _opened[self.name]


class _Definitions:
    """An object whose unpickling registers the CRS definitions that were known when it was pickled."""

    def __reduce__(self) -> tuple[Any, ...]:
        return register_definitions, (export_definitions(),)


class OnExecutor:
    """Calls `function(*bound, *arguments)`. An executor that lacks Coconino says how to install it.

    It takes along the definitions of all derived SRIDs that the driver knows by now.
    """

    def __init__(self, function: Callable[..., Any], *bound: Any) -> None:
        self._pickled = pickle.dumps((function, bound, _Definitions()), protocol=5)
        self.digest = hashlib.sha256(self._pickled).digest()

    def __reduce__(self) -> tuple[Any, ...]:
        version = metadata.version("coconino")

        # Local functions are pickled by value, so this much runs even where Coconino is missing.
        def arrive(pickled: bytes) -> Any:
            import functools
            import pickle
            import sys

            try:
                function, bound, _ = pickle.loads(pickled)
            except ImportError as error:
                raise RuntimeError(
                    f"A Spark executor cannot import Coconino ({error}). Install Coconino {version} with pip into "
                    f"{sys.executable} on every executor, or ship an environment that has it with spark.archives."
                ) from None
            return functools.partial(function, *bound)

        return arrive, (self._pickled,)
