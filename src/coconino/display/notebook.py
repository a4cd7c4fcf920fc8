"""Tables in notebooks."""

import html
import importlib
from collections.abc import Sequence
from typing import Any

_CELL = 'style="text-align:left;white-space:pre"'


def is_notebook(stream: Any) -> bool:
    """Whether what is written to the stream appears under a notebook's cell. It does not while it is captured."""
    return any(base.__module__.startswith("ipykernel.") for base in type(stream).__mro__)


def display(bundle: dict[str, str], **options: Any) -> Any:
    return importlib.import_module("IPython.display").display(bundle, raw=True, **options)


def html_table(columns: Sequence[tuple[str, str]], rows: Sequence[Sequence[str]], note: str) -> str:
    """Rows as an HTML table.

    `columns` are names and types. The classes keep MathJax from reading dollar signs in the data as formulas.
    """
    names = (
        f"<th {_CELL}>{html.escape(name)}<br><small>{html.escape(type_name)}</small></th>"
        for name, type_name in columns
    )
    body = ("<tr>" + "".join(f"<td {_CELL}>{html.escape(text)}</td>" for text in row) + "</tr>" for row in rows)
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">'
        f"<table><thead><tr>{''.join(names)}</tr></thead><tbody>{''.join(body)}</tbody></table>"
        f"<small>{html.escape(note)}</small></div>"
    )
