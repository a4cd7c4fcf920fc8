"""Drop the columns that nothing uses. An engine would do so itself, but not for an input that we collect."""

from sqlglot import exp

from coconino.sql.trees import aggregates, filler, generates, names_of, outputs, own_nodes, references, select, sources


def prune_columns(query: exp.Select) -> exp.Select:
    pending: list[tuple[exp.Expr, set[str]]] = [(query, set(outputs(query)))]
    while pending:
        node, wanted = pending.pop()
        if isinstance(node, exp.Subquery):
            pending.append((node.this, wanted))
        elif isinstance(node, exp.SetOperation):
            pending += _prune_branches(node, wanted)
        elif isinstance(node, exp.Select):
            _prune_select_list(node, wanted)
            inputs = sources(node)
            used = columns_used(node)
            pending += [(source.this if isinstance(source, exp.Lateral) else source, used) for source in inputs]
            pending += [(inner, set(outputs(inner))) for inner in _subqueries(node)]
    return query


def _clauses(query: exp.Select) -> list[exp.Expr]:
    """Everything in a SELECT that can use its inputs' columns."""
    joins = query.args.get("joins") or ()
    own = [each for each in query.iter_expressions() if each.arg_key not in ("from_", "joins")]
    return [*own, *(each.args["on"] for each in joins if each.args.get("on"))]


def columns_used(query: exp.Select) -> set[str]:
    """The columns that a SELECT reads from its inputs, or from an enclosing query."""
    lateral = [source for source in sources(query) if isinstance(source, exp.Lateral)]
    return references(*_clauses(query)) | references(*lateral)


def _subqueries(query: exp.Select) -> list[exp.Select]:
    return [node for clause in _clauses(query) for node in own_nodes(clause) if isinstance(node, exp.Select)]


def _prune_select_list(query: exp.Select, wanted: set[str]) -> None:
    if query.args.get("distinct"):
        return
    needed = wanted | references(*(query.args.get(key) for key in ("group", "having", "qualify", "order")))
    kept: list[exp.Expr] = []
    for value in reversed(query.expressions):  # a later expression may use an earlier alias
        if needed.intersection(names_of(value)) or generates(value):
            kept.append(value)
            needed |= references(value)
    if not query.args.get("group") and not any(map(aggregates, kept)):
        # An aggregate with no GROUP BY is what makes the result one row.
        kept += [value for value in query.expressions if aggregates(value)][:1]
    query.set("expressions", kept[::-1] or [filler()])


def _prune_branches(node: exp.SetOperation, wanted: set[str]) -> list[tuple[exp.Select, set[str]]]:
    branches = [node.this.this, node.expression.this]
    positions = list(range(len(outputs(node))))
    if isinstance(node, exp.Union) and not node.args.get("distinct"):
        positions = [position for position, name in enumerate(outputs(node)) if name in wanted] or [0]
    # Each branch gets a SELECT above it, since pruning may have to leave more in the branch than was asked for.
    for holder, branch in zip((node.this, node.expression), branches):
        names = outputs(branch)
        holder.set("this", select([names[position] for position in positions], branch))
    return [(holder.this, set(outputs(holder))) for holder in (node.this, node.expression)]
