"""A frame in, a Match out."""

from __future__ import annotations

from collections.abc import Sequence

from vpr_ros import images
from vpr_ros.arrays import Image
from vpr_ros.descriptors.change import ChangeGate
from vpr_ros.descriptors.describer import Describer, Glance
from vpr_ros.match import Match, Reason, State
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import LocalizerSettings
from vpr_ros.tracking import evidence
from vpr_ros.tracking.clock import Clock
from vpr_ros.tracking.dtw import OnlineDtw
from vpr_ros.tracking.motion import Motion
from vpr_ros.tracking.search import Search
from vpr_ros.tracking.similarity import Conditions
from vpr_ros.tracking.verdict import Verdict


class Localizer:
    """Says where on a map each frame of one drive was taken."""

    def __init__(self, route_map: RouteMap, settings: LocalizerSettings | None = None) -> None:
        self.map, self.settings = route_map, settings or LocalizerSettings()
        self._describer = Describer(route_map.header.recipe, self.settings)
        self._clock = Clock()
        self.reset()

    def reset(self) -> None:
        """Forget the drive so far, and search the whole map again."""
        self._gate = ChangeGate()
        self._conditions = Conditions(self.map)
        self._motion = Motion(self.map)
        self._search = Search(self.map)
        self._dtw = OnlineDtw(self.map.graph)
        self._verdict = Verdict(self.map)
        self._match = Match(State.SEARCHING, Reason.STARTING)
        self._last_seen = self._last_view = self._clock.now

    def update(self, image: Image | Sequence[Image], stamp: float) -> Match:
        """Localize a BGR or grey image, taken at `stamp` seconds. A bad one raises BadFrameError and changes nothing."""
        frame = self._describer.masked(images.checked_frame(image, stamp, len(self.map.header.sizes)))
        if self._clock.has_rewound(stamp):
            self.reset()
        glance = self._describer.glance(frame)
        if glance is None:
            return Match(State.LOST, Reason.BLIND)
        if self._gate.is_new(glance.cells):
            self._match = self._locate(glance)
        self._last_seen = self._clock.now
        return self._match

    def _locate(self, glance: Glance) -> Match:
        view = self._conditions.remove(self._describer.describe(glance))
        steps = self._motion.steps(view.familiarity, unseen=self._clock.now - self._last_seen)
        candidates = self._search.candidates(view)
        column = self._dtw.extend(steps, evidence.weigh(view, self._verdict.usual_score), candidates)
        match = self._verdict.judge(view, column, steps)
        if self._verdict.step is not None:
            self._motion.learn(self._verdict.step, self._clock.now - self._last_view)
        self._last_view = self._clock.now
        return match
