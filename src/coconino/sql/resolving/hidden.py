"""Hidden columns, which `*` and `columns` leave out but a query can name: the coverings that our writer adds.

A relation with hidden columns is a SELECT of its other columns over a query that has them all. So whatever takes a
relation as it is sees none of them, and only what resolves names has to ask for them, with `with_hidden`.
"""

from collections.abc import Collection, Sequence

from sqlglot import exp

from coconino.sql import facts
from coconino.sql.relations import Relation
from coconino.sql.resolving.scope import Attribute
from coconino.sql.trees import column, outputs, select, sources


def hiding(relation: Relation, names: Collection[str]) -> Relation:
    """The relation with the columns of these names hidden."""
    pairs = zip(relation.names, outputs(relation.query))
    attributes = [_hidden(name, unique) if name in names else Attribute(name, unique) for name, unique in pairs]
    return relation_of(relation.query, attributes) if names else relation


def relation_of(query: exp.Select, attributes: Sequence[Attribute]) -> Relation:
    """The relation whose columns are the visible ones among a query's attributes. The query is not changed."""
    visible = [each for each in attributes if not each.qualified_only]
    uniques = [each.unique for each in visible]
    given = outputs(query)
    if uniques != given:
        query = select(uniques, query.copy())
        facts.HIDDEN_COLUMNS.set(query, [(each.name, given.index(each.unique)) for each in attributes if each.hidden])
    return Relation(query, [each.name for each in visible])


def with_hidden(relation: Relation, qualifier: str = "") -> tuple[exp.Select, list[Attribute]]:
    """A query that gives the relation's columns and then its hidden ones, and the attributes of them all."""
    query, uniques = relation.query, outputs(relation.query)
    attributes = [Attribute(name, unique, qualifier) for name, unique in zip(relation.names, uniques)]
    if not facts.HIDDEN_COLUMNS.get(query):
        return query, attributes
    query = query.copy()
    below = outputs(sources(query)[0])
    hidden = facts.HIDDEN_COLUMNS.of(query)
    facts.HIDDEN_COLUMNS.clear(query)
    for name, position in hidden:
        attributes.append(_hidden(name, below[position], qualifier))
        if below[position] not in uniques:
            query.append("expressions", column(below[position]))
    return query, attributes


def _hidden(name: str, unique: str, qualifier: str = "") -> Attribute:
    return Attribute(name, unique, qualifier, qualified_only=True, hidden=True)
