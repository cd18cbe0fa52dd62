"""Receive poses from a topic of any of four types, or from TF."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import NavSatFix

from vpr_ros.errors import VprError
from vpr_ros.poses.reading import Reading
from vpr_ros.ros.wiring import Follower, Wiring, latched
from vpr_ros.sources import pose_messages

DEPTH = 100


def tf_message_type() -> Any:
    try:
        from tf2_msgs.msg import TFMessage
    except ImportError as error:
        raise VprError("using TF needs the ROS package tf2_msgs") from error
    return TFMessage


def listen(wiring: Wiring, source: str, tf_frames: tuple[str, str], take: Callable[[Reading], None]) -> None:
    """`source` is a topic, or "tf" for the second of `tf_frames` in the first."""
    node = wiring.node

    def hand_over(readings: Callable[[Any], Iterable[Reading | None]], message: Any) -> None:
        try:
            for reading in filter(None, readings(message)):
                take(reading)
        except VprError as error:
            node.get_logger().warning(f"Skipped a pose from {source}: {error}", throttle_duration_sec=5.0)

    def on_topic(message: Any) -> list[Reading | None]:
        return [pose_messages.reading_of(message, node.get_clock().now().nanoseconds / 1e9)]

    if pose_messages.is_tf(source):
        reader = pose_messages.TfReader(*tf_frames)
        for topic, is_static, qos in (("/tf", False, DEPTH), ("/tf_static", True, latched(DEPTH))):
            wiring.subscribe(
                tf_message_type(), topic, partial(hand_over, partial(reader.readings, is_static=is_static)), qos
            )
    else:
        choices = [
            (wiring.resolve(source), each) for each in (Odometry, PoseStamped, PoseWithCovarianceStamped, NavSatFix)
        ]
        Follower(wiring, choices, partial(hand_over, on_topic), DEPTH)
