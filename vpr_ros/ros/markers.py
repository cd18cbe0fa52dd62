"""The route and the robot on it, as RViz markers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from vpr_ros.arrays import Floats, evenly
from vpr_ros.match import Match, State
from vpr_ros.ros import conversions
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.dtw import Belief
from vpr_ros.viz.layout import Layout

Colour = tuple[float, float, float]
STATE_COLOURS = {State.TRACKING: (0.2, 0.85, 0.3), State.SEARCHING: (1.0, 0.7, 0.1), State.LOST: (0.95, 0.25, 0.2)}
ROUTE, WAYPOINT, RIVAL = (0.45, 0.65, 1.0), (1.0, 1.0, 1.0), (0.85, 0.45, 1.0)
LINK = (1.0, 0.85, 0.2)
MOST_POINTS, MOST_LINKS, LINK_STRIDE = 5000, 500, 3
FAINTEST_RIVAL, RIVAL_FROM = 0.002, 4


class MarkerFactory:
    """Draws in one frame, at a size that suits the route's extent. Stamps are zero, so no TF tree is needed."""

    def __init__(self, frame: str, extent: float) -> None:
        self._frame, self.unit = frame, extent / 50

    def clear(self) -> Marker:
        return Marker(header=Header(frame_id=self._frame), action=Marker.DELETEALL)

    def line(self, name: str, number: int, positions: Floats) -> Marker:
        marker = self._marker(name, number, Marker.LINE_STRIP, ROUTE, 0.25)
        # RViz refuses a line of one point.
        shown = positions[evenly(len(positions), MOST_POINTS) if len(positions) > 1 else [0, 0]]
        marker.points = [conversions.point(position) for position in shown]
        marker.scale.y = marker.scale.z = 0.0
        return marker

    def rungs(self, name: str, ends: Floats) -> Marker:
        """An arch between each two ends, which shows even where they coincide."""
        marker = self._marker(name, 0, Marker.LINE_LIST, LINK, 0.1)
        for start, end in ends:
            top = (start + end) / 2 + np.array([0, self.unit + np.linalg.norm(end - start) / 8, self.unit])
            marker.points += [conversions.point(each) for each in (start, top, top, end)]
        marker.scale.y = marker.scale.z = 0.0
        return marker

    def ball(self, name: str, number: int, position: Floats, colour: Colour, size: float) -> Marker:
        marker = self._marker(name, number, Marker.SPHERE, colour, size)
        marker.pose.position = conversions.point(position)
        return marker

    def label(self, name: str, number: int, position: Floats, colour: Colour, text: str, above: float) -> Marker:
        marker = self._marker(name, number, Marker.TEXT_VIEW_FACING, colour, 1.0)
        marker.pose.position = conversions.point(position + self.unit * np.array([0, above, 1]))
        marker.scale.x, marker.scale.y = self.unit / 3, 0.0  # RViz takes x for the width of a space.
        marker.text = text
        return marker

    def _marker(self, name: str, number: int, shape: int, colour: Colour, size: float) -> Any:
        marker = Marker(header=Header(frame_id=self._frame), ns=name, id=number, type=shape)
        marker.color = ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=1.0)
        marker.scale.x = marker.scale.y = marker.scale.z = float(size * self.unit)
        return marker


def of_routes(factory: MarkerFactory, route_map: RouteMap, layout: Layout) -> Iterator[Marker]:
    yield factory.clear()
    for number, route in enumerate(route_map.routes):
        positions = layout.positions[route_map.graph.span(number)]
        yield factory.line("routes", number, positions)
        yield factory.label("route names", number, positions[0], ROUTE, route.name, above=-1.5)
    if len(links := route_map.graph.links.pairs[::LINK_STRIDE]):
        yield factory.rungs("links", layout.of(links[evenly(len(links), MOST_LINKS)]))
    for number, (name, keyframe) in enumerate(route_map.waypoints.items()):
        yield factory.ball("waypoints", number, layout.of(keyframe), WAYPOINT, 0.7)
        yield factory.label("waypoint names", number, layout.of(keyframe), WAYPOINT, name, above=-1.5)


def of_robot(factory: MarkerFactory, layout: Layout, match: Match, position: Floats | None) -> Iterator[Marker]:
    """Before the first guess there is only the label, at the start of the route."""
    yield factory.clear()
    colour, words = STATE_COLOURS[match.state], (f"{match.state}", f"{match.reason}", f"{match.confidence:.0%}")
    if position is not None:
        yield factory.ball("position", 0, position, colour, 1.4)
    at = layout.positions[0] if position is None else position
    yield factory.label("state", 0, at, colour, "\n".join(filter(None, words)), above=3.0)


def of_rivals(
    factory: MarkerFactory, route_map: RouteMap, layout: Layout, match: Match, belief: Belief
) -> Iterator[Marker]:
    """The other live hypotheses, the likelier the larger."""
    is_rival = belief.probabilities > FAINTEST_RIVAL
    if match.index is not None:
        is_rival &= route_map.graph.apart(match.index, belief.keyframes) > RIVAL_FROM
    for number, (keyframe, probability) in enumerate(
        zip(belief.keyframes[is_rival], belief.probabilities[is_rival], strict=True)
    ):
        yield factory.ball("rivals", number, layout.of(keyframe), RIVAL, 0.5 + probability**0.5)
