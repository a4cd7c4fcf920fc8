"""The command's arguments. This imports nothing of the engine."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

FORMATS = ("table", "vertical", "csv", "tsv", "jsonl", "geojsonl")
_EXAMPLES = """\
examples:
  coconino sql "SELECT count(*) FROM roads" --table roads=roads.shp
  coconino sql join.sql -t zones=zones.gpkg -t shops=shops.csv --option 'shops.sep=;' -o joined.parquet
  coconino sql "SELECT * FROM parks" -t parks.geojson -o map.html
  coconino shell -t parks.geojson
"""


class Table(NamedTuple):
    name: str
    path: str
    options: dict[str, str]


def table(text: str) -> Table:
    """`name=path`, or a path, whose file's name then names the table."""
    found = re.fullmatch(r"([^=/\\]*)=(.*)", text, re.DOTALL)
    stem = os.path.basename(text.partition("?")[0].rstrip("/\\")).partition(".")[0]
    name, path = found.groups() if found else (re.sub(r"\W+", "_", stem).strip("_"), text)
    if not name or not path:
        raise argparse.ArgumentTypeError("write NAME=PATH")
    return Table(name, os.path.expanduser(path), {})


def pair(text: str) -> tuple[str, str]:
    key, separator, value = text.partition("=")
    if not key or not separator:
        raise argparse.ArgumentTypeError("write KEY=VALUE")  # not the text, which may be a password
    return key, value


def count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number, 0 or more")
    return int(text)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"coconino {version('coconino')}")
        parser.exit()


def _repeated(parser: argparse.ArgumentParser, *flags: str, **details: Any) -> None:
    parser.add_argument(*flags, action="append", default=[], **details)


def _parsers() -> dict[str, argparse.ArgumentParser]:
    settings = argparse.ArgumentParser(add_help=False)
    _repeated(settings, "-c", "--conf", type=pair, metavar="KEY=VALUE", help="a sedona.* or spark.* setting")
    settings.add_argument(
        "--master", metavar="URL", help="local[N] for N threads, or a Spark master, or sc://host:port for Spark Connect"
    )
    querying = argparse.ArgumentParser(add_help=False, parents=[settings])
    _repeated(querying, "-t", "--table", type=table, metavar="[NAME=]PATH", help="a file, folder, glob or URL to query")
    _repeated(
        querying,
        "--option",
        type=pair,
        metavar="NAME.KEY=VALUE",
        help="an option of that table's reader, such as format, sep, header or tableName",
    )
    querying.add_argument("--format", choices=FORMATS, default="table", help="how results are printed (default: table)")
    querying.add_argument(
        "-n",
        "--max-rows",
        type=count,
        metavar="N",
        help="the rows of a table, or 0 for all (default: 40 in a terminal, and otherwise all)",
    )
    layout: Any = {"epilog": _EXAMPLES, "formatter_class": argparse.RawDescriptionHelpFormatter}
    top = argparse.ArgumentParser("coconino", description="Apache Sedona's spatial SQL, on your files.", **layout)
    top.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = top.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    sql = commands.add_parser("sql", parents=[querying], help="run statements or a script", **layout)
    source = sql.add_mutually_exclusive_group()
    source.add_argument(
        "sql", nargs="?", metavar="SQL", help="statements, or a script's path (default: standard input)"
    )
    source.add_argument("-f", "--file", metavar="SCRIPT", help="a script's path")
    sql.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        help="save the last result, in its extension's format; .html and .png are maps",
    )
    _repeated(sql, "--output-option", type=pair, metavar="KEY=VALUE", help="an option of the writer or the map")
    sql.add_argument("--overwrite", action="store_true", help="replace the output if it exists")
    commands.add_parser("shell", parents=[querying], help="query interactively (the default)")
    commands.add_parser("conf", parents=[settings], help="show each setting and where it came from")
    return {"": top, **commands.choices}


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    words = list(sys.argv[1:] if argv is None else argv)
    parsers = _parsers()
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, "shell")
    arguments, others = parsers[""].parse_known_args(words)
    refuse = parsers[arguments.command].error
    if others:
        refuse(f"unrecognized argument {others[0].partition('=')[0]}. Put SQL in quotes, after `coconino sql`.")
    if arguments.command == "sql" and not arguments.output and (arguments.output_option or arguments.overwrite):
        refuse("--output-option and --overwrite need --output")
    if arguments.command != "conf":
        tables = {each.name.lower(): each for each in arguments.table}
        if len(tables) < len(arguments.table):
            refuse("two tables have the same name: write --table NAME=PATH")
        for key, value in arguments.option:
            name, _, option = key.partition(".")
            if name.lower() not in tables or not option:
                refuse(f"--option {key} must start with the name of a --table and a dot")
            tables[name.lower()].options[option] = value
    return arguments
