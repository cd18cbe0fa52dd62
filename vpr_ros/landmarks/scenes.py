"""A map's keyframes as scenes: from what it has learned or, where that is nothing, from its pictures."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.descriptors import keypoints, words
from vpr_ros.errors import MapError
from vpr_ros.landmarks.scene import Scene
from vpr_ros.landmarks.sighting import FEATURE, Sighting, sighting_of
from vpr_ros.route.access import damage_reported
from vpr_ros.route.features import keypoints_at, vocabulary_of
from vpr_ros.route.file import MapFile

CACHED_SCENES, MOST_SCENES = 512, 50_000


class Scenes:
    def __init__(self, file: MapFile) -> None:
        if not file.pictures(0):
            raise MapError(f"landmarks need a map with pictures, and {file.path} has none")
        self.file, self.vocabulary = file, vocabulary_of(file)
        self.recorded, self.at = lru_cache(MOST_SCENES)(self._recorded), lru_cache(CACHED_SCENES)(self._scene)

    def sighting(self, image: Image) -> Sighting:
        return sighting_of(keypoints.detect(image, words.KEYPOINTS), self.vocabulary)

    def learned(self, keyframe: int) -> list[Sighting]:
        """The newest first."""
        query = "SELECT features FROM sightings WHERE keyframe = ? AND NOT is_displaced ORDER BY drive DESC"
        with damage_reported(self.file.path):
            return [np.frombuffer(data, FEATURE) for (data,) in self.file.db.execute(query, (keyframe,))]

    def _scene(self, keyframe: int) -> Scene:
        return Scene(self.learned(keyframe) or [self.recorded(keyframe)])

    def _recorded(self, keyframe: int) -> Sighting:
        return sighting_of(keypoints_at(self.file, keyframe), self.vocabulary)
