"""Our values as ROS messages. Numbers are cast, since ROS sends any other type in a float field as garbage."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Point, Quaternion
from geometry_msgs.msg import Pose as PoseMessage
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from vpr_ros.arrays import Image
from vpr_ros.match import Spread
from vpr_ros.poses.pose import Pose

TILT_SPREAD = 0.1  # Radians of roll and pitch, which are only the recording's.


def time(seconds: float) -> Time:
    whole, nanoseconds = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=whole, nanosec=nanoseconds)


def point(position: Iterable[float]) -> Point:
    x, y, z = map(float, position)
    return Point(x=x, y=y, z=z)


def pose(ours: Pose) -> PoseMessage:
    x, y, z, w = map(float, ours[3:])
    return PoseMessage(position=point(ours[:3]), orientation=Quaternion(x=x, y=y, z=z, w=w))


def covariance(spread: Spread, yaw: float) -> list[float]:
    """Row by row, about the fixed frame's axes. Height is as unknown as the sideways position."""
    matrix = np.diag(np.square([spread.along, spread.across, spread.across, TILT_SPREAD, TILT_SPREAD, spread.yaw]))
    turn = np.array([[np.cos(yaw), -np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]])
    matrix[:2, :2] = turn @ matrix[:2, :2] @ turn.T
    return [float(value) for value in matrix.flat]


def report(header: Header, name: str, level: bytes, message: str, values: Mapping[str, str]) -> DiagnosticArray:
    pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
    status = DiagnosticStatus(level=level, name=name, message=message, hardware_id=header.frame_id, values=pairs)
    return DiagnosticArray(header=header, status=[status])


def image(pixels: Image, header: Header) -> ImageMessage:
    """Without cv_bridge, whose builds fail beside numpy 2."""
    (height, width), encoding = pixels.shape[:2], "bgr8" if pixels.ndim == 3 else "mono8"
    data = array("B", pixels.tobytes())
    return ImageMessage(header=header, height=height, width=width, encoding=encoding, step=pixels[0].size, data=data)
