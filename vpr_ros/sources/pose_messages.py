"""Readings out of ROS's pose messages, live or from a bag, without ROS."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from vpr_ros.poses.pose import Pose
from vpr_ros.poses.reading import Fix, PoseFrame, Reading
from vpr_ros.poses.transforms import Chain
from vpr_ros.sources.messages import stamp_of

TYPES = (
    "nav_msgs/msg/Odometry",
    "geometry_msgs/msg/PoseStamped",
    "geometry_msgs/msg/PoseWithCovarianceStamped",
    "sensor_msgs/msg/NavSatFix",
)


def is_tf(source: str) -> bool:
    return source.strip("/").lower() == "tf"


def reading_of(message: Any, received: float) -> Reading | None:
    """From a message of any of the TYPES; None from a GPS receiver without a fix."""
    stamp = stamp_of(message) or received
    if hasattr(message, "latitude"):
        if message.status.status < 0 or message.latitude == message.longitude == 0:
            return None
        fix = Fix(message.latitude, message.longitude, 0.0 if math.isnan(message.altitude) else message.altitude)
        variances = message.position_covariance
        return Reading.gps(stamp, fix, _spread(variances[0], variances[4]))

    frame = _frame(message.header.frame_id, is_odometry=hasattr(message, "twist"))
    if not hasattr(message.pose, "covariance"):
        return Reading(stamp, _pose(message.pose.position, message.pose.orientation), frame)
    # Odometry's own covariance tells of drift since it started, and the route drifts along with it.
    spread = _spread(message.pose.covariance[0], message.pose.covariance[7]) if frame.is_fixed else 0.0
    return Reading(stamp, _pose(message.pose.pose.position, message.pose.pose.orientation), frame, spread)


class TfReader:
    """Readings of the frame `child` in the frame `parent`, out of TFMessages."""

    def __init__(self, parent: str, child: str) -> None:
        self._chain, self._frame = Chain(parent, child), _frame(parent, is_odometry=False)

    def readings(self, message: Any, is_static: bool) -> Iterator[Reading]:
        for link in message.transforms:
            stamp, step = stamp_of(link), _pose(link.transform.translation, link.transform.rotation).normalized()
            if pose := self._chain.add(link.header.frame_id, link.child_frame_id, stamp, step, is_static):
                yield Reading(stamp, pose, self._frame)


def _frame(name: str, is_odometry: bool) -> PoseFrame:
    """Localizers publish Odometry too, and then in a frame that REP 105 or custom calls fixed."""
    name = name.lstrip("/")
    is_fixed = name.endswith(("map", "world", "utm", "earth")) if is_odometry else bool(name) and "odom" not in name
    return PoseFrame(name, is_fixed)


def _pose(position: Any, rotation: Any) -> Pose:
    return Pose(position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w)


def _spread(*variances: float) -> float:
    return math.sqrt(max((each for each in variances if 0 < each < math.inf), default=0.0))
