"""Coordinate reference systems: finding their definitions, and transforming between them with PROJ."""
