"""Geometry values to and from WKB, WKT, GeoJSON, GML and KML."""
