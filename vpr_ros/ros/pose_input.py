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
from vpr_ros.ros.wiring import AdaptiveSubscription, Wiring, latched
from vpr_ros.sources import pose_messages

DEPTH = 500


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
        wiring.poses_heard += 1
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
        AdaptiveSubscription(wiring, choices, partial(hand_over, on_topic), DEPTH)


class AfterPoses:
    """Runs the newest action once the waiting poses have been read.

    rclpy takes one message from each subscription in turn, so behind slow images, quicker poses would pile up.
    """

    def __init__(self, wiring: Wiring) -> None:
        self._wiring, self._heard, self._turns = wiring, 0, 0
        self._action: Callable[[], None] | None = None
        self._next_turn = wiring.node.create_guard_condition(self._take_turn)
        wiring.undo.callback(wiring.node.destroy_guard_condition, self._next_turn)

    def run(self, action: Callable[[], None]) -> None:
        is_waiting, self._action = self._action is not None, action
        if not is_waiting:
            self._heard = 0  # If poses come at all, look for more at least once.
            self._take_turn()

    def _take_turn(self) -> None:
        if self._heard != self._wiring.poses_heard and self._turns < DEPTH:
            self._heard, self._turns = self._wiring.poses_heard, self._turns + 1
            self._next_turn.trigger()
        elif action := self._action:
            self._action, self._turns = None, 0
            action()
