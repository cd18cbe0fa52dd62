"""The localizer's answer for one frame."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from vpr_ros.poses.pose import Pose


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
    COASTING = "coasting"
    STARTING = "starting"
    UNVERIFIED = "unverified"
    AMBIGUOUS = "ambiguous"
    OFF_ROUTE = "off_route"
    BLIND = "blind"
    BAD_FRAME = "bad_frame"
    CAMERA_SILENT = "camera_silent"
    CAMERA_FROZEN = "camera_frozen"
    STOPPED = "stopped"


class Spread(NamedTuple):
    """Standard deviations of a pose: metres along and across the route, and radians of yaw."""

    along: float
    across: float
    yaw: float


COLUMNS = (
    *("frame", "stamp", "index", "ref_frame", "confidence", "state", "reason", "route"),
    *("progress", "distance", "heading", "heading_angle", "x", "y", "z", "yaw", "waypoints", "route_end", "laps"),
)


@dataclass(frozen=True)
class Match:
    state: State
    reason: Reason = Reason.NONE
    index: int | None = None  # The best keyframe, if there is a guess.
    ref_frame: int | None = None  # That keyframe's frame number in the recording that it came from.
    confidence: float = 0.0  # The probability that the guess is the right place.
    route: str | None = None

    # The rest is given only while tracking.
    progress: float | None = None  # From 0 at the route's start to 1 at its end.
    distance: float | None = None  # Metres from the route's start.
    heading: float | None = None  # The turn that would align the camera, in image widths. Left is positive.
    heading_angle: float | None = None  # The same in radians.
    pose: Pose | None = None
    spread: Spread | None = None
    waypoints: tuple[str, ...] = ()  # Those reached at this frame.
    route_end: bool = False  # Whether the end was reached at this frame.
    laps: int | None = None  # How often the start has been passed, if the route is a circuit.

    @property
    def is_tracking(self) -> bool:
        return self.state is State.TRACKING

    def row(self, frame: int, stamp: float) -> dict[str, str]:
        """The match as text, for the CSV file and the ROS message alike."""
        values = {**vars(self), "frame": frame, "stamp": stamp}
        values.update(waypoints=";".join(self.waypoints), route_end=int(self.route_end))
        if self.pose:
            values.update(x=self.pose.x, y=self.pose.y, z=self.pose.z, yaw=self.pose.yaw)
        return {column: _text(values.get(column)) for column in COLUMNS}


BAD_FRAME = Match(State.LOST, Reason.BAD_FRAME)


def _text(value: object) -> str:
    if value is None:
        return ""
    return f"{value:.6f}" if isinstance(value, float) else str(value)
