"""The keypoints of a map's pictures."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

from vpr_ros.descriptors import keypoints, words
from vpr_ros.route.file import MapFile
from vpr_ros.route.redescribe import pictures_of

BATCH, MOST_THREADS = 64, 8


def keypoints_of(file: MapFile, keyframes: Iterable[int]) -> Iterator[keypoints.Keypoints]:
    """Of the first camera. Finding them is slow, so it is spread over the cores."""
    pictures = (pictures_of(file, keyframe)[0] for keyframe in keyframes)
    with ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as threads:
        while batch := list(islice(pictures, BATCH)):
            yield from threads.map(partial(keypoints.detect, most=words.KEYPOINTS), batch)
