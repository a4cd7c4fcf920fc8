"""Every spatial function, each declared once in a module of `topics`."""

import importlib
import pkgutil

from coconino.spatial import standard_types, topics  # noqa: F401  (importing the first declares the types)
from coconino.spatial.declaration import FUNCTIONS, Function, Overload

__all__ = ["FUNCTIONS", "Function", "Overload"]

for _module in pkgutil.iter_modules(topics.__path__):
    importlib.import_module(f"{topics.__name__}.{_module.name}")
