"""What the wheels say has happened since the last view."""

from __future__ import annotations

import math
from typing import NamedTuple

from vpr_ros.poses.pose import Pose
from vpr_ros.poses.reading import Reading
from vpr_ros.poses.track import PoseBuffer

LATEST = 0.25  # Seconds by which odometry may lag behind an image.
SLOWEST, FASTEST = 0.01, 100.0  # Metres a second. Odometry that leaps further has been reset.


class Travel(NamedTuple):
    """From the last view to the newest frame."""

    driven: float | None = None  # Metres, negative backwards. None after any silence.
    start: Pose | None = None
    end: Pose | None = None
    is_still: bool = False  # Since the frame before.

    @property
    def motion(self) -> Pose | None:
        """The robot now, as seen from where it was at the last view."""
        return self.start.inverse() @ self.end if self.start and self.end and self.driven is not None else None


class Odometer:
    def __init__(self) -> None:
        self._track, self._travel, self._stamp = PoseBuffer(), Travel(), 0.0

    def add(self, reading: Reading) -> None:
        self._track.add(reading.stamp, reading.pose)

    def advance(self, stamp: float) -> Travel:
        (driven, start, before, _), pose = self._travel, self._track.at(stamp, beyond=LATEST)
        step, seconds = before.inverse() @ pose if before and pose else None, stamp - self._stamp
        metres = math.copysign(math.hypot(*step[:3]), step.x) if step else math.inf
        driven = None if driven is None or abs(metres) > FASTEST * abs(seconds) + 0.1 else driven + metres
        self._travel, self._stamp = Travel(driven, start, pose, abs(metres) < SLOWEST * seconds), stamp
        return self._travel

    def mark_view(self) -> Travel:
        """Count from here on."""
        self._travel = self._travel._replace(driven=0.0 if self._travel.end else None, start=self._travel.end)
        return self._travel

    def forget_view(self) -> None:
        self._travel = self._travel._replace(driven=None)
