"""Exact predicates: orientation, point location, the standard relations, DE-9IM and validity.

`relations` decides most pairs, from `location` and `contact`, which rest on `orientation`. It leaves the rest to
`fallback`, which uses GEOS or `de9im`.
"""
