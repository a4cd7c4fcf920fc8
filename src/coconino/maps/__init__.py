"""Pictures and interactive maps of either engine's DataFrames. The drawing libraries are imported on first use."""

from coconino.maps.methods import explore, plot, plot_cells
from coconino.maps.sedona import SedonaKepler, SedonaPyDeck

__all__ = ["SedonaKepler", "SedonaPyDeck", "explore", "plot", "plot_cells"]
