"""Publish frames as cameras would, with the recording's time on /clock."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Sequence

from rclpy.duration import Duration
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from vpr_ros.ros import conversions
from vpr_ros.ros.wiring import Wiring
from vpr_ros.sources.source import Frame

DEPTH = 30
SETTLING = 0.3  # Seconds. A subscriber learns of a match a little after the publisher does.
LONGEST_PAUSE = 5.0


class Player(Node):
    def __init__(self, topics: Sequence[str], message_type: type = Image) -> None:
        super().__init__(f"vpr_player_{os.getpid()}", start_parameter_services=False)
        self.cameras = [self.create_publisher(message_type, Wiring(self).resolve(topic), DEPTH) for topic in topics]
        self._time = self.create_publisher(Clock, "/clock", 1)

    def wait_for_listeners(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not all(camera.get_subscription_count() for camera in self.cameras):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
        time.sleep(SETTLING)
        return True

    def play(self, frames: Iterable[Frame], rate: float) -> None:
        due, last_stamp = time.monotonic(), None
        for frame in frames:
            pause = 0.0 if last_stamp is None else min(max(frame.stamp - last_stamp, 0.0), LONGEST_PAUSE) / rate
            due, last_stamp = max(due + pause, time.monotonic()), frame.stamp
            time.sleep(max(0.0, due - time.monotonic()))
            self.send(frame)
        for camera in self.cameras:
            camera.wait_for_all_acked(Duration(seconds=2))

    def send(self, frame: Frame) -> None:
        stamp = conversions.time(frame.stamp)
        self._time.publish(Clock(clock=stamp))
        for camera, image in zip(self.cameras, frame.images, strict=True):
            camera.publish(conversions.image(image, Header(stamp=stamp, frame_id="camera")))
