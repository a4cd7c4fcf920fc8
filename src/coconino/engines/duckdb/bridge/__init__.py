"""Coconino's functions inside DuckDB, through its C API.

`registry` registers them. A native function runs through `native`, and a library function through `vectors` and
`slices`. `aggregates` and `gathering` are aggregate functions, and `payload` reads a broadcast input by row number.
"""
