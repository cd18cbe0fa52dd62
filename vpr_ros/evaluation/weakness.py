"""Find where a route will be hard to localize on, from its map alone."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from vpr_ros import images
from vpr_ros.arrays import Bools, Floats, Ints
from vpr_ros.descriptors import hog
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.verdict import TWIN_FARTHER, TWIN_SHARE, TWINS_FROM

DARK, FEATURELESS = 35.0, 0.1  # A mean grey level, and a share of the image that has edges.
EDGE = 12
SHORTEST, BRIDGED = 3, 3  # In keyframes: for a stretch to be reported, and for two to be joined.
BLOCK, SHORTLIST = 256, 3


class Stretch(NamedTuple):
    kind: str
    first: int
    last: int
    note: str


class Survey(NamedTuple):
    """For each keyframe, in driving order. Without pictures, brightness and detail are NaN."""

    twins: Ints
    twin_shares: Floats  # The likeness of the best other place, as a share of what makes the tracker hesitate.
    brightness: Floats
    detail: Floats


def survey(route_map: RouteMap, blocks: Iterable[int]) -> Survey:
    """`blocks` is range(0, len(route_map), BLOCK), in a progress bar if the caller likes."""
    rows = []
    for start in blocks:
        keyframes = route_map.graph.order[start : start + BLOCK]
        for keyframe, shortlist in zip(keyframes.tolist(), _shortlists(route_map, keyframes), strict=True):
            rows.append((*_twin(route_map, keyframe, shortlist), *_looks(route_map, keyframe)))
    twins, *rest = np.array(rows).T
    return Survey(twins.astype(np.intp), *rest)


def weak_stretches(route_map: RouteMap, found: Survey) -> list[Stretch]:
    graph, stretches = route_map.graph, []
    marks = {
        "look-alike": found.twin_shares > 1,
        "featureless": found.detail < FEATURELESS,
        "dark": found.brightness < DARK,
    }
    for route in range(len(route_map.routes)):
        span = graph.span(route)
        for kind, marked in marks.items():
            for run in _runs(marked[span]):
                places = span.start + run
                notes = {
                    "look-alike": _resembles(found.twins[places]),
                    "featureless": f"edges in {np.mean(found.detail[places]):.0%} of the image",
                    "dark": f"mean grey level {np.mean(found.brightness[places]):.0f} of 255",
                }
                first, last = graph.order[places[[0, -1]]].tolist()
                stretches.append(Stretch(kind, first, last, notes[kind]))
        keyframes = graph.order[span]
        for at in np.flatnonzero(np.diff(graph.stretches[keyframes])):
            stretches.append(Stretch("gap", int(keyframes[at]), int(keyframes[at + 1]), "the view changes completely"))
    return sorted(stretches, key=lambda each: graph.places[each.first])


def _shortlists(route_map: RouteMap, keyframes: Ints) -> Ints:
    """For each keyframe, the distant ones with the most similar sketches."""
    graph, likeness = route_map.graph, np.zeros((len(keyframes), len(route_map)), np.float32)
    for sketches in route_map.sketches.values():
        likeness += sketches[keyframes].astype(np.float32) @ sketches.astype(np.float32).T
    near = graph.ahead(keyframes, np.arange(-TWIN_FARTHER, TWIN_FARTHER + 1))
    np.put_along_axis(likeness, np.where(near < 0, keyframes[:, None], near), -np.inf, axis=1)
    best = np.argpartition(likeness, -min(SHORTLIST, len(route_map)), axis=1)[:, -SHORTLIST:]
    return np.where(np.isfinite(np.take_along_axis(likeness, best, axis=1)), best, -1)


def _twin(route_map: RouteMap, keyframe: int, shortlist: Ints) -> tuple[int, float]:
    """A drive never sees a keyframe's very view, so the likeness of its neighbours stands for that of a true match."""
    others, neighbours = shortlist[shortlist >= 0], route_map.graph.ahead(np.array([keyframe]), np.array([-1, 1]))[0]
    if not len(others):
        return keyframe, 0.0
    likeness = route_map.likeness(keyframe, others)
    true_match = route_map.likeness(keyframe, neighbours[neighbours >= 0]).max(initial=0)
    return int(others[likeness.argmax()]), float(likeness.max() / max(TWINS_FROM, TWIN_SHARE * true_match))


def _looks(route_map: RouteMap, keyframe: int) -> tuple[float, float]:
    """The brightness and the detail of the best camera."""
    thumbnails = [hog.thumbnail(picture) for picture in route_map.pictures(keyframe)]
    if not thumbnails:
        return np.nan, np.nan
    details = []
    for thumbnail in thumbnails:
        cells = images.resized(thumbnail, hog.WIDTH // 2, hog.HEIGHT // 2).reshape(hog.ROWS, 4, hog.COLUMNS, 4)
        details.append(float((np.ptp(cells, axis=(1, 3)) > EDGE * min(1, 0.3 + thumbnail.mean() / 100)).mean()))
    return max(float(each.mean()) for each in thumbnails), max(details)


def _runs(marked: Bools) -> list[Ints]:
    places = np.flatnonzero(marked)
    return [run for run in np.split(places, np.flatnonzero(np.diff(places) > BRIDGED + 1) + 1) if len(run) >= SHORTEST]


def _resembles(twins: Ints) -> str:
    ordered = np.unique(twins)
    groups = np.split(ordered, np.flatnonzero(np.diff(ordered) > TWIN_FARTHER) + 1)
    largest = sorted(sorted(groups, key=len)[-3:], key=lambda group: group[0])
    return "resembles " + ", ".join(f"{group[0]}-{group[-1]}" if len(group) > 1 else f"{group[0]}" for group in largest)
