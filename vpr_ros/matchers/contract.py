"""What every matcher does, and the smaller part that a published method has to supply."""

from __future__ import annotations

from typing import NamedTuple, Protocol, runtime_checkable

from vpr_ros.arrays import Floats
from vpr_ros.match import Match
from vpr_ros.tracking.eye import Sight


class Matcher(Protocol):
    def match(self, sight: Sight) -> Match:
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
