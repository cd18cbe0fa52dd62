"""Make steady time out of stamps that may be zero, repeated, swapped or looping."""

from __future__ import annotations

SHORTEST_REWIND = 1.0
LATE_IN_A_ROW = 3


class Clock:
    def __init__(self) -> None:
        self.now = 0.0  # Seconds since the first frame. It never goes back.
        self._newest: float | None = None
        self._period = 0.0
        self._late = 0

    def has_rewound(self, stamp: float) -> bool:
        """Take a frame's stamp, and say whether the recording has started again."""
        elapsed = 0.0 if self._newest is None else stamp - self._newest
        self._late = self._late + 1 if elapsed < 0 else 0
        rewound = self._late >= LATE_IN_A_ROW or -elapsed > max(SHORTEST_REWIND, 3 * self._period)
        if elapsed > 0:
            self.now += elapsed
            self._period += (elapsed - self._period) * (0.2 if self._period else 1)
        if elapsed >= 0 or rewound:
            self._newest, self._late = stamp, 0
        return rewound
