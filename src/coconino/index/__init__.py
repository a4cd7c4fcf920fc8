"""Trees over boxes, and the grids of a partitioned join. Every tree has the layout of `geometry.boxes`."""
