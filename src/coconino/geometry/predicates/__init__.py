"""Exact predicates: orientation, point location, the standard relations, DE-9IM and validity."""
