"""The charts of an evaluation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from vpr_ros.arrays import Floats, Ints, evenly
from vpr_ros.route.graph import NOWHERE, Graph
from vpr_ros.viz.charts import plain

MOST_POINTS, ACROSS = 4000, 3
DOTS = {"truth": ("#ffe08a", 9), "guess": ("tab:blue", 2), "tracking": ("tab:green", 3), "false lock": ("tab:red", 6)}


class Curves(NamedTuple):
    label: str
    precision_recall: tuple[Floats, Floats]
    reliability: tuple[Floats, Floats, Ints]  # Confidences, the shares of guesses that held, and their numbers.


def accuracy(descriptor: str, matchers: Sequence[Curves], controls: Sequence[Curves]) -> Figure:
    """One descriptor's precision-recall curves and calibration, with the controls."""
    figure = Figure(figsize=(11, 4), constrained_layout=True)
    curves, calibration = figure.subplots(1, 2)
    limits = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02)}
    curves.set(title=plain(f"{descriptor}: precision and recall"), xlabel="recall", ylabel="precision", **limits)
    calibration.set(
        title="calibration (the more guesses, the larger the dot)",
        xlabel="confidence",
        ylabel="share of guesses that are not false",
        **limits,
    )
    calibration.plot((0, 1), (0, 1), color="0.85", zorder=0)
    for number, (label, (precision, recall), (said, held, counts)) in enumerate(matchers):
        style = {"color": f"C{number % 10}", "linestyle": "-" if number < 10 else "--"}
        shown = evenly(len(recall), MOST_POINTS)
        curves.plot(recall[shown], precision[shown], marker="o", markevery=[-1], label=label, **style)
        calibration.plot(said, held, linewidth=0.7, **style)
        calibration.scatter(said, held, 8 + 120 * counts / max(1, counts.sum()), style["color"])
    for name, (precision, recall), _ in controls:
        label = name.partition(",")[0]
        listed = None if label in curves.get_legend_handles_labels()[1] else label
        curves.plot(recall[-1:], precision[-1:], "kx" if label == "noise" else "k+", markersize=10, label=listed)
    figure.legend(loc="upper left", bbox_to_anchor=(1, 0.95), frameon=False)
    return figure


def paths(graph: Graph, columns: list[Floats], stride: int, panels: dict[str, dict[str, Ints]]) -> Figure:
    """A similarity matrix of every `stride`th frame, once for each panel. That has each frame's keyframe for DOTS."""
    across = min(ACROSS, len(panels))
    rows, extent = -(-len(panels) // across), (-0.5, len(columns) * stride - 0.5, -0.5, len(graph) - 0.5)
    figure = Figure(figsize=(11, 0.6 + rows * min(6, 10 / across)), constrained_layout=True)
    for number, (title, dots) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, across, number, title=plain(title), xlabel="frame", ylabel="keyframe")
        matrix = axes.imshow(np.array(columns).T, "Greys", origin="lower", extent=extent, aspect="auto", vmin=0, vmax=6)
        matrix.set(alpha=0.7 if "truth" in dots else 1)
        axes.yaxis.set_major_formatter(lambda place, _: str(graph.order.take(int(place), mode="clip")))
        for label, keyframes in dots.items():
            shown, (colour, size) = evenly(len(keyframes), MOST_POINTS), DOTS[label]
            places = np.where(keyframes == NOWHERE, np.nan, graph.places[keyframes])
            layer = -1 if label == "truth" else 2
            axes.plot(shown, places[shown], ".", color=colour, markersize=size, label=label, zorder=layer)
    figure.axes[0].legend(loc="upper left", markerscale=2, fontsize=8)
    return figure
