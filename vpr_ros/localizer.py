"""A frame in, a Match out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.descriptors.change import Change, ChangeGate, liveliness_of
from vpr_ros.descriptors.contract import Grids
from vpr_ros.descriptors.describer import Glance
from vpr_ros.errors import VprError
from vpr_ros.match import Match, Reason, State
from vpr_ros.poses.reading import Reading
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import LocalizerSettings
from vpr_ros.tracking.arrivals import Arrivals
from vpr_ros.tracking.clock import Clock
from vpr_ros.tracking.eye import Eye, Sight
from vpr_ros.tracking.laps import Laps
from vpr_ros.tracking.odometer import Odometer
from vpr_ros.tracking.position import Position
from vpr_ros.tracking.second_opinion import SecondOpinion
from vpr_ros.tracking.similarity import View
from vpr_ros.tracking.tracker import Observation, Tracker
from vpr_ros.tracking.verdict import GUESS

LONGEST_DOUBT = 2.0  # Seconds for which a passer-by may hide all that shows where a standing robot is.


class Located(NamedTuple):
    """A frame that was a new view, for whoever learns from it."""

    image: Image
    view: View
    match: Match
    place: float | None
    heading: float


class Localizer:
    """Says where on a map each frame of one drive was taken."""

    def __init__(self, route_map: RouteMap, settings: LocalizerSettings | None = None) -> None:
        self.map, self.settings = route_map, settings or LocalizerSettings()
        self.focal_length: float | None = None  # Of the first camera, in image widths. It gives headings in radians.
        self.eye = Eye(route_map, self.settings)
        self._clock, self._odometer, self._arrivals = Clock(), Odometer(), Arrivals(route_map)
        self._second_opinion = SecondOpinion(route_map) if self.settings.verify_landmarks else None
        self.located: Located | None = None  # The newest view.
        self.reset()

    def reset(self, near: Sequence[int] = ()) -> None:
        """Forget the drive so far and search the whole map again, first `near` some keyframes if any are given."""
        if not all(0 <= keyframe < len(self.map) for keyframe in near):
            raise VprError(f"the map has the keyframes 0 to {len(self.map) - 1}, not all of {list(near)}")
        self.tracker = Tracker(self.map, self.settings.allow_reverse, np.unique(np.array(near, np.intp)))
        self._match = self.tracker.match
        self._gate = ChangeGate(liveliness_of(self.tracker.conditions.probes["hog"]))
        self._position = Position(self.map, self._odometer, self.settings.coast_distance)
        self._laps, self._odometer.driven = Laps(self.map), None
        self._arrivals.forget_place()
        self._last_seen = self._last_sure = self._last_view = self._clock.now

    def add_odometry(self, reading: Reading) -> None:
        """Tell where odometry put the robot at some stamp. It helps if the map has poses."""
        self._odometer.track.add(reading.stamp, reading.pose)

    def update(self, image: Image | Sequence[Image], stamp: float) -> Match:
        """Localize a BGR or grey image, taken at `stamp` seconds. A bad one only raises BadFrameError."""
        return self.match(self.eye.look(image, stamp))

    def match(self, sight: Sight) -> Match:
        if self._clock.has_rewound(sight.stamp):
            self.reset()
        self._odometer.advance(sight.stamp)
        if (glance := sight.glance).is_blind:
            match = self._position.coast(self._match, self._clock.now)
            return self._announced(match)

        change = self._gate.compare(glance.cells)
        if change is Change.NEW or (change is Change.PASSING and self._position.is_overdue()):
            self._locate(*sight.study())
        self._last_seen = self._clock.now
        if change is not Change.PASSING or self._is_borne_out(glance):
            self._last_sure = self._clock.now
        elif not self._gate.has_rested or self._clock.now > self._last_sure + LONGEST_DOUBT:
            return Match(State.LOST, Reason.UNVERIFIED)
        match = self._position.follow(self._match, self.eye.framing.width, self.focal_length)
        return self._announced(match)

    def _announced(self, match: Match) -> Match:
        return self._laps.count(self._arrivals.announce(match, self._position.place), self._position.place)

    def _is_borne_out(self, glance: Glance) -> bool:
        return self.tracker.still_fits(glance.as_seen({"hog": self._gate.calm_part(glance.cells)}))

    def _locate(self, glance: Glance, grids: Grids) -> None:
        now = self._clock.now
        view = self.tracker.step(
            Observation(grids, now - self._last_view, now - self._last_seen, self._odometer.driven)
        )
        match, image = self.tracker.match, glance.images[0]
        if self._second_opinion and match.is_tracking and not self._second_opinion.bears_out(image, match.index or 0):
            match = replace(match, state=State.LOST, reason=Reason.UNVERIFIED, confidence=GUESS)
        self._match = match
        self.located = Located(image, view, match, self._position.fix(view, match, now), self._position.heading)
        self._gate.count(glance.cells)
        self._odometer.mark_view()
        self._last_view = now
