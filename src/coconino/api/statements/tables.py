"""What a parsed CREATE or INSERT says of its table: the name, the columns, the format and its options."""

from sqlglot import exp

from coconino import types
from coconino.config.options import Options
from coconino.errors import AnalysisException, warn
from coconino.formats.base import Request
from coconino.formats.registry import default_format, find_format, request
from coconino.sql.dialect.declared_types import declared_fields
from coconino.sql.dialect.refusals import unsupported


def name_of(table: exp.Table) -> list[str]:
    return [part.name for part in table.parts]


def target_of(node: exp.Expr) -> tuple[list[str], list[exp.Expr]]:
    """The name of a statement's table, and the columns listed after it."""
    has_list = isinstance(node.this, exp.Schema)
    table = node.this.this if has_list else node.this
    if not isinstance(table, exp.Table) or table.args.get("partition"):
        raise unsupported(table)
    return name_of(table), node.this.expressions if has_list else []


def warn_of_short_life(node: exp.Create, name: str, cause: str) -> None:
    warn(
        f"The {str(node.kind).lower()} {name} lasts only until this session ends, because {cause}. "
        "Write it to files to keep the rows, or say TEMPORARY to accept this."
    )


def _option(node: exp.Expr) -> tuple[str, str]:
    """The name and the value of one of the OPTIONS. A name is a string, or words with dots between them."""
    name = ".".join(part.name for part in node.this.find_all(exp.Identifier, bfs=False)) or node.name
    value = node.args.get("value")
    if not isinstance(value, (exp.Literal, exp.Boolean, exp.Neg, exp.Var)):
        raise unsupported(node)
    return name, value.name if isinstance(value, exp.Literal) else value.sql().lower()


def check_properties(node: exp.Create) -> tuple[str, Options]:
    """The format and its options, with any location as `path`. Any other property that would matter is refused."""
    format_name = default_format().name
    options: dict[str, str] = {}
    clause = node.args.get("properties")
    for each in clause.expressions if clause else ():
        if isinstance(each, exp.OptionsProperty):
            options.update(map(_option, each.expressions))
        elif isinstance(each, exp.LocationProperty):
            options["path"] = each.name
        elif isinstance(each, exp.FileFormatProperty):
            format_name = each.name.lower()
        elif not isinstance(each, (exp.TemporaryProperty, exp.SchemaCommentProperty)):
            raise unsupported(each)
    return format_name, Options(options)


def file_request(node: exp.Create) -> Request | None:
    """What `USING format` asks to read, unless the table is to hold rows of its own."""
    source, options = check_properties(node)
    format = find_format(source)
    if "path" not in options and (format is None or format.needs_path):
        if options:
            raise AnalysisException("OPTIONS are for reading files, so they need a path or a LOCATION.")
        return None
    if node.expression:
        raise AnalysisException("A table with a query cannot have a location. Save the rows with DataFrame.write.")
    listed = target_of(node)[1]
    return request(source, [], options, declared_columns(listed) if listed else None)


def declared_columns(listed: list[exp.Expr]) -> types.StructType:
    for constraint in (each for column in listed for each in column.find_all(exp.ColumnConstraint)):
        if not isinstance(constraint.kind, exp.CommentColumnConstraint):
            raise unsupported(constraint)
    return declared_fields(listed)
