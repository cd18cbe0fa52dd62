"""Recent poses of one thing, and its pose at any moment between them."""

from __future__ import annotations

from bisect import bisect_left

from vpr_ros.poses.pose import Pose

MEMORY = 30.0  # Seconds by which an image may lag behind the poses.
MOST_POSES = 30_000
LONGEST_GAP = 2.5  # Seconds. Over more, a straight line is a guess, unless the robot all but stood.
STANDING = 0.5  # Metres.
LATEST_ARRIVAL = 1.0


class PoseBuffer:
    def __init__(self) -> None:
        self._stamps: list[float] = []
        self._poses: list[Pose] = []

    def add(self, stamp: float, pose: Pose) -> None:
        if self._stamps and stamp < self._stamps[-1] - LATEST_ARRIVAL:  # The clock has started again.
            self._stamps, self._poses = [], []
        at = bisect_left(self._stamps, stamp)
        replaced = slice(at, at + (self._stamps[at : at + 1] == [stamp]))
        self._stamps[replaced], self._poses[replaced] = [stamp], [pose]
        old = max(bisect_left(self._stamps, stamp - MEMORY) - 1, len(self._stamps) - MOST_POSES, 0)
        del self._stamps[:old], self._poses[:old]

    def at(self, stamp: float, beyond: float = 0.0) -> Pose | None:
        """The interpolated pose, or None where it is unknown. Motion is continued for `beyond` seconds at the ends."""
        stamps = self._stamps
        if not stamps or not stamps[0] - beyond <= stamp <= stamps[-1] + beyond:
            return None
        after = min(bisect_left(stamps, stamp), len(stamps) - 1)
        if stamps[after] == stamp or after == 0:
            return self._poses[after]
        first, second, gap = self._poses[after - 1], self._poses[after], stamps[after] - stamps[after - 1]
        if gap > LONGEST_GAP and first.distance_to(second) > STANDING:
            return None
        # Two poses that came in a burst tell the speed too roughly to go far on.
        return first.towards(second, min((stamp - stamps[after - 1]) / gap, 3.0))
