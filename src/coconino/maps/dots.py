"""A matplotlib artist for very many points."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist, allow_rasterization


class Dots(Artist):
    """Each point sets a few pixels, which is far faster than a marker. It is done anew at each zoom."""

    def __init__(self, xy: np.ndarray, rgba: np.ndarray, opacity: float) -> None:
        super().__init__()
        self._xy, self._opacity = xy, opacity
        self._colours = (rgba * 255).round().astype(np.uint8)
        self.set(rasterized=True, zorder=1)

    @allow_rasterization
    def draw(self, renderer: Any) -> None:
        if self.axes is None or not self.get_visible():
            return
        dot = max(1, round(renderer.points_to_pixels(0.9)))
        corner = self.axes.bbox.min
        width, height = np.ceil(np.divide(self.axes.bbox.size, dot)).astype(int)
        x, y = ((self.axes.transData.transform(self._xy) - corner) / dot).T
        seen = np.flatnonzero((x >= 0) & (x < width) & (y >= 0) & (y < height))
        pixels = y[seen].astype(np.int64) * width + x[seen].astype(np.int64)
        image = np.zeros((height * width, 4), np.uint8)
        image[pixels] = self._colours[seen]  # the last row is on top
        clearness = 1 - self._opacity * image[:, 3] / 255
        image[:, 3] = 255 * (1 - clearness ** np.bincount(pixels, minlength=len(image)))
        context = renderer.new_gc()
        context.set_clip_rectangle(self.axes.bbox)
        renderer.draw_image(context, *corner, image.reshape(height, width, 4).repeat(dot, 0).repeat(dot, 1))
        context.restore()
