"""A map's keyframes as scenes: from what it has learned or, where that is nothing, from its pictures."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from itertools import islice

import numpy as np

from vpr_ros.arrays import Image, evenly
from vpr_ros.descriptors import keypoints
from vpr_ros.errors import MapError
from vpr_ros.frontend.mask import Mask
from vpr_ros.landmarks import words
from vpr_ros.landmarks.observation import FEATURE, Observation, observation_of
from vpr_ros.landmarks.scene import Scene
from vpr_ros.storage.access import damage_reported
from vpr_ros.storage.file import MapFile

CACHED_SCENES, MOST_SCENES = 512, 50_000
BATCH, MOST_THREADS = 64, 8
CENTRES = np.dtype(("<f2", keypoints.LENGTH))

_detect = partial(keypoints.detect, most=words.KEYPOINTS)


class MapScenes:
    def __init__(self, file: MapFile) -> None:
        if not file.pictures(0):
            raise MapError(f"landmarks need a map with pictures, and {file.path} has none")
        self.file, self.vocabulary = file, vocabulary_of(file)
        self.recorded, self.at = lru_cache(MOST_SCENES)(self._recorded), lru_cache(CACHED_SCENES)(self._scene)

    def observation(self, image: Image) -> Observation:
        return observation_of(_detect(image), self.vocabulary)

    def learned(self, keyframe: int) -> list[Observation]:
        """The newest first."""
        with damage_reported(self.file.path):
            return [np.frombuffer(data, FEATURE) for data in self.file.observations(keyframe)]

    def _scene(self, keyframe: int) -> Scene:
        return Scene(self.learned(keyframe) or [self.recorded(keyframe)])

    def _recorded(self, keyframe: int) -> Observation:
        return observation_of(_detect(next(_pictures(self.file, [keyframe]))), self.vocabulary)


def keypoints_of(file: MapFile, keyframes: Iterable[int]) -> Iterator[keypoints.Keypoints]:
    """Finding them is slow, so it is spread over the cores."""
    pictures = _pictures(file, keyframes)
    with ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as threads:
        while batch := list(islice(pictures, BATCH)):
            yield from threads.map(_detect, batch)


def vocabulary_of(file: MapFile) -> words.Vocabulary:
    """The one that the map has learned with, or else one that fits its pictures."""
    with damage_reported(file.path):
        if (centres := file.vocabulary()) is not None:
            return words.Vocabulary(np.frombuffer(centres, CENTRES).astype(np.float32))
    fitted = words.Vocabulary.fit(list(keypoints_of(file, evenly(file.count(), words.SAMPLED_IMAGES))))
    return words.Vocabulary(fitted.centres.astype(CENTRES.base).astype(np.float32))


def _pictures(file: MapFile, keyframes: Iterable[int]) -> Iterator[Image]:
    """Of the first camera, without the robot itself. A keyframe that has no picture is blank."""
    mask, blank = Mask(file.header.descriptor.mask), np.zeros((1, 1), np.uint8)
    for pictures in map(file.pictures, keyframes):
        yield mask.apply(pictures[0], 0, len(pictures)) if pictures else blank
