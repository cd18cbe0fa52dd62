"""From the matched keyframe to a place between keyframes, a pose and a heading, carried on by odometry."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors import hog
from vpr_ros.match import Match, Reason, Spread, State
from vpr_ros.poses.pose import Pose
from vpr_ros.route.graph import NOWHERE
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.odometry import Travel
from vpr_ros.tracking.scores import Scores

AROUND, CLEAR_PEAK = np.arange(-2, 3), 3.5  # Keyframes, and a z-score.
CORRECTION, MOST_DRIFT = 0.25, 2.0  # The share by which a view corrects odometry, and the keyframes that it may stray.
LONGEST_COAST = 30.0  # Seconds. A blind robot may have been carried off.
COAST_ASIDE, COAST_TURN = 1.0, math.radians(30)  # By which a blind robot may leave the route's own course.
LEAST_ACROSS, ACROSS_SPACINGS, EDGE_SPACINGS = 1.0, 4.0, 4.0
ODOMETRY_ERROR = 0.05
YAW_SEEN, YAW_UNSEEN = math.radians(5), math.radians(12)
ACROSS = hog.DESCRIPTOR.max_shift[1]
LEVEL_SHIFTS = slice(2 * ACROSS + 1)


class Estimate(NamedTuple):
    match: Match
    place: float | None = None  # In driving order, while tracking.
    heading: float = 0.0  # In widths of the map's images.


class PoseEstimator:
    def __init__(self, route_map: RouteMap, coast_distance: float) -> None:
        self._map, self._trajectory, self._coast_distance = route_map, route_map.trajectory, coast_distance
        self._at_view, self._view_time = Estimate(Match(State.SEARCHING, Reason.STARTING)), 0.0
        self._angle: float | None = None

    def correct(self, scores: Scores, match: Match, travel: Travel, now: float) -> Estimate:
        """Take the match for a new view, and place that view."""
        reckoned, self._at_view, self._view_time = self._reckoned(travel), Estimate(match), now
        if match.is_tracking and match.index is not None:
            around = self._map.graph.ahead(np.array([match.index]), AROUND)[0]
            around = around[around != NOWHERE]
            between, offset = _interpolated(scores, around)
            place, route_at = float(self._map.graph.places[around[0]] + between), self._trajectory.route_at
            if reckoned is not None and travel.driven is not None and abs(place - reckoned) < MOST_DRIFT:
                place = reckoned + CORRECTION * (place - reckoned) if route_at(place) == route_at(reckoned) else place
            self._at_view = Estimate(match, place, offset)
        return self._at_view

    def predict(self, travel: Travel, width: float, focal_length: float | None) -> Estimate:
        """The last view's match, with where the robot is now. A view is `width` of the camera's images wide."""
        if self.is_overdue(travel):  # The wheels spin or the image is stuck, and nothing says which.
            return Estimate(Match(State.LOST, Reason.UNVERIFIED))
        estimate = self._placed(travel, width, focal_length)
        self._angle = estimate.match.heading_angle
        return estimate

    def coast(self, travel: Travel, now: float) -> Estimate:
        """For a blind frame: the last view's match carried on by odometry, while that can be trusted."""
        (match, place, _), driven, motion = self._placed(travel), travel.driven, travel.motion
        start, end = (None if each is None else self._trajectory.pose_at(each) for each in (self._at_view.place, place))
        if place is not None and driven is not None and motion and start and end and self._coast_distance:
            used = max(abs(driven) / self._coast_distance, (now - self._view_time) / LONGEST_COAST)
            pose = start @ Pose.planar(0.0, 0.0, -(self._angle or 0.0)) @ motion
            astray = end.inverse() @ pose
            if used <= 1 and math.hypot(astray.x, astray.y) < COAST_ASIDE and abs(astray.yaw) < COAST_TURN:
                index = int(self._map.graph.order[round(place)])
                match = replace(match, reason=Reason.COASTING, index=index, ref_frame=int(self._map.ref_frames[index]))
                return Estimate(
                    replace(match, confidence=match.confidence * (1 - used / 2), heading=None, pose=pose), place
                )
        return Estimate(Match(State.LOST, Reason.BLIND))

    def is_overdue(self, travel: Travel) -> bool:
        """Whether odometry has passed so many keyframes that the view should have changed."""
        return abs((self._reckoned(travel) or 0.0) - (self._at_view.place or 0.0)) > MOST_DRIFT + 0.5

    def _reckoned(self, travel: Travel) -> float | None:
        place = self._at_view.place
        return None if place is None else self._trajectory.advanced(place, travel.driven or 0.0)

    def _placed(self, travel: Travel, width: float = 1.0, focal_length: float | None = None) -> Estimate:
        if (place := self._reckoned(travel)) is None:
            return self._at_view
        (match, _, offset), progress = self._at_view, self._trajectory.progress_at(place)
        angle = angle_of(offset, focal_length / width) if focal_length else None
        match = replace(match, progress=progress, heading=offset * width, heading_angle=angle)
        if pose := self._trajectory.pose_at(place):
            match = replace(
                match,
                distance=self._trajectory.distance_at(place),
                pose=pose @ Pose.planar(0.0, 0.0, -(angle or 0.0)),
                spread=spread_at(self._map, round(place), travel.driven or 0.0, angle is not None),
            )
        return Estimate(match, place, offset)


