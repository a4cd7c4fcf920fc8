"""The `coconino` command."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from coconino.cli.arguments import parse_arguments

FAILED, INTERRUPTED, BROKEN_PIPE = 1, 130, 141  # the last two are what a shell reports for SIGINT and SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code. Wrong arguments raise SystemExit(2)."""
    arguments = parse_arguments(argv)
    try:
        from coconino.cli.commands import run_command  # only now, since it imports the engine

        with warnings.catch_warnings():
            succeeded = run_command(arguments)
    except KeyboardInterrupt:
        print("Cancelled.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        return BROKEN_PIPE
    return 0 if succeeded else FAILED


def run() -> NoReturn:
    """The whole of a process."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that temporary files are removed
    code = main()
    try:
        sys.stdout.flush()
    except OSError:  # the code tells of it already, and Python's last flush would complain again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(code)
