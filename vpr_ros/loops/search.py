"""Galvin's search for loops, from scene descriptors to verified pairs of keyframes."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Ints, evenly, median_and_spread
from vpr_ros.loops import alignment, reduction
from vpr_ros.loops.alignment import Cells
from vpr_ros.loops.scenes import Scenes
from vpr_ros.loops.trace import SHORTEST, Pair, Trace, has_left
from vpr_ros.loops.verification import LoopVerifier
from vpr_ros.route.graph import EXCLUSION_RADIUS
from vpr_ros.route.route_map import RouteMap

CELLS_A_ROW, BLOCK = 8, 256
FLOOR, CEILING, PENALTY = 1.5, 4.5, 0.5  # Z-scores. A few strong cells must not make a trace.
SHUFFLES = 5
MOST_COPIES = 4  # Earlier stretches that one keyframe is linked with.


class Found(NamedTuple):
    loops: list[list[Pair]]
    rank: int


def find(route_map: RouteMap, scenes: Scenes, decompose: reduction.Decomposition = reduction.partial) -> Found:
    """Leaves the scenes' vectors reduced."""
    if len(route_map) <= EXCLUSION_RADIUS + SHORTEST or not scenes.vectors.any():
        return Found([], 0)
    rank, graph = reduction.reduce(scenes.vectors, decompose), route_map.graph
    routes = graph.routes[graph.order]
    cells = strongest_cells(scenes.vectors, routes)
    collector = _LoopCollector(route_map, routes)
    for trace in significant_traces(cells):
        strongest = trace[cells.values[trace].argmax()]
        collector.verify(int(cells.rows[strongest]), int(cells.columns[strongest]), scenes.verifier)
    return Found(sorted(collector.loops), rank)


class _LoopCollector:
    """Smith-Waterman breaks a loop at every weak cell and runs on past its ends, so a trace only says where to look."""

    def __init__(self, route_map: RouteMap, routes: Ints) -> None:
        self._map, self._routes = route_map, routes
        self.loops: list[list[Pair]] = []
        self._linked: dict[int, list[int]] = defaultdict(list)

    def verify(self, later: int, earlier: int, verifier: LoopVerifier) -> None:
        route, span = self._routes[earlier], self._map.graph.span(self._routes[later])
        if not len(others := self._allowed(route, later, np.array([earlier]))):
            return
        seed = Pair(later, *verifier.best(later, others))
        if seed.score < 1 or (self._routes[later] == route and not has_left(seed, verifier)):
            return
        trace = Trace(seed, verifier, partial(self._allowed, route))
        trace.grow(range(later + 1, span.stop))
        trace.grow(range(later - 1, span.start - 1, -1))
        if pairs := trace.pairs():
            self.loops.append(pairs)
            for pair in pairs:
                self._linked[pair.later].append(pair.earlier)

    def _allowed(self, route: int, place: int, others: Ints) -> Ints:
        """Earlier places on one route: no neighbours, none found already, and none that the poses rule out."""
        span, linked = self._map.graph.span(route), self._linked[place]
        end = min(span.stop, place - EXCLUSION_RADIUS if self._routes[place] == route else place)
        taken = [each for each in linked if self._routes[each] == route]
        free = [
            other
            for other in others.tolist()
            if span.start <= other < end
            and len(linked) < MOST_COPIES
            and all(abs(other - each) > EXCLUSION_RADIUS for each in taken)
        ]
        return np.array(free, np.intp)[self._map.trajectory.may_coincide(place, np.array(free, np.intp))]


def strongest_cells(vectors: Floats, routes: Ints) -> Cells:
    """Of the lower triangle of the similarity matrix, a block of rows at a time."""
    sample = vectors[evenly(len(vectors), BLOCK)]
    median, spread = median_and_spread((sample @ sample.T).ravel())
    parts = []
    for start in range(0, len(vectors), BLOCK):
        rows = np.arange(start, min(start + BLOCK, len(vectors)))[:, None]
        block, near = vectors[start : start + BLOCK] @ vectors[: start + BLOCK].T, max(0, start - EXCLUSION_RADIUS)
        columns = np.arange(near, block.shape[1])
        block[:, near:][
            (columns >= rows) | ((rows - columns <= EXCLUSION_RADIUS) & (routes[columns] == routes[rows]))
        ] = -np.inf
        best = np.argpartition(block, -CELLS_A_ROW, axis=1)[:, -CELLS_A_ROW:]
        values = np.minimum((np.take_along_axis(block, best, axis=1) - median) / (spread + 1e-9), CEILING) - FLOOR
        parts.append([each[values > 0] for each in np.broadcast_arrays(rows, best, values)])
    return Cells._make(map(np.concatenate, zip(*parts, strict=True)))


def significant_traces(cells: Cells) -> list[Ints]:
    """Those of either direction that score above what shuffled columns usually reach, best first."""
    rng, width = np.random.default_rng(0), int(cells.columns.max(initial=0)) + 1
    shuffles = (cells._replace(columns=rng.permutation(width)[cells.columns]) for _ in range(SHUFFLES))
    threshold = float(np.median([alignment.scores(each, PENALTY)[0].max(initial=0) for each in shuffles]))
    found = [trace for each in (cells, cells.mirrored()) for trace in alignment.traces(each, PENALTY, threshold)]
    return sorted(found, key=lambda trace: -cells.values[trace].sum())
