"""Which scene a single image shows: filter by word vectors, then verify the candidates."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors.grids import unit
from vpr_ros.landmarks.observation import Observation, correspondences, word_counts
from vpr_ros.landmarks.scene import Scene

CANDIDATES = 12
CLEAR_LEAD = 1.5


class Ranking(NamedTuple):
    """A scene may be listed several times."""

    scenes: Ints
    scores: Floats  # From 0 to 1.

    @property
    def best(self) -> int:
        return int(self.scenes[self.scores.argmax()])

    def is_clear(self, same_place: int) -> bool:
        """Whether the best scene leads all that lie more than so many scenes from it."""
        rivals = self.scores[np.abs(self.scenes - self.best) > same_place]
        return bool(self.scores.max() > CLEAR_LEAD * rivals.max(initial=0))


class WordIndex:
    """Cosines of tf-idf vectors, with square roots against bursts of one word."""

    def __init__(self, counts: Iterable[Floats]) -> None:
        self._vectors = np.sqrt(np.array(list(counts), np.float32))
        self._rarities = np.log((len(self._vectors) + 1) / (1 + self._vectors.clip(0, 1).sum(axis=0)), dtype=np.float32)
        self._vectors = unit(self._vectors * self._rarities)

    def candidates(self, query: Observation) -> Ints:
        return np.argsort(self._vectors @ -(np.sqrt(word_counts(query)) * self._rarities))[:CANDIDATES]


class LandmarkRecognizer:
    def __init__(self, scene_at: Callable[[int], Scene], count: int) -> None:
        self._scene_at, self._index = scene_at, WordIndex(scene_at(scene).word_counts() for scene in range(count))

    def rank(self, query: Observation) -> Ranking:
        scenes = self._index.candidates(query)
        return Ranking(scenes, np.array([self._scene_at(scene).score(query) for scene in scenes.tolist()]))


class Retrieval:
    """The paper's baselines: with one image a scene it is A, and with a pool of them B."""

    def __init__(self, pools: Iterable[Sequence[Observation]]) -> None:
        self._images = [(scene, image) for scene, pool in enumerate(pools) for image in pool]
        self._index = WordIndex(word_counts(image) for _, image in self._images)

    def rank(self, query: Observation) -> Ranking:
        scenes, images = zip(*(self._images[each] for each in self._index.candidates(query).tolist()), strict=True)
        inliers = np.array([len(correspondences(query, image)[0]) for image in images])
        return Ranking(np.array(scenes), inliers / max(1, len(query)))
