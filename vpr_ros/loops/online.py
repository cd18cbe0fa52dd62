"""Notice, while a route is being recorded, that it has come back to itself."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from vpr_ros.arrays import Floats, Ints, evenly
from vpr_ros.descriptors.grids import pooled, unit
from vpr_ros.descriptors.patches import patches_of, verify
from vpr_ros.loops.trace import Pair, Trace, has_left, links_of
from vpr_ros.loops.verification import CellVerifier
from vpr_ros.route.graph import EXCLUSION_RADIUS
from vpr_ros.storage.editing import Link

FIRST = LATEST = 1024  # The keyframes that are remembered, so that the cost stays flat.
SHORTEST_LOOP, SEARCH_PERIOD = 2 * EXCLUSION_RADIUS, 3
MEAN_SAMPLE = 128
LEAST_TURN = 0.6  # Image widths. Half a turn is more, with any lens.
NEAR_AN_END, SAME_LENGTH = 8, 0.25  # Keyframes, and a share.


class OnlineLoopDetector:
    """Places count the route's keyframes from 0."""

    def __init__(self, keyframes: list[int], first_cells: Floats) -> None:
        """For a route that has these keyframes so far, of which up to FIRST come with their cells."""
        self._keyframes, self._refit_at = keyframes, 0
        self._cells: dict[int, Floats] = {}
        self._places, self._vectors = np.full(FIRST + LATEST, -1), np.empty((0, 0), np.float32)
        for place, cells in enumerate(first_cells):
            self._remember(place, cells)
        self._trace: Trace | None = None
        self._is_announced = False
        self._loops: list[list[Pair]] = []

    def add(self, keyframe: int, cells: Floats) -> tuple[int, int] | None:
        """Returns a keyframe and an earlier one, once for each loop, as soon as that is certain."""
        self._remember(place := len(self._keyframes), cells)
        self._keyframes.append(keyframe)
        if self._trace and not self._trace.extend(place):
            self._loops, self._trace = self._all_loops(), None
        if self._trace:
            self._trace.revise()
        elif place >= SHORTEST_LOOP and place % SEARCH_PERIOD == 0:
            self._search(place)
        if self._is_announced or not self._trace or not (pairs := self._trace.pairs()):
            return None
        self._is_announced = True
        return self._keyframes[pairs[-1].later], self._keyframes[pairs[-1].earlier]

    def circuit(self) -> list[Link]:
        """The links of a route that has come back to its start, and has gone the same way again until now.

        Other loops are left to `vpr loops`, where someone looks at them: they may be look-alikes.
        """
        if not self._trace and self._keyframes and (place := len(self._keyframes) - 1) >= SHORTEST_LOOP:
            self._search(place)
        onward = [pairs for pairs in self._all_loops() if pairs[-1].earlier > pairs[0].earlier]
        lap = next((pairs[0].later - pairs[0].earlier for pairs in onward if pairs[0].earlier < NEAR_AN_END), 0)
        laps = [pairs for pairs in onward if abs(pairs[0].later - pairs[0].earlier - lap) < SAME_LENGTH * lap]
        if not laps or laps[-1][-1].later < len(self._keyframes) - NEAR_AN_END or not self._has_turned(lap):
            return []
        return [link for pairs in laps for link in links_of(pairs, self._keyframes.__getitem__)]

    def _has_turned(self, lap: int) -> bool:
        """No lap is straight, however often the racks along it repeat."""
        if lap >= FIRST:  # Its keyframes are not all remembered.
            return True
        views = [{"hog": cells} for cells in self._centred(np.arange(lap + 1))]
        shifts = [verify(before, patches_of(after)).shift for before, after in pairwise(views)]
        return bool(np.ptp(np.cumsum(shifts)) > LEAST_TURN)

    def _all_loops(self) -> list[list[Pair]]:
        return [*self._loops, pairs] if self._trace and (pairs := self._trace.pairs()) else self._loops

    def _remember(self, place: int, cells: Floats) -> None:
        slot, vector = place if place < FIRST else FIRST + place % LATEST, pooled(cells)
        if not self._cells:
            self._vectors = np.zeros((FIRST + LATEST, len(vector)), np.float32)
            self._mean: Floats = np.zeros_like(cells)
        self._cells.pop(int(self._places[slot]), None)
        self._cells[place], self._places[slot] = cells.astype(np.float16), place
        self._vectors[slot] = unit(vector - pooled(self._mean))

    def _search(self, place: int) -> None:
        if place >= self._refit_at:
            self._refit()
            self._refit_at = place + min(place, LATEST)
        similarity = self._vectors[: place + 1] @ self._vectors[self._places == place][0]
        places = self._places[: place + 1]
        nearest = places[np.argmax(np.where((places >= 0) & (places <= place - SHORTEST_LOOP), similarity, -2))]
        if not len(others := self._allowed(place, np.arange(nearest - 1, nearest + 2))):
            return
        seed = Pair(place, *self._verifier.best(place, others))
        if seed.score >= 1 and (place - seed.earlier > LATEST or has_left(seed, self._verifier)):
            self._trace, self._is_announced = Trace(seed, self._verifier, self._allowed), False
            self._trace.grow(range(place - 1, self._loops[-1][-1].later if self._loops else 0, -1))

    def _refit(self) -> None:
        """Centre on what the route's keyframes have in common by now."""
        slots = np.flatnonzero(self._places >= 0)
        sample = self._places[slots[evenly(len(slots), MEAN_SAMPLE)]]
        self._mean = self._mean + self._centred(sample).mean(axis=0)
        for slot in slots.tolist():
            self._vectors[slot] = unit(pooled(self._cells[int(self._places[slot])] - self._mean))
        self._verifier = CellVerifier(self._centred, sample)

    def _centred(self, places: Ints) -> Floats:
        """A place that is not remembered is blank, and fits nothing."""
        return np.array([self._cells.get(place, self._mean) for place in places.tolist()], np.float32) - self._mean

    def _allowed(self, place: int, others: Ints) -> Ints:
        return np.array(
            [other for other in others.tolist() if other in self._cells and other < place - EXCLUSION_RADIUS], np.intp
        )
