"""In a large map, keep to the submap where the robot seems to be.

Beside a whole city, all the views of one corridor look alike and far above the background. So a place is judged
among its own neighbours before there can be a lock, and a robot that is lost is sought there first.
"""

from __future__ import annotations

from dataclasses import replace

from vpr_ros.arrays import Floats, Ints
from vpr_ros.match import Match
from vpr_ros.route import derived
from vpr_ros.route.route_map import RouteMap
from vpr_ros.route.submap import Submap
from vpr_ros.tracking.dtw import Belief
from vpr_ros.tracking.retrieval import SCANNED

HOME_SHARE = 0.9  # The probability that a robot turns up again in the submap where it was.
BORDER = 128  # Keyframes from a submap's end at which the next one takes over.
FIRST_CHOICE, LEAVING = 0.2, 0.999  # The probabilities that it takes to choose a submap, and to leave one.
LOYALTY = 12  # Views after a lock in which no other submap is tried.
# In views. Moving takes as long as dozens of them, so each move that brings no lock makes the next wait longer.
LEAST_STAY, LONGEST_STAY = 8, 128
EAGER_VIEWS, SCAN_PERIOD = 40, 4  # Without a lock, the whole map is scanned with each view at first, and then less.


class SubmapSelector:
    def __init__(self, route_map: RouteMap, start: Ints) -> None:
        self._map, self._is_large, self._stay = route_map, len(route_map) > derived.LARGE, LEAST_STAY
        self._patience, self._lost = LEAST_STAY, 1
        # Until there is one, the whole map's model is good enough to search by, and not to lock by.
        self._chosen = route_map.submap_around(int(start[0])) if self._is_large and len(start) else None
        self._undecided = replace(route_map.whole, places=range(0), aliasing=0.0)

    @property
    def current(self) -> Submap:
        return self._chosen or (self._undecided if self._is_large else self._map.whole)

    def prior(self, keyframes: Ints) -> Floats | float:
        if not self._chosen:
            return 1.0
        return (
            1 - HOME_SHARE + HOME_SHARE * len(self._map) / len(self._chosen.places) * self._chosen.contains(keyframes)
        )

    def scanned(self) -> int:
        """How many codes from everywhere this view may be compared with."""
        if not self._chosen:
            return SCANNED if self._lost < EAGER_VIEWS or not self._is_large else SCANNED // SCAN_PERIOD
        if not self._stay:  # The last views are being tracked again.
            return 0
        if not self._lost:
            return SCANNED // 8
        return SCANNED if self._lost < EAGER_VIEWS or self._lost % SCAN_PERIOD == 0 else 0

    def moves_on(self, match: Match, belief: Belief) -> bool:
        """Take the result for a view, and say whether another submap is the current one now."""
        self._stay, self._lost = self._stay + 1, 0 if match.is_tracking else self._lost + 1
        self._patience = LEAST_STAY if match.is_tracking else self._patience
        if not self._is_large or self._stay < self._patience:
            return False
        if match.is_tracking and match.index is not None:
            keyframe, has_learned = match.index, self.current.appearances.file is not self._map.file
            is_due = self._is_at_border(keyframe) or has_learned
        else:
            outside = belief.probabilities * ~self.current.contains(belief.keyframes)
            keyframe = int(belief.keyframes[outside.argmax()])
            is_due = outside.sum() > LEAVING and self._lost > LOYALTY if self._chosen else outside.sum() > FIRST_CHOICE
        if is_due:
            self._patience = min(2 * self._patience, LONGEST_STAY) if self._chosen else LEAST_STAY
            self._chosen, self._stay = self._map.submap_around(keyframe), 0
        return is_due

    def _is_at_border(self, keyframe: int) -> bool:
        graph, places = self._map.graph, self.current.places
        route, place = graph.span(graph.routes[keyframe]), int(graph.places[keyframe])
        return max(route.start, place - BORDER) not in places or min(route.stop - 1, place + BORDER) not in places
