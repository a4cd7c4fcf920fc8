"""FlatGeobuf: the geometry, then the attributes."""

from coconino.io.formats import Request
from coconino.io.gdal import Layer, LayerScan, check_start
from coconino.io.paths import list_files

OPTIONS = ("geometry.name",)


def scan(request: Request) -> LayerScan:
    def layers_of(path: str) -> list[Layer]:
        with open(path, "rb") as file:
            check_start(file.read(3), b"fgb", "FlatGeobuf")
        (layer := Layer(extension=".fgb")).describe(path, request.options.get("geometry.name", "geometry"))
        return [layer]

    return LayerScan(request, list_files(request.paths, request.options, request.format.extensions), layers_of)
