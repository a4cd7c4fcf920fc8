"""Which engine the column functions are for."""

import sys
from typing import Any


def spark_columns() -> Any:
    """What makes Columns for the active SparkSession, if it has been through `SedonaContext.create`."""
    install = sys.modules.get("coconino.api.spark.install")
    session = install.active_session() if install else None
    return session.columns if session else None


def embedded_conf() -> Any:
    """The settings of the embedded session that `getOrCreate` would give, if there is one."""
    context = sys.modules.get("coconino.api.context")
    session = context.active_session() if context else None
    return session.conf if session else None
