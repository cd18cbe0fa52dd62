"""The charts of an evaluation."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from vpr_ros.evaluation import metrics
from vpr_ros.evaluation.charts import plain
from vpr_ros.evaluation.evaluator import CONTROL, Evaluator, Scenario
from vpr_ros.evaluation.race import Entrant
from vpr_ros.evaluation.truth import Truth
from vpr_ros.route.graph import NOWHERE
from vpr_ros.route.model import evenly

MOST_POINTS, ACROSS = 4000, 3


def accuracy(scenario: Scenario, descriptor: str, truth: Truth) -> Figure:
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
    for number, entrant in enumerate(_entrants(scenario, descriptor)):
        judged, style = (
            scenario.judged(entrant, truth),
            {"color": f"C{number % 10}", "linestyle": "-" if number < 10 else "--"},
        )
        precision, recall = metrics.precision_recall(judged)
        shown = evenly(len(recall), MOST_POINTS)
        curves.plot(recall[shown], precision[shown], marker="o", markevery=[-1], label=entrant.matcher_label, **style)
        said, held, counts = metrics.reliability(judged)
        calibration.plot(said, held, linewidth=0.7, **style)
        calibration.scatter(said, held, 8 + 120 * counts / max(1, counts.sum()), style["color"])
    for entrant in _entrants(scenario, CONTROL):
        precision, recall = metrics.precision_recall(scenario.judged(entrant, truth))
        is_noise, label = entrant.matcher.startswith("noise"), entrant.matcher.partition(",")[0]
        is_listed = label in curves.get_legend_handles_labels()[1]
        curves.plot(
            recall[-1:], precision[-1:], "kx" if is_noise else "k+", markersize=10, label=None if is_listed else label
        )
    figure.legend(loc="upper left", bbox_to_anchor=(1, 0.95), frameon=False)
    return figure


def paths(evaluator: Evaluator, descriptor: str) -> Figure:
    """The similarity matrix, once for each matcher, with its path and the truth."""
    recording, matrix = evaluator.scenarios[0], evaluator.matrices[descriptor]
    entrants, graph = _entrants(recording, descriptor), evaluator.atlas.base.graph
    across = min(ACROSS, len(entrants))
    rows, frames = -(-len(entrants) // across), len(evaluator.reel.stamps)
    figure = Figure(figsize=(11, 0.6 + rows * min(6, 10 / across)), constrained_layout=True)
    shown, extent = (
        evenly(frames, MOST_POINTS),
        (-0.5, len(matrix.columns) * matrix.stride - 0.5, -0.5, len(graph) - 0.5),
    )
    for number, entrant in enumerate(entrants, 1):
        axes = figure.add_subplot(rows, across, number, title=plain(str(entrant)), xlabel="frame", ylabel="keyframe")
        axes.imshow(np.array(matrix.columns).T, "Greys", origin="lower", extent=extent, aspect="auto", vmin=0, vmax=6)
        axes.yaxis.set_major_formatter(lambda place, _: str(graph.order.take(int(place), mode="clip")))

        def dots(keyframes: Any, colour: str, size: float, label: str, axes: Any = axes, **style: Any) -> None:
            places = np.where(keyframes == NOWHERE, np.nan, graph.places[keyframes])
            axes.plot(shown, places[shown], ".", color=colour, markersize=size, label=label, **style)

        answers = recording.runs[entrant][0][1]
        is_false = np.zeros(frames, bool)
        if truth := evaluator.truth:
            dots(truth.keyframes, "#ffe08a", 9, "truth", zorder=-1)
            axes.images[0].set_alpha(0.7)
            is_false = truth.errors(np.arange(frames), answers["keyframe"]) > truth.tolerance.false_beyond.value
        for label, colour, size, where in (
            ("guess", "tab:blue", 2, ~answers["is_tracking"]),
            ("tracking", "tab:green", 3, answers["is_tracking"] & ~is_false),
            *([("false lock", "tab:red", 6, answers["is_tracking"] & is_false)] if truth else []),
        ):
            dots(np.where(where, answers["keyframe"], NOWHERE), colour, size, label)
    figure.axes[0].legend(loc="upper left", markerscale=2, fontsize=8)
    return figure


def _entrants(scenario: Scenario, descriptor: str) -> list[Entrant]:
    return [entrant for entrant in scenario.runs if entrant.descriptor == descriptor]
