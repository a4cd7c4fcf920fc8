"""JSON and GeoJSON."""
