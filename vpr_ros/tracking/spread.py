"""How far off a pose on the route may be."""

from __future__ import annotations

import math

import numpy as np

from vpr_ros.match import Spread
from vpr_ros.route.route_map import RouteMap

LEAST_ACROSS, ACROSS_SPACINGS, EDGE_SPACINGS = 1.0, 4.0, 4.0
ODOMETRY_ERROR = 0.05
YAW_SEEN, YAW_UNSEEN = math.radians(5), math.radians(12)


def spread_at(route_map: RouteMap, place: int, reckoned_metres: float, has_heading: bool) -> Spread:
    """Keyframes lie as far apart as the scene is deep, so their spacing is the measure of what a camera can see."""
    graph, course = route_map.graph, route_map.course
    span = graph.span(course.route_at(place))
    near = course.distances[max(span.start, place - 2) : min(span.stop, place + 3)]
    spacing = max(course.spacing or 0.0, float(np.nan_to_num(near[-1] - near[0])) / max(1, len(near) - 1))
    # Where the recording starts or ends, the robot may be some way beyond it.
    is_edge = any(graph.is_edge(int(graph.order[place]), direction) for direction in (-1, 1))
    recorded = float(course.spreads[place])
    return Spread(
        along=math.hypot(spacing * (EDGE_SPACINGS if is_edge else 1), recorded, ODOMETRY_ERROR * reckoned_metres),
        across=math.hypot(max(LEAST_ACROSS, ACROSS_SPACINGS * spacing), recorded),
        yaw=YAW_SEEN if has_heading else YAW_UNSEEN,
    )
