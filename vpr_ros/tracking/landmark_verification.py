"""Verify a match by its keyframe's landmarks, which know nothing of the grids that found it."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from statistics import median

from vpr_ros.arrays import Image, evenly
from vpr_ros.landmarks.map_scenes import MapScenes
from vpr_ros.match import Match, Reason, State
from vpr_ros.route.graph import EXCLUSION_RADIUS
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.verification import GUESS

PROBES, MEMORY = 8, 2  # Keyframes that the background is measured on, and views for which an approval holds.
OVER_BACKGROUND, LEAST_SCORE = 2.0, 0.01


class LandmarkVerifier:
    def __init__(self, route_map: RouteMap) -> None:
        self._map, self._scenes = route_map, MapScenes(route_map.file)
        self._probes = deque(evenly(len(route_map), PROBES).tolist())
        self._background: deque[float] = deque(maxlen=2 * PROBES)
        self._approved, self._doubts = 0, MEMORY + 1

    def verified(self, image: Image, match: Match) -> Match:
        if match.is_tracking and not self._is_seen(image, match.index or 0):
            return replace(match, state=State.LOST, reason=Reason.UNVERIFIED, confidence=GUESS)
        return match

    def _is_seen(self, image: Image, keyframe: int) -> bool:
        if self._scenes.file is not self._map.file:  # It has learned.
            self._scenes = MapScenes(self._map.file)
        observation = self._scenes.observation(image)
        for _ in range(1 if self._background else PROBES):
            self._probes.rotate()
            if not self._is_near(self._probes[0], keyframe):
                self._background.append(self._scenes.at(self._probes[0]).score(observation))
        if self._scenes.at(keyframe).score(observation) > max(
            LEAST_SCORE, OVER_BACKGROUND * median(self._background or [0])
        ):
            self._approved, self._doubts = keyframe, 0
        else:
            self._doubts += 1
        return self._doubts <= MEMORY and self._is_near(self._approved, keyframe)

    def _is_near(self, keyframe: int, other: int) -> bool:
        return (steps := self._map.graph.steps_between(keyframe, other)) is not None and abs(steps) <= EXCLUSION_RADIUS
