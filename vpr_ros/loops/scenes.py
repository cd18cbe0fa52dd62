"""A map's keyframes as scene descriptors, in driving order."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors.grids import pooled, unit
from vpr_ros.errors import VprError
from vpr_ros.landmarks import words
from vpr_ros.landmarks.map_scenes import keypoints_of, vocabulary_of
from vpr_ros.loops.verification import CellVerifier, LoopVerifier, WordVerifier
from vpr_ros.route.route_map import RouteMap

MOST_VALUES = 300_000_000

Progress = Callable[[Ints], Iterable[int]]


class Scenes(NamedTuple):
    vectors: Floats  # Of unit length.
    verifier: LoopVerifier


def of_words(route_map: RouteMap, progress: Progress = iter) -> Scenes:
    """The paper's: for each word of a vocabulary, whether the keyframe has it."""
    vectors = _room(len(route_map), words.WORDS)
    if not route_map.pictures(0):
        raise VprError(f"words need a map with pictures, and {route_map.path} has none")
    vocabulary = vocabulary_of(route_map.file)
    scenes = [vocabulary.words(found) for found in keypoints_of(route_map.file, progress(route_map.graph.order))]
    for vector, scene in zip(vectors, scenes, strict=True):
        vector[scene.words] = 1
        vector[:] = unit(vector)
    return Scenes(vectors, WordVerifier(scenes, vectors))


def of_grids(route_map: RouteMap, progress: Progress = iter) -> Scenes:
    """The map's own descriptor, in cells so coarse that a small turn does not matter."""
    order = route_map.graph.order

    def vector_of(keyframe: int) -> Floats:
        stacks = route_map.file.grids([keyframe])
        return unit(np.concatenate([unit(pooled(stacks[name][0])) for name in route_map.score_weights]))

    vectors = _room(len(route_map), len(vector_of(0)))
    for vector, keyframe in zip(vectors, progress(order), strict=True):
        vector[:] = vector_of(keyframe)
    return Scenes(
        vectors, CellVerifier(lambda places: route_map.submap_of(0).grids(order[places])["hog"], np.arange(len(order)))
    )


def _room(count: int, length: int) -> Floats:
    if count * length > MOST_VALUES:
        raise VprError(f"loops can be found among at most {MOST_VALUES // length:,} such keyframes, not {count:,}")
    return np.zeros((count, length), np.float32)
