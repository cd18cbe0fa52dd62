"""Notice a camera that has stopped or frozen. Times are seconds of a steady clock."""

from __future__ import annotations

from collections import deque
from statistics import median_low
from zlib import crc32

from vpr_ros.match import Reason

SLOW_CAMERA_PERIODS = 3
BUFFERS = 32  # The most that a Video4Linux driver cycles through. A dead one can hand out each in turn.


class Watchdog:
    def __init__(self) -> None:
        self._arrived: float | None = None
        self._changed = 0.0
        self._periods: deque[float] = deque(maxlen=5)
        self._checksums: deque[int] = deque(maxlen=BUFFERS)

    def hear(self, data: bytes, now: float) -> None:
        """Take an image's bytes. A real sensor never gives the same ones twice."""
        if self._arrived is not None:
            self._periods.append(now - self._arrived)
        if (checksum := crc32(data)) not in self._checksums:
            self._changed = now
            self._checksums.append(checksum)
        self._arrived = now

    def complaint(self, now: float, timeout: float, detect_freeze: bool) -> Reason | None:
        if self._arrived is None:
            return None
        # One long pause is an outage and not a period.
        period = median_low(self._periods) if len(self._periods) > 1 else 0.0
        timeout = max(timeout, SLOW_CAMERA_PERIODS * period)
        if now - self._arrived > timeout:
            return Reason.CAMERA_SILENT
        return Reason.CAMERA_FROZEN if detect_freeze and self._arrived - self._changed > timeout else None
