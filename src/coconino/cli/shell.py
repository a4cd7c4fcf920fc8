"""The interactive shell."""

import argparse
import os
import shlex
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import ThreadedCompleter
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from coconino.cli import arguments, script
from coconino.cli.completion import SqlCompleter
from coconino.cli.console import Console
from coconino.cli.files import destination, load, read_script
from coconino.cli.messages import explanation, report, tell
from coconino.cli.secrets import may_hold_secret
from coconino.cli.tables import Hints
from coconino.errors import AnalysisException

_PROMPT = "coconino> "
_COMMANDS = {
    ".load": ("[NAME=]PATH [KEY=VALUE ...]", "make a table of a file, with options for its reader"),
    ".tables": ("", "list the tables"),
    ".describe": ("NAME", "list a table's columns, or a function's arguments"),
    ".save": ("PATH [--overwrite] [KEY=VALUE ...]", "run the last query again, into a file or a map"),
    ".run": ("SCRIPT", "run a script"),
    ".format": ("|".join(arguments.FORMATS), "choose how results are printed"),
    ".rows": ("N", "choose how many rows a table shows, or 0 for all"),
    ".conf": ("", "show the settings"),
    ".help": ("", "show this"),
    ".quit": ("", "leave, as Ctrl-D does"),
}
_BARE_WORDS = {"exit": ".quit", "quit": ".quit", ".exit": ".quit", "help": ".help"}


class _DiscreetHistory(FileHistory):
    """An entry with a secret can be recalled until the shell ends, and is not written."""

    def store_string(self, string: str) -> None:
        if not may_hold_secret(string):
            with suppress(OSError):  # a full disk should not stop a query
                super().store_string(string)


def _history() -> History:
    path = Path(os.environ.get("COCONINO_HISTORY") or os.path.expanduser("~/.coconino_history"))
    try:
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    except OSError as error:
        tell(f"Warning: the history will not be kept: {explanation(error)}")
        return InMemoryHistory()
    return _DiscreetHistory(path)


def _as_command(entry: str) -> str | None:
    text = entry.strip().removesuffix(";")
    text = _BARE_WORDS.get(text.lower(), text)
    return text if text.startswith(".") else None


def _enter(event: KeyPressEvent) -> None:
    buffer = event.current_buffer
    if buffer.complete_state and buffer.complete_state.current_completion:
        buffer.complete_state = None
    elif _as_command(buffer.text) or script.is_complete(buffer.text):
        buffer.validate_and_handle()
    else:
        buffer.newline(copy_margin=False)


class Shell:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._completer = SqlCompleter(console.session, {name: effect for name, (_, effect) in _COMMANDS.items()})
        console.hints = Hints(".rows 0", ".format")

    def run(self) -> None:
        keys = KeyBindings()
        keys.add("enter")(_enter)
        prompt: PromptSession[str] = PromptSession(
            _PROMPT,
            multiline=True,
            prompt_continuation="...> ".rjust(len(_PROMPT)),
            history=_history(),
            completer=ThreadedCompleter(self._completer),
            complete_while_typing=False,
            enable_open_in_editor=True,
            enable_suspend=True,
            key_bindings=keys,
        )
        tell("End a statement with a semicolon. Tab completes, .help lists commands, and Ctrl-D leaves.")
        with suppress(EOFError):
            while True:
                with suppress(KeyboardInterrupt):  # at the prompt, it drops what was typed
                    self._attempt(prompt.prompt())

    def _attempt(self, entry: str) -> None:
        start = time.monotonic()
        try:
            if command := _as_command(entry):
                self._command(command)
            else:
                self._console.run(entry)
        except KeyboardInterrupt:
            tell("Cancelled.")
        except EOFError:
            raise
        except Exception as error:
            if explanation(error) is None:  # our own fault should not cost the user their tables
                traceback.print_exc()
            else:
                report(error)
        else:
            if (seconds := time.monotonic() - start) >= 1:
                tell(f"({seconds:.1f} s)")
        self._completer.forget()

    def _command(self, text: str) -> None:
        name = text.split()[0]
        if name not in _COMMANDS:
            raise AnalysisException(f"There is no command {name}. There are {', '.join(_COMMANDS)}.")
        try:
            action = self._action(shlex.split(text))
        except (ValueError, argparse.ArgumentTypeError):
            action = None
        if action is None:
            raise AnalysisException(f"Write {name} {_COMMANDS[name][0]}".rstrip())
        action()

    def _action(self, words: list[str]) -> Callable[[], object] | None:
        console = self._console
        match words:
            case [".load", source, *options]:
                table = arguments.table(source)._replace(options=dict(map(arguments.pair, options)))
                return lambda: tell(f"{table.name}: {', '.join(load(console.session, table).columns)}")
            case [".tables"]:
                return lambda: console.run("SHOW TABLES")
            case [".describe", name]:
                command = "DESCRIBE FUNCTION" if name.lower().startswith("st_") else "DESCRIBE"
                return lambda: console.run(f"{command} {name}")
            case [".save", path, *options]:
                pairs = dict(arguments.pair(each) for each in options if each != "--overwrite")
                return lambda: console.save(destination(path, pairs, "--overwrite" in options))
            case [".run", path]:
                return lambda: console.run(read_script(path), path)
            case [".format", name] if name in arguments.FORMATS:
                return lambda: setattr(console, "format", name)
            case [".rows", number] if number.isdecimal():
                return lambda: setattr(console, "max_rows", int(number))
            case [".conf"]:
                return console.print_settings
            case [".help"]:
                return _help
            case [".quit"]:
                raise EOFError
        return None


def _help() -> None:
    for name, (usage, effect) in _COMMANDS.items():
        print(f"{name} {usage}\n    {effect}")
    print("Ctrl-C cancels a query or drops the line. Up and Ctrl-R search the history. Ctrl-X Ctrl-E opens an editor.")
