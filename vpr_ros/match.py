"""The localizer's answer for one frame."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


class _Word(str, Enum):
    def __str__(self) -> str:
        return str(self.value)


class State(_Word):
    """Only `tracking` may be acted on."""

    SEARCHING = "searching"
    TRACKING = "tracking"
    LOST = "lost"


class Reason(_Word):
    """Why the state is what it is."""

    NONE = ""
    STARTING = "starting"
    UNVERIFIED = "unverified"
    AMBIGUOUS = "ambiguous"
    OFF_ROUTE = "off_route"
    BLIND = "blind"
    BAD_FRAME = "bad_frame"
    CAMERA_SILENT = "camera_silent"
    CAMERA_FROZEN = "camera_frozen"


COLUMNS = ("frame", "stamp", "index", "ref_frame", "confidence", "state", "reason")


@dataclass(frozen=True)
class Match:
    state: State
    reason: Reason = Reason.NONE
    index: int | None = None  # The best keyframe, if there is a guess.
    ref_frame: int | None = None  # That keyframe's frame number in the recording that it came from.
    confidence: float = 0.0  # The probability that the guess is the right place.

    def row(self, frame: int, stamp: float) -> dict[str, str]:
        """The match as text, for the CSV file and the ROS message alike."""
        values = {"frame": frame, "stamp": stamp, **vars(self)}
        return {column: _text(values[column]) for column in COLUMNS}


def _text(value: object) -> str:
    if value is None:
        return ""
    return f"{value:.6f}" if isinstance(value, float) else str(value)
