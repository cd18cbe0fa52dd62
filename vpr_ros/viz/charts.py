"""Pictures of a checked map and of a demo drive."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from vpr_ros import images
from vpr_ros.arrays import Floats, Image
from vpr_ros.loops.search import Found
from vpr_ros.match import State
from vpr_ros.route import weakness
from vpr_ros.route.route_map import RouteMap
from vpr_ros.simulation.outing import Answer

WEAKNESS_COLOURS = {
    "look-alike": "tab:red",
    "featureless": "tab:orange",
    "dark": "tab:blue",
    "gap": "tab:purple",
    "changed": "tab:brown",
}
EXAMPLES = 6


def check_chart(route_map: RouteMap, quality: weakness.KeyframeQuality, stretches: list[weakness.Stretch]) -> Figure:
    figure = Figure(figsize=(11, 9), constrained_layout=True)
    figure.suptitle(plain(f"{route_map.path.name}: {len(stretches) or 'no'} weak stretch(es)"))
    curves = {
        "look-alike": (quality.alias_shares, weakness.LOOK_ALIKE, "share of patches that\nanother place has too"),
        "featureless": (quality.detail, weakness.FEATURELESS, "share of image\nwith edges"),
        "dark": (quality.brightness, weakness.DARK, "grey level"),
    }
    if not np.isnan(quality.fits).all():
        curves["changed"] = quality.fits, weakness.CHANGED, "fit with learned drives\n(blank: none came by)"
    grid, places = figure.add_gridspec(len(curves) + 2 * bool(stretches), EXAMPLES), route_map.graph.places
    for row, (kind, (values, limit, label)) in enumerate(curves.items()):
        axes = figure.add_subplot(grid[row, :], ylabel=label, xlim=(-0.5, len(route_map) - 0.5))
        axes.plot(values, color="0.25", linewidth=1)
        axes.axhline(limit, color=WEAKNESS_COLOURS[kind], linestyle="--")
        axes.set_title(f"{kind}: where the curve stays {'below' if row else 'above'} the line", loc="left", fontsize=9)
        axes.set_ylim(bottom=-0.03 * axes.get_ylim()[1])
        for each in (each for each in stretches if each.kind in (kind, "gap")):
            axes.axvspan(*places[[each.first, each.last]], color=WEAKNESS_COLOURS[each.kind], alpha=0.25)
        axes.xaxis.set_major_formatter(lambda place, _: str(route_map.graph.order.take(int(place), mode="clip")))
    axes.set_xlabel("keyframe, in driving order (purple: gap)")

    longest = sorted(stretches, key=lambda each: places[each.first] - places[each.last])[:EXAMPLES]
    for column, each in enumerate(sorted(longest, key=lambda each: places[each.first])):
        for row, keyframe in enumerate(each.shown, start=len(curves)):
            for picture in route_map.pictures(keyframe)[:1]:
                _show(figure.add_subplot(grid[row, column]), picture, f"{each.kind}: keyframe {keyframe}")
    return figure


def loops_chart(route_map: RouteMap, before: Floats, after: Floats, found: Found) -> Figure:
    """The similarity matrix, which may be a sample, before and after the rank reduction."""
    figure = Figure(figsize=(12, 6.6), constrained_layout=True)
    figure.suptitle(plain(f"{route_map.path.name}: {len(found.loops) or 'no'} loop(s)"))
    titles, end = ("similarity", f"without {found.rank} dominant component(s), with the traces"), len(route_map) - 0.5
    for axes, matrix, title in zip(figure.subplots(1, 2), (before, after), titles, strict=True):
        low, high = np.quantile(matrix, (0.02, 0.998))
        axes.imshow(matrix, "Greys", extent=(-0.5, end, end, -0.5), vmin=low, vmax=high)
        axes.set(title=title, xlabel="earlier keyframe", ylabel="keyframe")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(lambda place, _: str(route_map.graph.order.take(int(place), mode="clip")))
    for pairs in found.loops:  # Below the diagonal only, so that their mirror images stay in sight.
        later, earlier, _ = np.array(pairs).T
        axes.plot(earlier, later, color="tab:green" if earlier[-1] > earlier[0] else "tab:orange", linewidth=2.5)
    axes.set_xlabel("earlier keyframe (green: the same way, orange: backwards)")
    return figure


def drive_chart(route_map: RouteMap, answers: Sequence[Answer], title: str) -> Figure:
    """Metres along the route over time, under some of the camera's images and their keyframes."""
    figure = Figure(figsize=(11, 6.2), constrained_layout=True)
    figure.suptitle(title)
    grid, start = figure.add_gridspec(3, EXAMPLES, height_ratios=(1, 1, 2.2)), answers[0].shot.stamp
    for column in range(EXAMPLES):
        shot, state, keyframe, _ = answers[(2 * column + 1) * len(answers) // (2 * EXAMPLES)]
        _show(figure.add_subplot(grid[0, column]), shot.image, f"camera at {shot.stamp - start:.0f} s")
        matched = route_map.pictures(keyframe) if keyframe is not None and state is State.TRACKING else []
        caption = f"keyframe {keyframe}" if matched else str(state)
        _show(figure.add_subplot(grid[1, column]), matched[0] if matched else np.full_like(shot.image, 235), caption)

    seconds = [each.shot.stamp - start for each in answers]
    axes = figure.add_subplot(grid[2, :], xlabel="seconds", ylabel="metres along the route", xlim=(0, seconds[-1]))
    truth = [each.shot.along if each.shot.is_on_route else np.nan for each in answers]
    axes.plot(seconds, truth, color="0.8", linewidth=8, label="truth, while on the route")
    axes.plot(seconds, [each.distance for each in answers], ".", color="tab:green", markersize=3, label="tracking")
    for state, colour in ((State.SEARCHING, "tab:orange"), (State.LOST, "tab:red")):
        where, whole_height = [each.state is state for each in answers], axes.get_xaxis_transform()
        axes.fill_between(seconds, 0, 1, where, color=colour, alpha=0.2, transform=whole_height, label=str(state))
    axes.legend(loc="upper left")
    return figure


def _show(axes: Any, image: Image, caption: str) -> None:
    axes.imshow(images.bgr(image)[..., ::-1])
    axes.set_title(caption, fontsize=9)
    axes.axis("off")


def plain(text: str) -> str:
    """Between two dollar signs, matplotlib would read a formula."""
    return text.replace("$", r"\$")
