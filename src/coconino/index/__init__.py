"""Spatial indexes over boxes, and the cells of a partitioned join.

An item is a box with a row number. Every tree is an array of `geometry.boxes.Node`, so one search serves them all.
"""
