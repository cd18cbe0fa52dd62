"""In a large map, keep to the district where the robot seems to be.

Beside a whole city, all the views of one corridor look alike and far above chance. So a place is judged among its
own neighbours before there can be a lock, and a robot that is lost is sought there first.
"""

from __future__ import annotations

from vpr_ros.arrays import Floats, Ints
from vpr_ros.match import Match
from vpr_ros.route import derived
from vpr_ros.route.district import District
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.dtw import Column
from vpr_ros.tracking.search import SCANNED

HOME_SHARE = 0.9  # The chance that a robot turns up again in the district where it was.
BORDER = 128  # Keyframes from a district's end at which the next one takes over.
FIRST_CHOICE, LEAVING = 0.2, 0.999  # The masses that it takes to choose a district, and to leave one.
LOYALTY = 12  # Views after a lock in which no other district is tried.
# In views. Moving takes as long as dozens of them, so each move that brings no lock makes the next wait longer.
LEAST_STAY, LONGEST_STAY = 8, 128
EAGER_VIEWS, SCAN_PERIOD = 40, 4  # Without a lock, the whole map is scanned with each view at first, and then less.


class Districts:
    def __init__(self, route_map: RouteMap, start: Ints) -> None:
        self._map, self._is_large, self._stay = route_map, len(route_map) > derived.LARGE, LEAST_STAY
        self._patience, self._lost = LEAST_STAY, 1
        self.current = District(route_map, int(start[0]) if len(start) else None) if self._is_large else route_map

    def prior(self, keyframes: Ints) -> Floats | float:
        if not (self._is_large and self.current.focus):
            return 1.0
        return (
            1 - HOME_SHARE + HOME_SHARE * len(self._map) / len(self.current.focus) * self.current.is_in_focus(keyframes)
        )

    def scanned(self) -> int:
        """How many sketches from everywhere this view may be compared with."""
        if not (self._is_large and self.current.focus):
            return SCANNED if self._lost < EAGER_VIEWS or not self._is_large else SCANNED // SCAN_PERIOD
        if not self._stay:  # The last views are being judged again.
            return 0
        if not self._lost:
            return SCANNED // 8
        return SCANNED if self._lost < EAGER_VIEWS or self._lost % SCAN_PERIOD == 0 else 0

    def moves_on(self, match: Match, column: Column) -> bool:
        """Take the verdict on a view, and say whether another district is the current one now."""
        self._stay, self._lost = self._stay + 1, 0 if match.is_tracking else self._lost + 1
        self._patience = LEAST_STAY if match.is_tracking else self._patience
        if not self._is_large or self._stay < self._patience:
            return False
        if match.is_tracking and match.index is not None:
            keyframe, is_due = match.index, self._is_at_border(match.index) or self.current.file is not self._map.file
        else:
            masses = column.masses * ~self.current.is_in_focus(column.keyframes)
            keyframe, is_due = (
                int(column.keyframes[masses.argmax()]),
                masses.sum() > (LEAVING if self.current.focus else FIRST_CHOICE),
            )
            is_due &= self._lost > LOYALTY or not self.current.focus
        if is_due:
            self._patience = min(2 * self._patience, LONGEST_STAY) if self.current.focus else LEAST_STAY
            self.current, self._stay = District(self._map, keyframe), 0
        return is_due

    def _is_at_border(self, keyframe: int) -> bool:
        graph, focus = self._map.graph, self.current.focus
        route, place = graph.span(graph.routes[keyframe]), int(graph.places[keyframe])
        return max(route.start, place - BORDER) not in focus or min(route.stop - 1, place + BORDER) not in focus
