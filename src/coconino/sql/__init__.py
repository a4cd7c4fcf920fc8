"""Spark SQL: its syntax, names, types and built-in functions.

Trees are sqlglot's and have Spark's meaning. Once resolved, every column has a name that is unique in its query,
every relation is a SELECT, and every FROM item is a subquery or a leaf, so no rule needs scopes or qualifiers.
"""
