"""Draw how many times as fast as the faster peer each task is."""

from pathlib import Path

from matplotlib.figure import Figure


def draw(ratios: dict[str, float], path: Path) -> None:
    figure = Figure(figsize=(8, 1 + 0.3 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    colours = ["#2a7ab0" if ratio >= 1 else "#c8552d" for ratio in ratios.values()]
    bars = axes.barh(list(ratios), list(ratios.values()), color=colours)
    axes.bar_label(bars, fmt="%.2f", padding=3, bbox={"color": "white", "pad": 1})
    axes.axvline(1, color="#333333", linewidth=1)
    axes.set_xlabel("The faster peer's time, divided by Coconino's")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)
