"""The keypoints of a map's pictures, and the words for them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.descriptors import keypoints, words
from vpr_ros.descriptors.mask import Mask
from vpr_ros.route.access import damage_reported
from vpr_ros.route.file import MapFile
from vpr_ros.route.model import evenly

BATCH, MOST_THREADS = 64, 8
CENTRES = np.dtype(("<f2", keypoints.LENGTH))

_detect = partial(keypoints.detect, most=words.KEYPOINTS)


def keypoints_at(file: MapFile, keyframe: int) -> keypoints.Keypoints:
    return _detect(next(_pictures(file, [keyframe])))


def keypoints_of(file: MapFile, keyframes: Iterable[int]) -> Iterator[keypoints.Keypoints]:
    """Finding them is slow, so it is spread over the cores."""
    pictures = _pictures(file, keyframes)
    with ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as threads:
        while batch := list(islice(pictures, BATCH)):
            yield from threads.map(_detect, batch)


def vocabulary_of(file: MapFile) -> words.Vocabulary:
    """The one that the map has learned with, or else one that fits its pictures."""
    with damage_reported(file.path):
        if row := file.db.execute("SELECT centres FROM vocabulary").fetchone():
            return words.Vocabulary(np.frombuffer(row[0], CENTRES).astype(np.float32))
    fitted = words.Vocabulary.fit(list(keypoints_of(file, evenly(file.count(), words.SAMPLED_IMAGES))))
    return words.Vocabulary(fitted.centres.astype(CENTRES.base).astype(np.float32))


def store_vocabulary(file: MapFile, vocabulary: words.Vocabulary) -> None:
    file.db.execute(
        "INSERT OR IGNORE INTO vocabulary VALUES (0, ?)", (vocabulary.centres.astype(CENTRES.base).tobytes(),)
    )


def _pictures(file: MapFile, keyframes: Iterable[int]) -> Iterator[Image]:
    """Of the first camera, without the robot itself. A keyframe that has no picture is blank."""
    mask, blank = Mask(file.header.recipe.mask), np.zeros((1, 1), np.uint8)
    for pictures in map(file.pictures, keyframes):
        yield mask.apply(pictures[0], 0, len(pictures)) if pictures else blank
