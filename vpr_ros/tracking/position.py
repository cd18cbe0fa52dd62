"""From the matched keyframe to a place between keyframes, a pose and a heading, carried on by odometry."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from vpr_ros.arrays import Ints
from vpr_ros.match import Match, Reason, State
from vpr_ros.poses.pose import Pose
from vpr_ros.route.graph import NOWHERE
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import heading
from vpr_ros.tracking.odometer import Odometer
from vpr_ros.tracking.similarity import View
from vpr_ros.tracking.spread import spread_at

AROUND, CLEAR_PEAK = np.arange(-2, 3), 3.5  # Keyframes, and spreads above chance.
CORRECTION, LEASH = 0.25, 2.0  # The share by which a view corrects odometry, and the keyframes that it may stray.
LONGEST_COAST = 30.0  # Seconds. A blind robot may have been carried off.
COAST_ASIDE, COAST_TURN = 1.0, math.radians(30)  # By which a blind robot may leave the route's own course.


class Position:
    def __init__(self, route_map: RouteMap, odometer: Odometer, coast_distance: float) -> None:
        self._map, self._course = route_map, route_map.course
        self._odometer, self._coast_distance = odometer, coast_distance
        self.place: float | None = None  # In driving order, at the newest frame.
        self._at_view: float | None = None
        self.heading = self._view_time = 0.0
        self._angle: float | None = None

    def fix(self, view: View, match: Match, now: float) -> float | None:
        """Take the verdict on a new view, and return the view's place."""
        reckoned, self._at_view, self._view_time = self._reckoned(), None, now
        if not match.is_tracking or match.index is None:
            return None
        around = self._map.graph.ahead(np.array([match.index]), AROUND)[0]
        around = around[around != NOWHERE]
        between, self.heading = self._sighted(view, around)
        seen = float(self._map.graph.places[around[0]] + between)
        self._at_view = seen
        if reckoned is not None and self._odometer.driven is not None and abs(seen - reckoned) < LEASH:
            is_same_route = self._course.route_at(seen) == self._course.route_at(reckoned)
            self._at_view = reckoned + CORRECTION * (seen - reckoned) if is_same_route else seen
        return self._at_view

    def _sighted(self, view: View, around: Ints) -> tuple[float, float]:
        """The place among these keyframes, and the heading. The recording decides while it can, so nothing drifts."""
        table = heading.correlations(view, around)
        # HOG's peak is much sharper than a network's, where it has one.
        is_clear = view.map.model.above_chance("hog", table.max()) > CLEAR_PEAK
        between = heading.peak(table.max(axis=1) if is_clear else view.scores(around))
        nearest = around[[round(between)]]
        if not is_clear and (fitting := view.fitting(nearest)) != nearest:
            (by_shift,) = heading.correlations(view, fitting)
            return between, heading.offset(by_shift) + view.map.appearances.turn(int(fitting[0]))
        return between, heading.offset(np.maximum(1 - np.abs(np.arange(len(around)) - between), 0) @ table)

    def follow(self, match: Match, width: float, focal_length: float | None) -> Match:
        """The last view's match, with where the robot is now. A view is `width` of the camera's images wide."""
        if self.is_overdue():
            if not self._odometer.is_still:  # The wheels spin or the image is stuck, and nothing says which.
                self.place = None
                return Match(State.LOST, Reason.UNVERIFIED)
            self._odometer.mark_view()  # They have stopped, and the view still holds.
        match = self._placed(match, width, focal_length)
        self._angle = match.heading_angle
        return match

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

    def _placed(self, match: Match, width: float = 1.0, focal_length: float | None = None) -> Match:
        place = self.place = self._reckoned()
        if place is None:
            return match
        angle = heading.angle(self.heading, focal_length / width) if focal_length else None
        progress = self._course.progress_at(place)
        match = replace(match, progress=progress, heading=self.heading * width, heading_angle=angle)
        if (pose := self._course.pose_at(place)) is None:
            return match
        return replace(
            match,
            distance=self._course.distance_at(place),
            pose=pose @ Pose.planar(0.0, 0.0, -(angle or 0.0)),
            spread=spread_at(self._map, round(place), self._odometer.driven or 0.0, angle is not None),
        )
