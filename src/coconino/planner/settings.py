"""Hand a session's settings to the functions that depend on them, whose bodies may run in another process."""

from sqlglot import exp

from coconino.catalog.topics.transformation import TRANSFORM_WITH_SETTINGS
from coconino.config.parameters import CRS_MODE, CRS_URL_BASE, CRS_URL_FORMAT, CRS_URL_PATH
from coconino.config.settings import SedonaConf
from coconino.crs.options import DEFAULT_OPTIONS, Options, Provider
from coconino.planner.trees import call_name, every


def bind_settings(tree: exp.Expr, conf: SedonaConf) -> None:
    """Give each ST_Transform the CRS settings as a last argument, unless they are the defaults."""
    calls = [node for node in every(tree, exp.Anonymous) if call_name(node) == "ST_Transform"]
    if not calls or (options := crs_options(conf)) == DEFAULT_OPTIONS:
        return
    if options.provider:
        from coconino.crs.provider import forget_failures  # it imports pyproj

        forget_failures()  # a new query asks again
    for node in calls:
        arguments = list(node.expressions)
        if len(arguments) == 2:
            arguments = [arguments[0], exp.Literal.string(""), arguments[1], exp.true()]
        node.set("this", TRANSFORM_WITH_SETTINGS)
        node.set("expressions", [*arguments, exp.Literal.string(options.to_text())])


def crs_options(conf: SedonaConf) -> Options:
    if conf[CRS_MODE] == "all":
        return Options(is_legacy=True)
    base = conf[CRS_URL_BASE]
    return Options(provider=Provider(base, conf[CRS_URL_PATH], conf[CRS_URL_FORMAT]) if base else None)
