"""A published method, as a matcher."""

from __future__ import annotations

from vpr_ros.match import Match, Reason, State
from vpr_ros.matchers.columns import Columns
from vpr_ros.matchers.contract import Guess, Method
from vpr_ros.matchers.paper_dtw import PaperDtw
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.eye import Sight

BLIND, UNDECIDED = Match(State.LOST, Reason.BLIND), Match(State.SEARCHING, Reason.STARTING)


class Baseline:
    def __init__(self, method: Method, columns: Columns) -> None:
        self._method, self.columns = method, columns
        self._match = UNDECIDED

    def match(self, sight: Sight) -> Match:
        if (column := self.columns.of(sight)) is not None:
            self._match = match_of(self._method.guess(column), self.columns.map)
        return BLIND if sight.glance.is_blind else self._match

    def reset(self) -> None:
        self._method.reset()
        self.columns.reset()
        self._match = UNDECIDED


class WholeDrive:
    """The paper's DTW, which has no answer until the drive is over."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self.reset()

    def match(self, sight: Sight) -> Match:
        if (column := self.columns.of(sight)) is not None:
            self._dtw.extend(1 - column)
        self._views.append(None if sight.glance.is_blind else len(self._dtw) - 1)
        return UNDECIDED

    def hindsight(self) -> list[Match]:
        matches = [match_of(guess, self.columns.map) for guess in self._dtw.guesses()]
        return [BLIND if view is None else matches[view] for view in self._views]

    def reset(self) -> None:
        self.columns.reset()
        self._dtw = PaperDtw()
        self._views: list[int | None] = []  # For each frame.


def match_of(guess: Guess, route_map: RouteMap) -> Match:
    state, reason = (State.TRACKING, Reason.NONE) if guess.is_sure else (State.SEARCHING, Reason.AMBIGUOUS)
    return route_map.match(state, reason, int(route_map.graph.order[guess.place]), guess.confidence)
