"""Numba kernels on geometry values, which are little-endian EWKB with the SRID, if any, in the first header."""
