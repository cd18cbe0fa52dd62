"""Count the laps of a route that comes back to itself."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from vpr_ros.match import Match
from vpr_ros.route.route_map import RouteMap


class Laps:
    """By the share of a lap that each tracked place stands at, so that a seam passed while lost counts too."""

    def __init__(self, route_map: RouteMap) -> None:
        self._course, self._circuit_of = route_map.course, cache(route_map.graph.links.circuit)
        self._last: tuple[int, float] | None = None  # The route, and the share.
        self._turns = self._most = 0

    def count(self, match: Match, place: float | None) -> Match:
        if place is None or (circuit := self._circuit_of(route := self._course.route_at(place))) is None:
            return match
        share = max(0.0, place - circuit.start) / circuit.length % 1
        if self._last and self._last[0] == route:
            self._turns += round(self._last[1] - share)
        # Rocking to and fro on the seam is one lap.
        self._last, self._most = (route, share), max(self._most, self._turns)
        return replace(match, laps=self._most)
