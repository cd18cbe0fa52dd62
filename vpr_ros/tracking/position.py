"""From the matched keyframe to a place between keyframes, a pose and a heading, carried on by odometry."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from vpr_ros.match import Match, Reason, Spread, State
from vpr_ros.poses.pose import Pose
from vpr_ros.route.graph import NOWHERE
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import heading
from vpr_ros.tracking.odometer import Odometer
from vpr_ros.tracking.similarity import View

AROUND = np.arange(-1, 2)
CORRECTION, LEASH = 0.25, 2.0  # The share by which a view corrects odometry, and the keyframes that it may stray.
LONGEST_COAST = 30.0  # Seconds. A blind robot may have been carried off.
COAST_ASIDE, COAST_TURN = 1.0, math.radians(30)  # By which a blind robot may leave the route's own course.
LEAST_ACROSS, ACROSS_SPACINGS, EDGE_SPACINGS = 1.0, 4.0, 4.0
YAW_SEEN, YAW_UNSEEN = math.radians(5), math.radians(12)


class Position:
    def __init__(self, route_map: RouteMap, odometer: Odometer, coast_distance: float) -> None:
        self._map, self._course, self._odometer, self._coast_distance = (
            route_map,
            route_map.course,
            odometer,
            coast_distance,
        )
        self.place: float | None = None  # In driving order, at the newest frame.
        self._at_view: float | None = None
        self._heading = self._view_time = 0.0
        self._angle: float | None = None

    def fix(self, view: View, match: Match, now: float) -> None:
        """Take the verdict on a new view."""
        reckoned, self._at_view, self._view_time = self._reckoned(), None, now
        if not match.is_tracking or match.index is None:
            return
        around = self._map.graph.ahead(np.array([match.index]), AROUND)[0]
        around = around[around != NOWHERE]
        between = heading.peak(view.scores(around))
        seen = float(self._map.graph.places[around[0]] + between)
        self._at_view = seen
        if reckoned is not None and self._odometer.driven is not None and abs(seen - reckoned) < LEASH:
            is_same_route = self._course.route_at(seen) == self._course.route_at(reckoned)
            self._at_view = reckoned + CORRECTION * (seen - reckoned) if is_same_route else seen
        weights = np.maximum(1 - np.abs(np.arange(len(around)) - between), 0)
        self._heading = heading.offset(view, self._map.grids(around)["hog"], weights)

    def follow(self, match: Match, width: float, focal_length: float | None) -> Match:
        """The last view's match, with where the robot is now. A view is `width` of the camera's images wide."""
        if self.is_overdue() and self._odometer.is_still:  # They have stopped spinning, and the view still holds.
            self._odometer.mark_view()
        if self.is_overdue():  # The wheels spin or the image is stuck, and nothing says which.
            self.place = None
            return Match(State.LOST, Reason.UNVERIFIED)
        match = self._placed(match, width, focal_length)
        self._angle = match.heading_angle
        return match

    def _placed(self, match: Match, width: float = 1.0, focal_length: float | None = None) -> Match:
        self.place = self._reckoned()
        if self.place is None:
            return match
        span = self._map.graph.span(self._course.route_at(self.place))
        distance, length = self._course.distance_at(self.place), self._course.distances[span.stop - 1]
        progress = (
            distance / length if distance and length else (self.place - span.start) / max(1, span.stop - 1 - span.start)
        )
        angle = heading.angle(self._heading, focal_length / width) if focal_length else None
        match = replace(match, progress=float(progress), heading=self._heading * width, heading_angle=angle)
        if (pose := self._course.pose_at(self.place)) is None:
            return match
        return replace(
            match,
            distance=distance,
            pose=pose @ Pose.planar(0.0, 0.0, -(angle or 0.0)),
            spread=self._spread(self.place, angle),
        )

    def coast(self, match: Match, now: float) -> Match:
        """For a blind frame: the last view's match carried on by odometry, while that can be trusted."""
        place, driven, motion = self._reckoned(), self._odometer.driven, self._odometer.motion
        start, end = (None if each is None else self._course.pose_at(each) for each in (self._at_view, place))
        if place is not None and driven is not None and motion and start and end and self._coast_distance:
            used = max(abs(driven) / self._coast_distance, (now - self._view_time) / LONGEST_COAST)
            pose = start @ Pose.planar(0.0, 0.0, -(self._angle or 0.0)) @ motion
            astray = end.inverse() @ pose
            if used <= 1 and math.hypot(astray.x, astray.y) < COAST_ASIDE and abs(astray.yaw) < COAST_TURN:
                index = int(self._map.graph.order[round(place)])
                return replace(
                    self._placed(match),
                    reason=Reason.COASTING,
                    index=index,
                    ref_frame=int(self._map.ref_frames[index]),
                    confidence=match.confidence * (1 - used / 2),
                    heading=None,
                    pose=pose,
                )
        self.place = None
        return Match(State.LOST, Reason.BLIND)

    def is_overdue(self) -> bool:
        """Whether odometry has passed so many keyframes that the view should have changed."""
        return self._at_view is not None and abs((self._reckoned() or 0.0) - self._at_view) > LEASH + 0.5

    def _reckoned(self) -> float | None:
        return None if self._at_view is None else self._course.advanced(self._at_view, self._odometer.driven or 0.0)

    def _spread(self, place: float, angle: float | None) -> Spread:
        """Keyframes lie as far apart as the scene is deep, so their spacing is the measure of what a camera can see."""
        span = self._map.graph.span(self._course.route_at(place))
        near = self._course.distances[max(span.start, round(place) - 2) : min(span.stop, round(place) + 3)]
        spacing = max(self._course.spacing or 0.0, float(np.nan_to_num(near[-1] - near[0])) / max(1, len(near) - 1))
        recorded, reckoned = float(self._course.spreads[round(place)]), 0.05 * (self._odometer.driven or 0.0)
        # Where the recording starts or ends, the robot may be some way beyond it.
        keyframe = int(self._map.graph.order[round(place)])
        is_edge = any(self._map.graph.is_edge(keyframe, direction) for direction in (-1, 1))
        return Spread(
            along=math.hypot(spacing * (EDGE_SPACINGS if is_edge else 1), recorded, reckoned),
            across=math.hypot(max(LEAST_ACROSS, ACROSS_SPACINGS * spacing), recorded),
            yaw=YAW_UNSEEN if angle is None else YAW_SEEN,
        )
