"""From the matched keyframe to a place between keyframes, a pose and a heading, carried on by odometry."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.descriptors import hog
from vpr_ros.match import Match, Reason, Spread, State
from vpr_ros.poses.pose import Pose
from vpr_ros.route.graph import NOWHERE, Graph
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.odometry import Travel
from vpr_ros.tracking.scores import Scores
from vpr_ros.tracking.tracker import Tracked
from vpr_ros.tracking.verification import Verifier

AROUND, CLEAR_PEAK = np.arange(-2, 3), 3.5  # Keyframes, and a z-score.
PLACING_INLIERS, KEPT_INLIERS = 0.2, 0.8  # The least share for a fit to place a view, and of that for the next fit.
NEAR, FARTHEST_FIT, MOST_FITS = 2.0, 6.0, 3  # Keyframes that a fit measures well, and that it may lead on.
MOST_TURN = math.radians(18)  # Against a keyframe that a view is placed at. The heading could not measure much more.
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
        self._bias = 0.0  # Keyframes.

    def correct(self, tracked: Tracked, travel: Travel, now: float) -> Estimate:
        """Take the match for a new view, and place that view."""
        match = tracked.match
        reckoned, self._at_view, self._view_time = self._reckoned(travel), Estimate(match), now
        if match.is_tracking and match.index is not None:
            place, route_at = self._place(tracked, match.index), self._trajectory.route_at
            offset = _heading_at(tracked.scores, self._map.graph, place)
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

    def _place(self, tracked: Tracked, keyframe: int) -> float:
        """Beside the line, the scores peak too early or too late. Points tell by how much, until the next fit."""
        graph = self._map.graph
        place, span = _best_scoring(tracked.scores, graph, keyframe), graph.span(int(graph.routes[keyframe]))

        def unbiased() -> float:
            return float(min(max(place - self._bias, span.start), span.stop - 1))

        if not tracked.evidence.is_routine or abs(self._bias) > NEAR:
            fitted = _fitted(tracked.verifier, graph, int(graph.order[round(unbiased())]))
            self._bias = 0.0 if fitted is None else place - fitted
        return unbiased()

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


def _fitted(verifier: Verifier, graph: Graph, keyframe: int) -> float | None:
    """The place that points give. A fit measures well only nearby, so it is repeated from where it leads."""
    place, inliers = None, PLACING_INLIERS
    for _ in range(MOST_FITS):
        if not (fit := verifier.pose(keyframe)) or fit.ahead is None or fit.inliers < inliers or fit.turn > MOST_TURN:
            break
        ahead = min(max(fit.ahead, -FARTHEST_FIT), FARTHEST_FIT)
        place, inliers = graph.places[keyframe] + min(max(ahead, -NEAR), NEAR), KEPT_INLIERS * fit.inliers
        if abs(ahead) < NEAR or (keyframe := graph.ahead(np.array([keyframe]), np.array([round(ahead)])).item()) < 0:
            break
    return place


def _best_scoring(scores: Scores, graph: Graph, keyframe: int) -> float:
    """The place near a keyframe. The teach run decides while it can, so nothing drifts."""
    around = graph.ahead(np.array([keyframe]), AROUND)[0]
    around = around[around != NOWHERE]
    cosines = scores.correlations(around)[:, LEVEL_SHIFTS].max(axis=1)
    return float(graph.places[around[0]] + peak(cosines if _is_clear(scores, cosines) else scores.at(around)))


def _heading_at(scores: Scores, graph: Graph, place: float) -> float:
    ends, nearest = graph.order[[math.floor(place), math.ceil(place)]], graph.order[[round(place)]]
    table = scores.correlations(ends)[:, LEVEL_SHIFTS]
    if _is_clear(scores, table) or (best := scores.best_appearances(nearest)) == nearest:
        return heading_of(np.array([1 - place % 1, place % 1]) @ table)
    return heading_of(scores.correlations(best)[0, LEVEL_SHIFTS]) + scores.view.submap.appearances.turn(best.item())


def _is_clear(scores: Scores, cosines: Floats) -> bool:
    """HOG's peak is much sharper than a network's, where it has one."""
    return bool(scores.view.submap.model.z_scores("hog", cosines.max()) > CLEAR_PEAK)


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
