"""Geometry on the sphere: great-circle arcs, their distances, and S2 cells."""
