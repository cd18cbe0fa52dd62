"""Subscriptions and timers that are taken down together, and subscriptions that adapt to their publisher."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks
from rclpy.validate_topic_name import validate_topic_name

from vpr_ros.errors import VprError

LOOK_PERIOD = 0.2


def latched(depth: int = 1) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def type_name(message_type: type) -> str:
    return f"{message_type.__module__.partition('.')[0]}/msg/{message_type.__name__}"


class Wiring:
    """Closing `undo` takes down, last first, what was set up through it."""

    def __init__(self, node: Node) -> None:
        self.undo = ExitStack()
        self.node = node
        self.poses_heard = 0
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)

    def every(self, seconds: float, action: Callable[[], None]) -> None:
        """By the wall, since simulated time stops when its bag does."""
        self.undo.callback(self.node.destroy_timer, self.node.create_timer(seconds, action, clock=self._steady))

    def subscribe(self, message_type: type, topic: str, take: Callable[[Any], None], qos: QoSProfile | int) -> None:
        self.undo.callback(
            self.node.destroy_subscription, self.node.create_subscription(message_type, topic, take, qos)
        )

    def resolve(self, topic: str) -> str:
        try:
            validate_topic_name(topic)
        except InvalidTopicNameException as error:
            raise VprError(f"{topic!r} is not a valid topic name") from error
        return str(self.node.resolve_topic_name(topic))


class AdaptiveSubscription:
    """Subscribes to the first of some topics that is published, with the publisher's type and reliability.

    A reliable subscriber hears no best-effort publisher, and a best-effort one loses large reliable images.
    """

    def __init__(
        self, wiring: Wiring, choices: Sequence[tuple[str, type]], take: Callable[[Any], None], depth: int
    ) -> None:
        self._node, self._choices, self._take, self._depth = wiring.node, choices, take, depth
        self._subscription: Any = None
        self._choice: tuple[str, type, bool] | None = None
        self._follow()
        wiring.undo.callback(lambda: self._node.destroy_subscription(self._subscription))
        wiring.every(LOOK_PERIOD, self._follow)

    def _follow(self) -> None:
        wanted = self._choice or (*self._choices[0], True)
        for topic, message_type in self._choices:
            publishers = self._node.get_publishers_info_by_topic(topic)
            if offers := [each.qos_profile for each in publishers if each.topic_type == type_name(message_type)]:
                wanted = topic, message_type, all(each.reliability == ReliabilityPolicy.RELIABLE for each in offers)
                break
        if wanted == self._choice:
            return
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._choice = topic, message_type, is_reliable = wanted
        reliability = ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT
        self._subscription = self._node.create_subscription(
            message_type,
            topic,
            self._take,
            QoSProfile(depth=self._depth, reliability=reliability),
            # rclpy would warn of a mismatch that the next look mends.
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )
