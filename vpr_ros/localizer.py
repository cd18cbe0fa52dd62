"""A frame in, a Match out. Each stage takes a frozen value and returns one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.errors import VprError
from vpr_ros.frontend.clock import Clock
from vpr_ros.frontend.describer import PreprocessedFrame
from vpr_ros.frontend.frontend import DescribedFrame, Frontend, Query
from vpr_ros.frontend.levelling import Leveller
from vpr_ros.frontend.static_mask import StaticMask
from vpr_ros.frontend.view_selection import Change, ViewSelector
from vpr_ros.match import Match
from vpr_ros.poses.reading import Reading
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import LocalizerSettings
from vpr_ros.tracking.events import Events
from vpr_ros.tracking.odometry import Odometer, Travel
from vpr_ros.tracking.pose_estimation import Estimate, PoseEstimator
from vpr_ros.tracking.retrieval import best_scorer
from vpr_ros.tracking.tracker import Measurement, Tracked, Tracker


class NewView(NamedTuple):
    """All that was found out about a frame that showed something new, for learning and for display."""

    frame: PreprocessedFrame
    tracked: Tracked
    estimate: Estimate


class Localization(NamedTuple):
    match: Match
    new_view: NewView | None = None


class Localizer:
    """Says where on a map each frame of one drive was taken."""

    def __init__(self, route_map: RouteMap, settings: LocalizerSettings | None = None) -> None:
        self.map, self.settings = route_map, settings or LocalizerSettings()
        self.focal_length: float | None = None  # Of the first camera, in image widths. It gives headings in radians.
        self.frontend = Frontend(route_map.header, self.settings, partial(best_scorer, route_map))
        self._clock, self._odometer, self._events = Clock(), Odometer(), Events(route_map)
        self.reset()

    def reset(self, near: Sequence[int] = ()) -> None:
        """Forget the drive so far and search the whole map again, first `near` some keyframes if any are given."""
        if not all(0 <= keyframe < len(self.map) for keyframe in near):
            raise VprError(f"the map has the keyframes 0 to {len(self.map) - 1}, not all of {list(near)}")
        self._tracker = Tracker(self.map, self.settings.allow_reverse, np.unique(np.array(near, np.intp)))
        self._selector, self._leveller, self._was_blind = ViewSelector(), Leveller(self.map.header.sizes), False
        self._static_mask = StaticMask()
        self._pose_estimator = PoseEstimator(self.map, self.settings.coast_distance)
        self._odometer.forget_view()
        self._events.reset()
        self._last_seen = self._last_view = self._clock.now

    def add_odometry(self, reading: Reading) -> None:
        """Tell where odometry put the robot at some stamp. It helps if the map has poses."""
        self._odometer.add(reading)

    def update(self, image: Image | Sequence[Image], stamp: float) -> Match:
        """Localize a BGR or grey image, taken at `stamp` seconds. A bad one only raises BadFrameError."""
        return self.match(self.frontend.query(image, stamp))

    def match(self, query: Query) -> Match:
        return self.localize(query).match

    def localize(self, query: Query) -> Localization:
        if self._clock.has_rewound(query.stamp):
            self.reset()
        now, frame, new_view = self._clock.now, query.frame, None
        travel = self._odometer.advance(query.stamp)
        if frame.is_blind:
            self._was_blind = True
            return Localization(self._events.added_to(*self._pose_estimator.coast(travel, now)[:2]))

        change, is_overdue = self._selector.compare(frame, now), self._pose_estimator.is_overdue(travel)
        if change is Change.NEW or (change is Change.PASSING and is_overdue):
            new_view = self._track(query.describe(), travel, now)
        if new_view or (is_overdue and travel.is_still):  # Wheels that have stopped spinning leave the view valid.
            travel = self._odometer.mark_view()
        self._last_seen = now
        estimate = self._pose_estimator.predict(travel, (new_view or query).frame.width, self.focal_length)
        return Localization(self._events.added_to(estimate.match, estimate.place), new_view)

    def _track(self, described: DescribedFrame, travel: Travel, now: float) -> NewView:
        frame, (thumbnail, grids) = described.frame, self._leveller.levelled(described)
        grids = self._static_mask.masked(frame.cells, grids)
        times = now - self._last_view, now - self._last_seen
        tracked = self._tracker.update(
            Measurement(grids, thumbnail, *times, self._was_blind, travel.driven, not frame.is_provisional)
        )
        if not tracked.evidence.is_routine:
            self._leveller.correct(tracked.evidence.verification.fit)
        estimate = self._pose_estimator.correct(tracked, travel, now)
        self._selector.accept(frame)
        self._last_view, self._was_blind = now, False
        return NewView(frame, tracked, estimate)
