"""A stretch that runs along an earlier one, followed for as long as a verifier bears it out."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Ints
from vpr_ros.loops.verification import LoopVerifier
from vpr_ros.storage.editing import Link

SHORTEST = 4  # Keyframes, of both stretches.
LONGEST_DOUBT, REACH = 3, 3  # In keyframes: of the later stretch, and of the earlier one for each of those.
REVISED = 64  # Pairs. A longer trace is settled.
FADED, CONVINCING = 0.5, 1.8  # Of the median score; and the least that this must be.


class Pair(NamedTuple):
    """Two places in driving order."""

    later: int
    earlier: int
    score: float


# For a later place and some earlier ones, those that it may be paired with.
Allowed = Callable[[int, Ints], Ints]


class Trace:
    def __init__(self, seed: Pair, verifier: LoopVerifier, allowed: Allowed) -> None:
        self._pairs, self._verifier, self._allowed = deque([seed]), verifier, allowed

    def extend(self, place: int) -> bool:
        """Try a place beyond either end, and say whether the next is worth trying too."""
        is_onward = place > self._pairs[-1].later
        end = self._pairs[-1 if is_onward else 0]
        reach = REACH + abs(place - end.later) - 1
        others = self._allowed(place, np.arange(end.earlier - reach, end.earlier + reach + 1))
        if len(others) and (pair := Pair(place, *self._verifier.best(place, others))).score >= 1:
            (self._pairs.append if is_onward else self._pairs.appendleft)(pair)
            return True
        return abs(place - end.later) <= LONGEST_DOUBT

    def grow(self, places: range) -> None:
        all(map(self.extend, places))

    def revise(self) -> None:
        """Grow back from the newest pair if it is the best so far. Along an aisle, the first may be some bays off."""
        first, newest = self._pairs[0], self._pairs[-1]
        if len(self._pairs) <= REVISED and newest is max(self._pairs, key=lambda pair: pair.score):
            self._pairs = deque([newest])
            self.grow(range(newest.later - 1, first.later - 1, -1))

    def pairs(self) -> list[Pair]:
        """One for each later place, and none if the trace is too short or too weak. A bridged place scores 0."""
        pairs = _trimmed(_trimmed(list(self._pairs))[::-1])[::-1]
        if len({pair.earlier for pair in pairs}) < SHORTEST or median(pair.score for pair in pairs) < CONVINCING:
            return []
        known = {pair.later: pair for pair in pairs}
        places = range(pairs[0].later, pairs[-1].later + 1)
        between = np.interp(places, list(known), [pair.earlier for pair in pairs]).round().astype(int).tolist()
        return [known.get(later, Pair(later, earlier, 0.0)) for later, earlier in zip(places, between, strict=True)]


def _trimmed(pairs: list[Pair]) -> list[Pair]:
    """Without the last pairs, where the same things are still in sight, but from further and further off."""
    faint, ahead = FADED * median(pair.score for pair in pairs), np.sign(pairs[-1].earlier - pairs[0].earlier)
    while pairs[-1].score < faint:
        pairs.pop()
    return pairs[: 1 + max(range(len(pairs)), key=lambda at: (ahead * pairs[at].earlier, pairs[at].score))]


def has_left(pair: Pair, verifier: LoopVerifier) -> bool:
    """Whether the robot was elsewhere in between, and has not just kept one distant view in sight.

    The place that is asked divides the way in the golden ratio, so that it is not the same place on another lap.
    """
    return verifier.best(pair.later, np.array([round(pair.later - 0.382 * (pair.later - pair.earlier))]))[1] < 1


def links_of(pairs: list[Pair], keyframe_at: Callable[[int], int]) -> list[Link]:
    """Also for the earlier keyframes that a quicker later pass stepped over."""
    return [
        (keyframe_at(pair.later), keyframe_at(earlier), pair.score)
        for before, pair in zip([pairs[0], *pairs], pairs, strict=False)
        for earlier in {pair.earlier, *range(min(before.earlier, pair.earlier) + 1, max(before.earlier, pair.earlier))}
    ]
