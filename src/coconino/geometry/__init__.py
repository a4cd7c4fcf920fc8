"""Algorithms on geometry values, most of them Numba kernels.

A value is little-endian EWKB, with the SRID, if any, in its first header. Kernels read it in place. Start with `wkb`,
which walks a value, and `prepared`, which indexes its edges for predicates and distances.

Three idioms recur in inner loops. `&` and `|` join comparisons, and `count += comparison` counts one, without the
branch that `and`, `or` and `if` would take. `x != x` tests for NaN. `not x < y` is written where NaN must count as
failing.
"""
