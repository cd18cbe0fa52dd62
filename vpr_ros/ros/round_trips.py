"""Time a node from outside: from publishing an image until its match is back."""

from __future__ import annotations

import time
from array import array
from collections.abc import Sequence
from functools import partial

from sensor_msgs.msg import CompressedImage
from sensor_msgs.msg import Image as RawImage
from std_msgs.msg import Header

from vpr_ros.arrays import Image
from vpr_ros.ros import conversions
from vpr_ros.ros.harness import NAMESPACE, Answers, running
from vpr_ros.ros.player import Player

PAUSE = 0.025  # Seconds, as between a camera's frames. Back to back, large images wait for each other in DDS.


def round_trips(name: str, frames: Sequence[Image | bytes], **parameters: str | bool) -> list[float]:
    """In seconds, for raw images or JPEG files."""
    player = Player([f"{NAMESPACE}/image"], CompressedImage if isinstance(frames[0], bytes) else RawImage)
    answers, seconds = Answers(player), []
    with running(name, player, **parameters):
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
