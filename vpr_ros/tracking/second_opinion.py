"""Verify a match by its keyframe's landmarks, which know nothing of the grids that found it."""

from __future__ import annotations

from collections import deque
from statistics import median

from vpr_ros.arrays import Image
from vpr_ros.landmarks.scenes import Scenes
from vpr_ros.route.model import FAR, evenly
from vpr_ros.route.route_map import RouteMap

STRANGERS, MEMORY = 8, 2  # Keyframes that chance is measured on, and views for which an approval holds.
OVER_CHANCE, LEAST_SCORE = 2.0, 0.01


class SecondOpinion:
    def __init__(self, route_map: RouteMap) -> None:
        self._map, self._scenes = route_map, Scenes(route_map.file)
        self._strangers = deque(evenly(len(route_map), STRANGERS).tolist())
        self._chance: deque[float] = deque(maxlen=2 * STRANGERS)
        self._approved, self._doubts = 0, MEMORY + 1

    def bears_out(self, image: Image, keyframe: int) -> bool:
        if self._scenes.file is not self._map.file:  # It has learned.
            self._scenes = Scenes(self._map.file)
        sighting = self._scenes.sighting(image)
        for _ in range(1 if self._chance else STRANGERS):
            self._strangers.rotate()
            if not self._is_near(self._strangers[0], keyframe):
                self._chance.append(self._scenes.at(self._strangers[0]).score(sighting))
        if self._scenes.at(keyframe).score(sighting) > max(LEAST_SCORE, OVER_CHANCE * median(self._chance or [0])):
            self._approved, self._doubts = keyframe, 0
        else:
            self._doubts += 1
        return self._doubts <= MEMORY and self._is_near(self._approved, keyframe)

    def _is_near(self, keyframe: int, other: int) -> bool:
        return (steps := self._map.graph.steps_between(keyframe, other)) is not None and abs(steps) <= FAR
