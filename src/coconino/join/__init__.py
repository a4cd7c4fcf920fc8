"""Spatial joins on Arrow data: geometries in, row numbers out. Nothing here knows SQL or an engine.

A join is filter and refine. One input is indexed by its rows' search boxes: their bounds, grown by any distance. Each
row of the other input probes the index, and the candidates get the exact test. Start with `index`; `cells` is the
partitioned join.
"""
