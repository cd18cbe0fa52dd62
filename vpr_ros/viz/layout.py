"""Where to draw each keyframe: at its pose, or on a strip if it has none in the map's main frame."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.route.route_map import RouteMap

STRIP_LENGTH = 20.0
HINTED, LEAST_HINT_RADIUS, FARTHEST_HINT = 32, 1.0, 10.0


class Layout:
    def __init__(self, route_map: RouteMap) -> None:
        self._graph, trajectory = route_map.graph, route_map.trajectory
        self.positions = np.zeros((len(route_map), 3))  # In driving order.
        spans = [self._graph.span(route) for route in range(len(route_map.routes))]
        posed = [span for route, span in enumerate(spans) if trajectory.is_in_main_frame(route)]
        for span in posed:
            self.positions[span] = _filled(trajectory.poses[span, :3])
        drawn = np.concatenate([self.positions[span] for span in posed] or [np.zeros((1, 3))])
        self.extent = max(float(np.ptp(drawn, axis=0).max()), 1.0) if posed else STRIP_LENGTH

        corner, longest = drawn.min(axis=0), max(span.stop - span.start for span in spans)
        for row, span in enumerate((span for span in spans if span not in posed), start=bool(posed)):
            self.positions[span] = corner - (0, row * self.extent / 6, 0)
            self.positions[span, 0] += np.arange(span.stop - span.start) * self.extent / longest

    def of(self, keyframes: Ints | int) -> Floats:
        return np.asarray(self.positions[self._graph.places[keyframes]])

    def near(self, x: float, y: float) -> list[int]:
        """The keyframes that someone who points here may mean."""
        gaps = np.hypot(self.positions[:, 0] - x, self.positions[:, 1] - y)
        if not gaps.min() <= FARTHEST_HINT:
            return []
        nearest = np.argsort(gaps)[:HINTED]
        return [int(each) for each in self._graph.order[nearest[gaps[nearest] <= 2 * gaps.min() + LEAST_HINT_RADIUS]]]


def _filled(positions: Floats) -> Floats:
    known = np.flatnonzero(~np.isnan(positions[:, 0]))
    return np.column_stack([np.interp(np.arange(len(positions)), known, axis) for axis in positions[known].T])
