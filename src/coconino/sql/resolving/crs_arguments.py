"""The arguments that give a geometry a new CRS. Its definition must be known wherever the geometry goes next."""

from collections.abc import Iterable
from contextlib import suppress

from sqlglot import exp

from coconino.crs.options import Provider
from coconino.errors import ExecutionError
from coconino.spatial.topics.transformation import TRANSFORM_WITH_SETTINGS
from coconino.sql.trees import call_name, every, operands, unwrapped

_CALLS = ("ST_Transform", "ST_SetCRS", TRANSFORM_WITH_SETTINGS)


def _is_known_already(text: exp.Expr) -> bool:
    """Whether the text is an SRID, as `concat('EPSG:', zone)` is, or the CRS of another geometry."""
    first = text.expressions[0] if isinstance(text, exp.Concat) else operands(text, exp.DPipe)[0]
    if first is not text:
        return first.is_string and first.name.upper().startswith("EPSG:")
    return call_name(text) == "ST_CRS" or (text.is_string and text.name.upper().removeprefix("EPSG:").isdigit())


def new_systems(tree: exp.Expr) -> list[exp.Expr]:
    """The arguments that may name a CRS whose definition this process has yet to see."""
    calls = (node for node in every(tree, exp.Anonymous) if call_name(node) in _CALLS)
    texts = (unwrapped(node.expressions[:3][-1]) for node in calls)
    return [text for text in texts if not _is_known_already(text)]


def varying_systems(tree: exp.Expr) -> list[exp.Expr]:
    """The arguments among `new_systems` that are not literals."""
    return [text for text in new_systems(tree) if not isinstance(text, (exp.Literal, exp.Null))]


def learn_definitions(texts: Iterable[object], provider: Provider | None) -> None:
    for text in texts:
        from coconino.crs.definitions import srid_for  # it imports pyproj

        with suppress(ExecutionError):  # the call will raise it, if any row gets that far
            if isinstance(text, str):
                srid_for(text, provider)
