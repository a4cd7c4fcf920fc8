"""Planar lengths, areas, centroids, distances and linear referencing."""
