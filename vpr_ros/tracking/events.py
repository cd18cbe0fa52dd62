"""Announce waypoints and the ends of routes, once each time that they are reached, and count laps."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

import numpy as np

from vpr_ros.match import Match
from vpr_ros.route.route_map import RouteMap

AT_WAYPOINT, AT_END = 0.5, 1.0  # In keyframes.
BACKING = 3
NEAR = 12  # Keyframes within which a goal passed unseen still counts, and within which it counts once.


class Events:
    def __init__(self, route_map: RouteMap) -> None:
        self._map, self._arrivals, self._laps = route_map, Arrivals(route_map), Laps(route_map)

    def reset(self) -> None:
        """What has been announced stays so."""
        self._arrivals.forget_place()
        self._laps = Laps(self._map)

    def added_to(self, match: Match, place: float | None) -> Match:
        return match if place is None else self._laps.count(self._arrivals.announce(match, place), place)


class Arrivals:
    """A waypoint is reached on every pass through its place. An end is reached only by a robot on its own pass."""

    def __init__(self, route_map: RouteMap) -> None:
        graph, self._names = route_map.graph, list(route_map.waypoints)
        ends = [[int(graph.order[graph.span(route).stop - 1])] for route in range(len(route_map.routes))]
        goals = [*map(graph.links.copies, route_map.waypoints.values()), *ends]
        keyframes, self._owners = np.concatenate(goals), np.repeat(np.arange(len(goals)), list(map(len, goals)))
        self._graph, self._goals, self._routes = graph, graph.places[keyframes], graph.routes[keyframes]
        self._reach = np.where(self._owners < len(self._names), AT_WAYPOINT, AT_END)
        self._is_announced = np.zeros(len(goals), bool)
        self._is_in_sight = np.zeros(len(graph), bool)  # For each place, whether a goal is near enough to think about.
        for goal in self._goals.tolist():
            self._is_in_sight[max(0, goal - 2 * NEAR) : goal + 2 * NEAR] = True
        self._last: float | None = None

    def forget_place(self) -> None:
        self._last = None

    def announce(self, match: Match, place: float) -> Match:
        if not (self._is_in_sight[round(place)] or (self._last is not None and self._is_in_sight[round(self._last)])):
            self._is_announced[:], self._last = False, place
            return match
        is_near, is_reached = np.zeros((2, len(self._is_announced)), bool)
        for route, start, end in self._ways(place):
            ahead = self._goals - end
            near = (self._routes == route) & (np.abs(ahead) <= NEAR)
            # A leap backwards is a new lap, and passes nothing.
            passed = (ahead * (self._goals - start) < 0) & (end > start - BACKING)
            is_near[self._owners[near]] = True
            is_reached[self._owners[near & (passed | (np.abs(ahead) <= self._reach))]] = True
        is_new = is_reached & ~self._is_announced
        self._is_announced, self._last = is_near & (self._is_announced | is_new), place
        if not is_new.any():
            return match
        names = tuple(name for name, each in zip(self._names, is_new, strict=False) if each)
        return replace(match, waypoints=names, route_end=bool(is_new[len(self._names) :].any()))

    def _ways(self, place: float) -> list[tuple[int, float, float]]:
        """The route, and the places from and to which the robot has come. Across a link, on both passes."""
        graph, keyframe = self._graph, int(self._graph.order[round(place)])
        route = int(graph.routes[keyframe])
        if self._last is None:
            return [(route, place, place)]
        last = int(graph.order[round(self._last)])
        steps = graph.steps_between(last, keyframe)
        if steps is None or steps == graph.steps_along(last, keyframe):
            return [(route, place if steps is None else self._last, place)]
        left_behind = int(graph.routes[last])
        has_ended = self._last + steps >= graph.span(left_behind).stop - BACKING
        return [(route, place - steps, place), *[(left_behind, self._last, self._last + steps + BACKING)] * has_ended]


class Laps:
    """By the share of a lap that each tracked place stands at, so that a seam passed while lost counts too."""

    def __init__(self, route_map: RouteMap) -> None:
        self._trajectory, self._circuit_of = route_map.trajectory, cache(route_map.graph.links.circuit)
        self._last: tuple[int, float] | None = None  # The route, and the share.
        self._turns = self._most = 0

    def count(self, match: Match, place: float) -> Match:
        if (circuit := self._circuit_of(route := self._trajectory.route_at(place))) is None:
            return match
        share = max(0.0, place - circuit.start) / circuit.length % 1
        if self._last and self._last[0] == route:
            self._turns += round(self._last[1] - share)
        # Rocking to and fro on the seam is one lap.
        self._last, self._most = (route, share), max(self._most, self._turns)
        return replace(match, laps=self._most)
