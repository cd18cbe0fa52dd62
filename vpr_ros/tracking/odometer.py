"""What the wheels say has happened since the last view."""

from __future__ import annotations

import math

from vpr_ros.poses.pose import Pose
from vpr_ros.poses.track import Track

LATEST = 0.25  # Seconds by which odometry may lag behind an image.
SLOWEST, FASTEST = 0.01, 100.0  # Metres a second. Odometry that leaps further has been reset.


class Odometer:
    def __init__(self) -> None:
        self.track = Track()
        self.pose: Pose | None = None  # At the newest frame.
        self.driven: float | None = None  # Metres since the last view, negative backwards. None after any silence.
        self.is_still = False
        self._at_view: Pose | None = None
        self._stamp = 0.0

    def advance(self, stamp: float) -> None:
        before, self.pose = self.pose, self.track.at(stamp, beyond=LATEST)
        step = before.inverse() @ self.pose if before and self.pose else None
        if step is None or self.driven is None or math.hypot(*step[:3]) > FASTEST * abs(stamp - self._stamp) + 0.1:
            self.driven = None
        else:
            self.driven += math.copysign(math.hypot(*step[:3]), step.x)
        self.is_still = step is not None and math.hypot(*step[:3]) < SLOWEST * (stamp - self._stamp)
        self._stamp = stamp

    def mark_view(self) -> None:
        self._at_view, self.driven = self.pose, 0.0 if self.pose else None

    @property
    def motion(self) -> Pose | None:
        """The robot now, as seen from where it was at the last view."""
        return self._at_view.inverse() @ self.pose if self._at_view and self.pose and self.driven is not None else None
