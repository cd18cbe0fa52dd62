"""A node that answers each image at once. What that takes is rclpy's own cost."""

from __future__ import annotations

from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from vpr_ros.ros.wiring import Follower, Wiring


class EmptyNode(Node):
    def __init__(self) -> None:
        super().__init__("vpr_localization")
        self._matches, self._wiring = self.create_publisher(DiagnosticArray, "~/match", 10), Wiring(self)
        Follower(
            self._wiring, [(self._wiring.resolve("image"), kind) for kind in (Image, CompressedImage)], self._answer, 1
        )

    def finish(self) -> None:
        self._wiring.undo.close()

    def _answer(self, image: Any) -> None:
        self._matches.publish(DiagnosticArray(header=image.header))
        self._last = image  # As ours does. Giving the memory back after each image would cost more than an update.
