"""Give each keyframe the pose that the robot had at its stamp, from readings that come when they will."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

from vpr_ros.errors import PoseError
from vpr_ros.poses.pose import Pose
from vpr_ros.poses.reading import Fix, PoseFrame, Reading
from vpr_ros.poses.track import LATEST_ARRIVAL, PoseBuffer

NEAR_ENOUGH = 0.1  # Seconds before the first reading or after the last for which a pose is still given.
MOST_WAITING = 10_000

Associated = list[tuple[int, Pose, float]]  # Keyframes, each with its pose and that pose's spread.


class PoseAssociator:
    def __init__(self, frame: PoseFrame | None, last_pose: Pose | None, datum: Fix | None) -> None:
        """For a route that has this frame and ends at this pose so far, in a map with this GPS datum."""
        self.frame, self._last_pose, self._datum = frame, last_pose, datum
        self._track, self._newest = PoseBuffer(), Reading(-1e18, Pose())
        self._waiting: deque[tuple[int, float]] = deque(maxlen=MOST_WAITING)
        self._seam: Pose | None = None

    def take(self, reading: Reading) -> None:
        frame, pose = reading.frame, reading.pose
        if frame.datum:
            self._datum = self._datum or frame.datum
            pose = Pose(*(self._datum.on_earth().inverse() @ frame.datum.on_earth())[:3])
            frame = replace(frame, datum=self._datum)
        if self.frame not in (None, frame):
            raise PoseError(f"the route's poses are in {self.frame}, and these are in {frame}; record a new route")
        self.frame, self._newest = frame, reading
        self._track.add(reading.stamp, pose)

    def expect(self, keyframe: int, stamp: float) -> None:
        while self._waiting and self._waiting[-1][1] > stamp + LATEST_ARRIVAL:  # No pose will come for that stamp.
            self._waiting.pop()
        self._waiting.append((keyframe, stamp))

    def settle(self, is_last: bool = False) -> Associated:
        """The waiting keyframes that the readings have caught up with."""
        associated = []
        while self._waiting and (is_last or self._waiting[0][1] <= self._newest.stamp):
            keyframe, stamp = self._waiting.popleft()
            if pose := self._track.at(stamp, beyond=NEAR_ENOUGH):
                associated.append((keyframe, self._joined(pose), self._newest.spread))
        return associated

    def _joined(self, pose: Pose) -> Pose:
        """Odometry that has started again from zero goes on from where the route ended."""
        if self._seam is None:
            last, is_odometry = self._last_pose, self.frame and not self.frame.is_fixed
            has_restarted = is_odometry and last and pose.distance_to(Pose()) < pose.distance_to(last)
            self._seam = last @ pose.inverse() if last and has_restarted else Pose()
        return self._seam @ pose
