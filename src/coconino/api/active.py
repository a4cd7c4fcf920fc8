"""The sessions that are running, for the functions that take none: `col`, `expr`, `Window` and their kin.

Sessions register themselves here, so this module imports neither engine.
"""

import os
from collections.abc import Callable
from typing import Any

_embedded_sessions: dict[int, Any] = {}  # by process id, because a forked child cannot use its parent's
_find_spark_session: Callable[[], Any] | None = None


def embedded_session() -> Any:
    """The embedded session that `getOrCreate` last gave in this process, or None."""
    return _embedded_sessions.get(os.getpid())


def set_embedded_session(session: Any) -> None:
    _embedded_sessions[os.getpid()] = session


def embedded_conf() -> Any:
    """The settings of the `embedded_session`, or None."""
    session = embedded_session()
    return session.conf if session else None


def follow_spark_sessions(find_active: Callable[[], Any]) -> None:
    """Let column functions find Spark's sessions too.

    `find_active` gives our state for PySpark's active session, or None if that has none.
    """
    global _find_spark_session
    _find_spark_session = find_active


def spark_columns() -> Any:
    """What makes Columns for the active SparkSession, if it has been through `SedonaContext.create`. Otherwise None."""
    session = _find_spark_session() if _find_spark_session else None
    return session.columns if session else None
