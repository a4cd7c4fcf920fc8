"""Write the reference pages from the parameter table and the declarations of functions."""

import inspect
import itertools
import re
import textwrap
from pathlib import Path

from coconino.config.parameters import FILTER_PUSH_DOWN, INCLUDE_OUTLIERS, PARAMETERS
from coconino.spatial import FUNCTIONS, Function
from coconino.spatial.declaration import type_name
from coconino.sql.builtins.declaration import AGGREGATE, BUILTINS, GENERATOR, SCALAR, WINDOW

LIST_START = "<!-- docs/generate.py writes this list from the declarations in sql/builtins. -->"
LIST_END = "<!-- End of the list. -->"
NOTICE = "<!-- Written by docs/generate.py. Edit the source, then run it. -->"
PARAMETER_RULES = """\
Set a parameter with the builder's `.config(key, value)`, with `sedona.conf.set`, with SQL `SET key=value`, or in
`spark-defaults.conf` in the folder `SPARK_CONF_DIR`, where only keys that start with `spark.` count. A change holds
from the next action. `conf.unset` removes a value, and `RESET` goes back to what the session started with.

Every parameter answers to both `sedona.` and `spark.sedona.`. If both are set, `sedona.` wins.
`print(SedonaConf(sedona.conf))` shows each value and where it came from. A bad value is refused when it is set, and an
unknown `sedona.` key gives a warning.
"""
SPARK_SETTINGS = """\
## Spark's settings on the embedded engine

| Setting | Effect |
| --- | --- |
| `spark.master` | `local[N]` runs on N threads, `local` on one, and `local[*]` or no master on all cores. |
| `spark.driver.memory` | The memory limit, above which work spills to disk. The default is 80% of the machine's. |
| `spark.sql.autoBroadcastJoinThreshold` | The default of `sedona.join.autoBroadcastJoinThreshold`. |
| `spark.sql.session.timeZone` | The time zone of timestamp functions and of `show`. |
| `spark.ui.showConsoleProgress` | `false` hides the [progress bar](command-line.md#progress). |
| `spark.sql.repl.eagerEval.enabled`, `.maxNumRows`, `.truncate` | Rows in a [notebook](command-line.md#notebooks). |

Settings that change the meaning of SQL are [followed or refused](sql.md#settings). Others, such as `spark.serializer`,
`spark.kryo.registrator`, `spark.jars.packages` and `spark.sql.extensions`, are accepted and do nothing.
"""
FUNCTION_RULES = """\
Names ignore letter case. Unless an entry says otherwise, a NULL argument gives NULL, work is planar and ignores Z and
M, and the result has the SRID of the first geometry. Numeric strings are taken as numbers, but a string is never a
geometry. `barrier` is described under [Joins](joins.md#nearest-neighbours).

Aggregates skip NULL rows, and take `DISTINCT`, `FILTER` and `OVER`. Statistics are called like scalars, with no `OVER`,
but each result depends on all the rows that pass `FROM` and `WHERE`. Their numbers and flags must be literals.
"""


def parameters_page() -> str:
    rows = []
    for each in PARAMETERS:
        default = f"follows `{each.follows}`" if each.follows else f"`{each.default}`" if each.default else "empty"
        rows.append(f"| `{each.key}` | {default} | {each.values.description} | {each.effect} |")
    table = "\n".join(["| Parameter | Default | Values | Effect |", "| --- | --- | --- | --- |", *rows])
    others = "\n\n".join(
        f"`{each.key}` is `{each.default}` by default. {each.effect}" for each in (INCLUDE_OUTLIERS, FILTER_PUSH_DOWN)
    )
    return f"{NOTICE}\n# Parameters\n\n{PARAMETER_RULES}\n{table}\n\n{others}\n\n{SPARK_SETTINGS}"


def function_entry(function: Function) -> str:
    parts = [f"### {function.name}"]
    if function.aliases:
        parts.append(f"Also named {', '.join(f'`{alias}`' for alias in function.aliases)}.")
    if f"try_{function.name.lower()}" in FUNCTIONS:
        parts.append(f"`try_{function.name}` gives NULL for bad input.")
    for overload in function.overloads:
        text = re.sub(r"(?s)(sql> .*)", r"```\n\1\n```", inspect.getdoc(overload.body))
        parts += [f"`{overload}` returns `{type_name(overload.result)}`", text]
    return "\n\n".join(parts)


def topic(function: Function) -> str:
    return inspect.getmodule(function.overloads[0].body).__doc__.partition(":")[0]


def functions_page() -> str:
    public = {each.name: each for each in FUNCTIONS.values() if not each.name.startswith(("coconino_", "try_"))}
    parts = []
    for heading, own in itertools.groupby(sorted(public.values(), key=lambda each: (topic(each), each.name)), topic):
        parts += [f"## {heading}", *map(function_entry, own)]
    return f"{NOTICE}\n# Functions\n\n{FUNCTION_RULES}\n" + "\n\n".join(parts) + "\n"


def builtins_list() -> str:
    headings = {"Scalar": [SCALAR], "Aggregate and window": [AGGREGATE, WINDOW], "Generators": [GENERATOR]}
    paragraphs = []
    for heading, roles in headings.items():
        names = ", ".join(f"`{name}`" for name in sorted(BUILTINS) if BUILTINS[name].role in roles)
        paragraphs.append(textwrap.fill(f"**{heading}:** {names}.", 120))
    return "\n\n".join(paragraphs)


def sql_page() -> str:
    """The page is written by hand, but for its list of functions."""
    page = Path(__file__).with_name("sql.md").read_text(encoding="utf-8")
    before, after = page[: page.index(LIST_START)], page[page.index(LIST_END) :]
    return f"{before}{LIST_START}\n{builtins_list()}\n{after}"


def pages() -> dict[str, str]:
    return {"parameters.md": parameters_page(), "functions.md": functions_page(), "sql.md": sql_page()}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
