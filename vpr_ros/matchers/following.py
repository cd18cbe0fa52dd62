"""Run a matcher over a recording."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from vpr_ros.errors import BadFrameError
from vpr_ros.match import BAD_FRAME, Match
from vpr_ros.matchers.contract import Matcher, Offline
from vpr_ros.sources.source import Frame
from vpr_ros.tracking.eye import Eye


def follow(matcher: Matcher, eye: Eye, frames: Iterable[Frame]) -> Iterator[tuple[Frame, Match]]:
    """Each frame's match: at once or, from an offline matcher, after the last frame and without the images."""
    matched = (_matched(matcher, eye, frame) for frame in frames)
    if not isinstance(matcher, Offline):
        yield from matched
        return
    seen = [Frame(frame.number, frame.stamp, problem=frame.problem) for frame, _ in matched]
    matches = iter(matcher.hindsight())
    yield from ((frame, BAD_FRAME if frame.problem else next(matches)) for frame in seen)


def _matched(matcher: Matcher, eye: Eye, frame: Frame) -> tuple[Frame, Match]:
    try:
        return frame, BAD_FRAME if frame.problem else matcher.match(eye.look(frame.images, frame.stamp))
    except BadFrameError as error:
        return Frame(frame.number, frame.stamp, problem=str(error)), BAD_FRAME
