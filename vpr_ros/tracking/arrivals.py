"""Announce waypoints and the ends of routes, once each time that they are reached."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from vpr_ros.match import Match
from vpr_ros.route.route_map import RouteMap

AT_WAYPOINT, AT_END = 0.5, 1.0  # In keyframes.
BACKING = 3
NEAR = 12  # Keyframes within which a goal passed unseen still counts, and within which it counts once.


class Arrivals:
    def __init__(self, route_map: RouteMap) -> None:
        graph, self._names = route_map.graph, list(route_map.waypoints)
        ends = [graph.span(route).stop - 1 for route in range(len(route_map.routes))]
        self._goals = np.array([*graph.places[list(route_map.waypoints.values())], *ends])
        self._routes = graph.routes[graph.order[self._goals]]
        self._reach = np.where(np.arange(len(self._goals)) < len(self._names), AT_WAYPOINT, AT_END)
        self._course = route_map.course
        self._is_announced = np.zeros(len(self._goals), bool)
        self._last: float | None = None

    def forget_place(self) -> None:
        self._last = None

    def announce(self, match: Match, place: float | None) -> Match:
        if place is None:
            return match
        route, ahead = self._course.route_at(place), self._goals - place
        is_near = (self._routes == route) & (np.abs(ahead) <= NEAR)
        is_reached = np.abs(ahead) <= self._reach
        if self._last is not None and self._course.route_at(self._last) == route:
            # A leap backwards is a new lap, and passes nothing.
            is_reached |= (ahead * (self._goals - self._last) < 0) & (place > self._last - BACKING)
        is_new = is_near & is_reached & ~self._is_announced
        self._is_announced, self._last = is_near & (self._is_announced | is_new), place
        if not is_new.any():
            return match
        names = tuple(name for name, each in zip(self._names, is_new, strict=False) if each)
        return replace(match, waypoints=names, route_end=bool(is_new[len(self._names) :].any()))
