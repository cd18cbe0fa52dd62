"""What the node adds to an update, beyond what an empty node takes."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from vpr_ros import images
from vpr_ros.evaluation.bench.workload import SIZE, Row, Workload
from vpr_ros.localizer import Localizer
from vpr_ros.ros.main import keep_to_loopback, localization_node, ros_context
from vpr_ros.route.route_map import RouteMap

PROFILE = "fastdds_large_images.xml"
FULL_HD, WARMING = (1920, 1080), 30  # The latter in frames, in which the link and the aspect ratio settle.


def rows(workload: Workload) -> Iterator[Row]:
    keep_to_loopback()
    # Without it, a raw image's way through DDS takes ten times as long as all that is measured here.
    places = (
        folder / inner / PROFILE for folder in Path(__file__).parents for inner in ("config", "share/vpr_ros/config")
    )
    for profile in islice(filter(Path.exists, places), 1):
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(profile)
    with ros_context([]):
        from vpr_ros.evaluation.bench.round_trips import PAUSE, empty_node, round_trips

        for size in (SIZE, FULL_HD):
            raw = [cv2.resize(image, size) for image in workload.drive]
            kinds: dict[str, list[Any]] = {
                "raw": raw,
                "JPEG": [cv2.imencode(".jpg", each)[1].tobytes() for each in raw],
            }
            for kind, frames in kinds.items():
                bare = _median(_bare_updates(workload, frames, PAUSE))
                empty = _median(round_trips(empty_node, frames))
                trips = round_trips(localization_node, frames, map=str(workload.small_map))
                whole, tail = _median(trips), 1000 * np.quantile(trips[WARMING:], 0.99)
                yield Row(
                    "node, {}x{} {}".format(*size, kind),
                    f"{whole:.1f} ms: an empty node's {empty:.1f} and {(whole - empty) / bare:.2f} times the bare "
                    f"{bare:.1f}; 99th percentile {tail / whole:.1f} times",
                    "1.5 times; 3 times",
                )


def _bare_updates(workload: Workload, frames: Sequence[Any], pause: float) -> list[float]:
    """For JPEG files, with decoding them whole."""
    localizer, seconds = Localizer(RouteMap.open(workload.small_map)), []
    for number, frame in enumerate(frames):
        time.sleep(pause)
        started = time.perf_counter()
        localizer.update(images.decode(frame) if isinstance(frame, bytes) else frame, number / 10)
        seconds.append(time.perf_counter() - started)
    return seconds


def _median(seconds: list[float]) -> float:
    return 1000 * float(np.median(seconds[WARMING:]))
