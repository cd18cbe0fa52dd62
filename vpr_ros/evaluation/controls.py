"""Two contestants that never look at the route. A test that they pass says nothing."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.evaluation.metrics import ANSWER
from vpr_ros.evaluation.reel import Reel, Sights
from vpr_ros.route.route_map import RouteMap
from vpr_ros.sources.source import Frame

NOISE_IMAGES, NOISE_GRAIN = 48, (18, 24, 3)


def frame_counter(steps: int, route_map: RouteMap) -> Floats:
    """Takes the drive to cover the whole map at a steady pace."""
    order = route_map.graph.order
    frames = np.cumsum(np.diff(route_map.ref_frames[order], prepend=0).clip(0))
    answers = np.ones(steps, ANSWER)
    answers["keyframe"] = order[(np.searchsorted(frames, np.linspace(0, frames[-1], steps) + 0.5) - 1).clip(0)]
    return answers


def noise(reel: Reel, route_map: RouteMap, stamps: Floats) -> Iterator[Sights]:
    """Coarse blotches, since fine noise would simply be taken for a blind camera."""
    rng, pool = np.random.default_rng(0), []
    for number in range(NOISE_IMAGES):
        blotches = (rng.integers(0, 256, NOISE_GRAIN, np.uint8) for _ in route_map.header.sizes)
        frame = tuple(cv2.resize(each, size) for each, size in zip(blotches, route_map.header.sizes, strict=True))
        pool.append(reel.sights(Frame(number, 0.0, frame)))
    for stamp, pick in zip(stamps.tolist(), np.cumsum(rng.integers(1, NOISE_IMAGES, len(stamps))), strict=True):
        yield {name: sight._replace(stamp=stamp) for name, sight in pool[pick % NOISE_IMAGES].items()}
