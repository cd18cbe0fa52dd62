"""The routes in metres: where each keyframe stands, and how far along."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property, reduce

import numpy as np

from vpr_ros.arrays import Bools, Floats, Ints
from vpr_ros.poses.pose import Pose
from vpr_ros.route.graph import Graph
from vpr_ros.storage.file import Route

GPS_BASELINE = 2.0  # Metres to either side over which the direction of travel is taken.
COINCIDENT, ODOMETRY_DRIFT = 6, 0.15  # In keyframes, and as a share of the way between two places.


class Trajectory:
    """Arrays are in driving order, and hold NaN where the recording had no pose. A place may be fractional."""

    def __init__(self, graph: Graph, routes: list[Route], pages: Iterable[Floats]) -> None:
        """`pages` hold the rows of the table `poses`."""
        self._graph, self._routes, shape = graph, routes, (len(graph), 8)
        table = np.full(shape, np.nan) if any(route.frame for route in routes) else np.broadcast_to(np.nan, shape)
        for rows in pages:
            table[graph.places[rows[:, 0].astype(np.intp)]] = rows[:, 1:]
        self.poses, self.spreads = table[:, :7], table[:, 7]
        self.distances = np.full(len(graph), np.nan)
        for number, route in enumerate(routes):
            span = graph.span(number)
            self.distances[span] = _distances(self.poses[span, :3])
            if route.frame and route.frame.datum:
                self.poses[span, 5:] = _facing_ahead(self.poses[span], self.distances[span])
        steps = np.diff(self.distances)
        self.spacing = float(np.median(steps[steps > 0])) if (steps > 0).any() else None

    def route_at(self, place: float) -> int:
        return int(self._graph.routes[self._graph.order[round(place)]])

    def distance_at(self, place: float) -> float | None:
        before, after = self.distances.item(int(place)), self.distances.item(math.ceil(place))
        return None if math.isnan(before + after) else before + place % 1 * (after - before)

    def progress_at(self, place: float) -> float:
        """By distance, or by keyframes on a route without poses."""
        span = self._graph.span(self.route_at(place))
        distance, length = self.distance_at(place), self.distance_at(span.stop - 1)
        return distance / length if distance and length else (place - span.start) / max(1, span.stop - 1 - span.start)

    def pose_at(self, place: float) -> Pose | None:
        before, after = self.poses[int(place)].tolist(), self.poses[math.ceil(place)].tolist()
        return None if math.isnan(before[0] + after[0]) else Pose(*before).towards(Pose(*after), place % 1)

    def advanced(self, place: float, metres: float) -> float:
        """The place so many metres on, or the route's end."""
        if not metres or (distance := self.distance_at(place)) is None:
            return place
        span = self._graph.span(self.route_at(place))
        distances = self.distances[span]
        after = int(np.clip(np.searchsorted(distances, distance + metres), 1, len(distances) - 1))
        return float(span.start + np.interp(distance + metres, distances[after - 1 : after + 1], (after - 1, after)))

    def metres_between(self, starts: Ints, ends: Ints) -> Floats:
        return np.asarray(self.distances[self._graph.places[ends]] - self.distances[self._graph.places[starts]])

    def may_coincide(self, places: Ints | int, others: Ints) -> Bools:
        """Whether the poses allow two places to be one. Look-alike aisles must never be taken for a loop."""
        graph, apart = self._graph, np.linalg.norm(self.poses[others, :2] - self.poses[places, :2], axis=-1)
        first, second = graph.routes[graph.order[places]], graph.routes[graph.order[others]]
        drift = ODOMETRY_DRIFT * np.abs(self.distances[places] - self.distances[others]) * (self._fixed[first] < 0)
        leeway = COINCIDENT * (self.spacing or 0.0) + 2 * (self.spreads[places] + self.spreads[others]) + drift
        return np.asarray(~((self._fixed[first] == self._fixed[second]) & (apart > leeway)))

    @cached_property
    def _fixed(self) -> Ints:
        """For each route, a number that routes with the same frame share. It is negative for odometry."""
        frames = [route.frame for route in self._routes]
        return np.array(
            [frames.index(frame) if frame and frame.is_fixed else -1 - at for at, frame in enumerate(frames)]
        )

    @cached_property
    def main_route(self) -> int | None:
        """The route whose frame is the map's: the first in a named fixed frame, else in GPS, else with any poses."""
        ranks = [
            (not each.frame.is_fixed, not each.frame.name and each.frame.is_fixed, number)
            for number, each in enumerate(self._routes)
            if each.frame
        ]
        return min(ranks)[-1] if ranks else None

    def is_in_main_frame(self, route: int) -> bool:
        if (main := self.main_route) is None:
            return False
        frame = self._routes[route].frame
        return route == main or bool(frame and frame.is_fixed and frame == self._routes[main].frame)

    def frame_id(self, route: int, global_frame: str) -> str:
        """What to call a route's frame in ROS. The odometry of a past day must not pass for today's."""
        frame = self._routes[route].frame
        if frame and frame.is_fixed and frame.name:
            return frame.name
        return global_frame if not frame or self.is_in_main_frame(route) else f"{global_frame}_route_{route}"


def _distances(positions: Floats) -> Floats:
    """Keyframes without a pose are spaced evenly between their neighbours, and as usual beyond the ends."""
    known = np.flatnonzero(~np.isnan(positions[:, 0]))
    if len(known) < 2:
        return np.full(len(positions), np.nan)
    along = np.append(0, np.cumsum(reduce(np.hypot, (np.diff(axis[known]) for axis in positions.T))))
    every = np.arange(len(positions))
    distances = np.interp(every, known, along)
    distances += (every - every.clip(known[0], known[-1])) * (along[-1] / (known[-1] - known[0]))
    return np.asarray(distances - distances[0])


def _facing_ahead(poses: Floats, distances: Floats) -> Floats:
    """The qz and qw of poses from GPS, which has no heading."""
    known = ~np.isnan(poses[:, 0] + distances)
    if not known.any():
        return poses[:, 5:]
    dx, dy = (
        np.interp(distances + GPS_BASELINE, distances[known], axis)
        - np.interp(distances - GPS_BASELINE, distances[known], axis)
        for axis in poses[known, :2].T
    )
    half_yaw = np.arctan2(dy, dx) / 2
    return np.column_stack([np.sin(half_yaw), np.cos(half_yaw)])
