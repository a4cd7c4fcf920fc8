"""The formats that GDAL reads and writes: shapefile, GeoPackage and FlatGeobuf."""
