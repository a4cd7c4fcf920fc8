"""Spatial joins on Arrow data: geometries in, row numbers out. Nothing here knows SQL or an engine."""
