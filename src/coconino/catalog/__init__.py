"""Every spatial function, each declared once in a topic module."""

import importlib

from coconino.catalog.declaration import FUNCTIONS, Function, Overload

__all__ = ["FUNCTIONS", "TOPICS", "Function", "Overload"]

TOPICS = ("constructors", "accessors", "editors", "output", "predicates", "measures", "processing", "overlay")

for _topic in (*TOPICS, "internal"):
    importlib.import_module(f"{__name__}.{_topic}")
