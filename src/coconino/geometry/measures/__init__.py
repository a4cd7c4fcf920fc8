"""Planar lengths, areas, centres, distances and places along lines."""