def _interpolated(scores: Scores, around: Ints) -> tuple[float, float]:
    """The place among these keyframes, and the heading. The teach run decides while it can, so nothing drifts."""
    table, submap = scores.correlations(around)[:, LEVEL_SHIFTS], scores.view.submap
    # HOG's peak is much sharper than a network's, where it has one.
    is_clear = submap.model.z_scores("hog", table.max()) > CLEAR_PEAK
    between = peak(table.max(axis=1) if is_clear else scores.at(around))
    nearest = around[[round(between)]]
    if not is_clear and (best := scores.best_appearances(nearest)) != nearest:
        (by_shift,) = scores.correlations(best)[:, LEVEL_SHIFTS]
        return between, heading_of(by_shift) + submap.appearances.turn(int(best[0]))
    return between, heading_of(np.maximum(1 - np.abs(np.arange(len(around)) - between), 0) @ table)


def spread_at(route_map: RouteMap, place: int, reckoned_metres: float, has_heading: bool) -> Spread:
    """Keyframes lie as far apart as the scene is deep, so their spacing is the measure of what a camera can see."""
    graph, trajectory = route_map.graph, route_map.trajectory
    span = graph.span(trajectory.route_at(place))
    near = trajectory.distances[max(span.start, place - 2) : min(span.stop, place + 3)]
    spacing = max(trajectory.spacing or 0.0, float(np.nan_to_num(near[-1] - near[0])) / max(1, len(near) - 1))
    # Where the recording starts or ends, the robot may be some way beyond it.
    is_edge = any(graph.is_edge(int(graph.order[place]), direction) for direction in (-1, 1))
    recorded = float(trajectory.spreads[place])
    return Spread(
        along=math.hypot(spacing * (EDGE_SPACINGS if is_edge else 1), recorded, ODOMETRY_ERROR * reckoned_metres),
        across=math.hypot(max(LEAST_ACROSS, ACROSS_SPACINGS * spacing), recorded),
        yaw=YAW_SEEN if has_heading else YAW_UNSEEN,
    )


def heading_of(by_shift: Floats) -> float:
    """The best shift in image widths: positive if the scene lies too far left, so that turning left brings it back."""
    return (ACROSS - peak(by_shift)) / hog.COLUMNS


def angle_of(offset: float, focal_length: float) -> float:
    """An offset in radians, for a focal length in image widths.

    A turn moves the sides of a pinhole image further than its centre, and the offset is the mean over the width.
    """
    return math.atan(offset / (focal_length + 1 / (12 * focal_length)))


def peak(values: Floats) -> float:
    """Where the values are highest, between whole indices, by a parabola through the best three."""
    best = int(np.argmax(values))
    if not 0 < best < len(values) - 1:
        return float(best)
    before, top, after = values[best - 1 : best + 2].tolist()
    return best + float((before - after) / (2 * (before - 2 * top + after) - 1e-12))
