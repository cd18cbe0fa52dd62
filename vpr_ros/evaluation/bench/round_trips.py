"""Time a node from outside: from publishing an image until its match is back."""

from __future__ import annotations

import time
from array import array
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage
from sensor_msgs.msg import Image as RawImage
from std_msgs.msg import Header

from vpr_ros.arrays import Image
from vpr_ros.evaluation.harness import NAMESPACE, Answers, running
from vpr_ros.ros import conversions
from vpr_ros.ros.main import run
from vpr_ros.ros.player import Player
from vpr_ros.ros.wiring import AdaptiveSubscription, Wiring

PAUSE = 0.025  # Seconds, as between a camera's frames. Back to back, large images wait for each other in DDS.


def round_trips(start: Callable[[], int], frames: Sequence[Image | bytes], **parameters: str | bool) -> list[float]:
    """In seconds, for raw images or JPEG files."""
    player = Player([f"{NAMESPACE}/image"], CompressedImage if isinstance(frames[0], bytes) else RawImage)
    answers, seconds = Answers(player), []
    with running(start, player, **parameters):
        for number, frame in enumerate(frames):
            header = Header(stamp=conversions.time(stamp := 1 + number / 10))
            if isinstance(frame, bytes):
                message = CompressedImage(header=header, format="jpeg", data=array("B", frame))
            else:
                message = conversions.image(frame, header)
            time.sleep(PAUSE)
            started = time.perf_counter()
            answers.to(stamp, partial(player.cameras[0].publish, message))
            seconds.append(time.perf_counter() - started)
    return seconds


def empty_node() -> int:
    return run(__name__, EmptyNode.__name__)


class EmptyNode(Node):
    """Answers each image at once. What that takes is rclpy's own cost."""

    def __init__(self) -> None:
        super().__init__("vpr_localization")
        self._matches, self._wiring = self.create_publisher(DiagnosticArray, "~/match", 10), Wiring(self)
        choices = [(self._wiring.resolve("image"), each) for each in (RawImage, CompressedImage)]
        AdaptiveSubscription(self._wiring, choices, self._answer, 1)

    def finish(self) -> None:
        self._wiring.undo.close()

    def _answer(self, image: Any) -> None:
        self._matches.publish(DiagnosticArray(header=image.header))
        self._last = image  # As ours does. Giving the memory back after each image would cost more than an update.
