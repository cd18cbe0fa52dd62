"""What every matcher does, the smaller part that a published method has to supply, and running one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.frontend.frontend import Frontend, Query
from vpr_ros.match import BAD_FRAME, Match
from vpr_ros.route.graph import EXCLUSION_RADIUS
from vpr_ros.sources.source import Frame, processed

LEAD = 1.0  # In standard deviations of all places' scores.


class Matcher(Protocol):
    def match(self, query: Query) -> Match:
        """The answer for the next frame of a drive."""

    def reset(self) -> None:
        """Start another drive."""


@runtime_checkable
class Offline(Protocol):
    """A matcher that needs the whole drive, so that no robot could run it."""

    def hindsight(self) -> list[Match]:
        """The answers for all frames so far, in place of those given at the time."""


class Guess(NamedTuple):
    place: int  # A keyframe's position in driving order.
    confidence: float  # The method's own measure, from 0 to 1.
    is_sure: bool


class Method(Protocol):
    def guess(self, similarities: Floats) -> Guess:
        """From a new view's similarity with each keyframe, from -1 to 1 and in driving order."""

    def reset(self) -> None: ...


def follow(matcher: Matcher, frontend: Frontend, frames: Iterable[Frame]) -> Iterator[tuple[Frame, Match]]:
    """Each frame's match: at once or, from an offline matcher, after the last frame and without the images."""
    matched = processed(frames, lambda frame: matcher.match(frontend.query(frame.images, frame.stamp)))
    if not isinstance(matcher, Offline):
        yield from ((frame, match or BAD_FRAME) for frame, match in matched)
        return
    seen = [Frame(frame.number, frame.stamp, problem=frame.problem) for frame, _ in matched]
    matches = iter(matcher.hindsight())
    yield from ((frame, BAD_FRAME if frame.problem else next(matches)) for frame in seen)


def runner_up(scores: Floats, place: int) -> float:
    """The best score of any other place."""
    return float(
        np.delete(scores, slice(max(0, place - EXCLUSION_RADIUS), place + EXCLUSION_RADIUS + 1)).max(
            initial=scores.min()
        )
    )


def stands_out(scores: Floats, place: int) -> bool:
    """Where a paper leaves its threshold open, this rule says when its method is tracking."""
    return bool(scores[place] - runner_up(scores, place) > LEAD * scores.std())
