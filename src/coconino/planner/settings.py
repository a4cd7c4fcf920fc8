"""Hand a session's settings to the functions that depend on them, whose bodies may run in another process."""

from sqlglot import exp

from coconino.config.parameters import CRS_MODE, CRS_URL_BASE, CRS_URL_FORMAT, CRS_URL_PATH
from coconino.config.settings import SedonaConf
from coconino.crs.options import DEFAULT_OPTIONS, Options, Provider
from coconino.spatial.topics.transformation import TRANSFORM_WITH_SETTINGS
from coconino.sql.resolving.crs_arguments import learn_definitions, new_systems
from coconino.sql.trees import call_name, every


def takes_settings(node: exp.Expr) -> bool:
    return call_name(node) in ("ST_Transform", "ST_SetCRS")


def bind_settings(tree: exp.Expr, conf: SedonaConf) -> None:
    """Give each ST_Transform the CRS settings as a last argument, unless they are the defaults.

    The systems that literals name are looked up now, so that Spark's driver knows them as well as its executors.
    """
    calls = [node for node in every(tree, exp.Anonymous) if takes_settings(node)]
    if not calls:
        return
    if (options := crs_options(conf)).provider:
        from coconino.crs.provider import forget_failures  # it imports pyproj

        forget_failures()  # a new query asks again
    learn_definitions((text.name for text in new_systems(tree) if text.is_string), options.provider)
    for node in calls:
        arguments = list(node.expressions)
        is_unchanged = options == DEFAULT_OPTIONS or (options.is_legacy and len(arguments) < 4)
        if is_unchanged or call_name(node) == "ST_SetCRS":  # the legacy mode only changes what `lenient = false` means
            continue
        if len(arguments) == 2:
            arguments.insert(1, exp.Literal.string(""))
        if len(arguments) == 3:
            arguments.append(exp.false())
        node.set("this", TRANSFORM_WITH_SETTINGS)
        node.set("expressions", [*arguments, exp.Literal.string(options.to_text())])


def crs_options(conf: SedonaConf) -> Options:
    if conf[CRS_MODE] == "all":
        return Options(is_legacy=True)
    base = conf[CRS_URL_BASE]
    return Options(provider=Provider(base, conf[CRS_URL_PATH], conf[CRS_URL_FORMAT]) if base else None)
