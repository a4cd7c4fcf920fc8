"""Algorithms that make a geometry from others."""
