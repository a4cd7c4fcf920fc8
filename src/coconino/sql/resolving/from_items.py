"""The columns that the items of FROM offer: their names, what a star stands for, and the keys of USING."""

from dataclasses import replace

from sqlglot import exp

from coconino.errors import AnalysisException
from coconino.sql.dialect.parsing import SPARK
from coconino.sql.dialect.refusals import refuse_others, unsupported
from coconino.sql.relations import Relation
from coconino.sql.resolving.scope import Attribute, Scope
from coconino.sql.trees import all_of, as_source, fresh, identifier, join_type_of, outputs

Item = tuple[exp.Expr, list[Attribute]]  # something that can stand in FROM, and its columns


def attach(relation: Relation, qualifier: str = "") -> Item:
    uniques = outputs(relation.query)
    return as_source(relation.query), [Attribute(*pair, qualifier) for pair in zip(relation.names, uniques)]


def column_aliases(node: exp.Expr, names: list[str]) -> list[str]:
    given = node.alias_column_names
    if given and len(given) != len(names):
        raise AnalysisException(f"{node.alias} names {len(given)} columns, but has {len(names)}.")
    return given or names


def name_columns(leaf: exp.Expr, names: list[str], qualifier: str) -> list[Attribute]:
    attributes = [Attribute(name, fresh(name), qualifier) for name in names]
    uniques = [identifier(each.unique) for each in attributes]
    leaf.set("alias", exp.TableAlias(this=identifier(fresh("rows")), columns=uniques))
    return attributes


def expand_star(item: exp.Expr, attributes: list[Attribute]) -> list[Attribute]:
    star, qualifier = (item.this, item.table.lower()) if isinstance(item, exp.Column) else (item, "")
    refuse_others(star, "except_")
    found = [each for each in attributes if (each.qualifier == qualifier if qualifier else not each.qualified_only)]
    found = [each for each in found if not each.hidden]
    if not found:
        raise AnalysisException(f"{item.sql(SPARK)} matches no table in FROM.")
    for name in star.args.get("except_") or ():
        if (unwanted := Scope(attributes).find([part.name for part in name.parts])) is None or unwanted[1]:
            raise AnalysisException(f"EXCEPT names {name.sql(SPARK)}, which is not a column.")
        found = [each for each in found if each.unique != unwanted[0].unique]
    return found


def merge_keys(join: exp.Join, left: list[Attribute], right: list[Attribute]) -> list[Attribute]:
    """Turn USING or NATURAL into ON. Returns the join's columns: the keys first, once each."""
    if join.method not in ("", "NATURAL"):
        raise unsupported(join)
    shared = {each.name.lower() for each in right if not each.qualified_only}
    natural = [each.name for each in left if each.name.lower() in shared and not each.qualified_only]
    keys, terms, hidden = [], [], set()
    for name in [each.name for each in join.args.get("using") or ()] or natural:
        found = Scope(left).find([name]), Scope(right).find([name])
        if found[0] is None or found[1] is None:
            raise AnalysisException(f"USING names {name}, which is not a column of both sides.")
        first, second = found[0][0], found[1][0]
        terms.append(exp.EQ(this=first.value(), expression=second.value()))
        hidden |= {first.unique, second.unique}
        key = replace(second if join_type_of(join) == "right" else first, qualifier="")
        if join_type_of(join) == "full":
            key = Attribute(
                key.name, fresh(name), merged=exp.Coalesce(this=first.value(), expressions=[second.value()])
            )
        keys.append(key)
    join.set("using", None)
    join.set("method", None)
    join.set("on", all_of(terms))
    return [*keys, *(each.only_qualified() if each.unique in hidden else each for each in (*left, *right))]
