"""Notice a camera that has stopped or frozen. Times are seconds of a steady clock."""

from __future__ import annotations

from collections import deque
from statistics import median_low

from vpr_ros.match import Reason

SLOW_CAMERA_PERIODS = 3


class Watchdog:
    def __init__(self) -> None:
        self._arrived: float | None = None
        self._changed = 0.0
        self._periods: deque[float] = deque(maxlen=5)
        self._data: object = None

    def hear(self, data: object, now: float) -> None:
        """Take an image's bytes. A real sensor never gives the same ones twice."""
        if self._arrived is not None:
            self._periods.append(now - self._arrived)
        if data != self._data:
            self._changed = now
        self._arrived, self._data = now, data

    def complaint(self, now: float, timeout: float, detect_freeze: bool) -> Reason | None:
        if self._arrived is None:
            return None
        # One long pause is an outage and not a period.
        period = median_low(self._periods) if len(self._periods) > 1 else 0.0
        timeout = max(timeout, SLOW_CAMERA_PERIODS * period)
        if now - self._arrived > timeout:
            return Reason.CAMERA_SILENT
        return Reason.CAMERA_FROZEN if detect_freeze and self._arrived - self._changed > timeout else None
