"""`coconino sql`, `shell` and `conf`."""

import importlib
import os
import re
import sys
import warnings
from argparse import Namespace
from typing import Any

from coconino.api.context import LOCAL_MASTER, SedonaContext
from coconino.api.session import Session
from coconino.cli.console import Console, at
from coconino.cli.files import destination, load, read_script
from coconino.cli.messages import report, show_warning
from coconino.config.parameters import SHOW_PROGRESS

_LOG_LEVEL = "spark.log.level"


def _session(arguments: Namespace) -> Any:
    builder = SedonaContext.builder()
    settings = dict(arguments.conf)
    master = arguments.master or ""
    if master.startswith("sc://"):
        builder.remote(master)
    elif master:
        builder.master(master)
        if not LOCAL_MASTER.fullmatch(master):  # Spark would draw its bar into a log too
            builder.config(map={SHOW_PROGRESS: sys.stderr.isatty(), _LOG_LEVEL: "OFF"})
    session = SedonaContext.create(builder.config(map=settings).getOrCreate())
    if not isinstance(session, Session) and _LOG_LEVEL not in settings:
        importlib.import_module("coconino.engines.spark.internals").silence_logs(session)
    return session


def _script(arguments: Namespace) -> tuple[str, str | None] | None:
    """The statements, and the name of their file. None if they are to be typed."""
    text, path = getattr(arguments, "sql", None), getattr(arguments, "file", None)
    if text is not None and (text == "-" or os.path.exists(text) or re.fullmatch(r"(?i)\S+\.sql", text)):
        text, path = None, text
    if text is not None:
        return text, None
    if path is None and sys.stdin.isatty() and not getattr(arguments, "output", None):
        return None
    return read_script(path or "-"), path if path not in (None, "-") else "<stdin>"


def _query(arguments: Namespace) -> None:
    output = getattr(arguments, "output", None)
    target = destination(output, dict(arguments.output_option), arguments.overwrite) if output else None
    script = _script(arguments)
    console = Console(_session(arguments), arguments.format, arguments.max_rows)
    for table in arguments.table:
        with at(f"table {table.name}"):
            load(console.session, table)
    if script:
        console.run(*script, target)
    else:
        from coconino.cli.shell import Shell

        Shell(console).run()


def run_command(arguments: Namespace) -> bool:
    """Whether it succeeded."""
    warnings.showwarning = show_warning
    warnings.simplefilter("ignore", FutureWarning)  # libraries address these to programmers
    try:
        if arguments.command == "conf":
            Console(_session(arguments)).print_settings()
        else:
            _query(arguments)
        sys.stdout.flush()
    except Exception as error:
        report(error)
        return False
    return True
