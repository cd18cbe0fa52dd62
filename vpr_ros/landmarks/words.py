"""Visual words: keypoints, each known by the nearest of some typical descriptors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors.grids import unit
from vpr_ros.descriptors.keypoints import LENGTH, Keypoints, rooted

KEYPOINTS, WORDS = 300, 2048
SAMPLED_IMAGES, ROUNDS = 120, 3
SAME_TURN, SAME_SHIFT = 0.9, (24, 14)  # A cosine, and pixels.


class Words(NamedTuple):
    """An image's keypoints."""

    positions: Floats
    angles: Floats
    words: Ints


class Vocabulary:
    def __init__(self, centres: Floats) -> None:
        self.centres = centres

    @classmethod
    def fit(cls, images: Sequence[Keypoints]) -> Vocabulary:
        from sklearn.cluster import KMeans  # It takes a second to import, and most maps never need it.

        distinct = np.unique(np.vstack([each.descriptors for each in images]), axis=0)
        samples = np.random.default_rng(0).permutation(rooted(distinct))
        if not len(samples):
            return cls(np.ones((1, LENGTH), np.float32))
        first = samples[: min(WORDS, 1 + len(samples) // 4)]
        return cls(unit(KMeans(len(first), init=first, n_init=1, max_iter=ROUNDS).fit(samples).cluster_centers_))

    def cosines(self, found: Keypoints) -> Floats:
        return np.asarray(rooted(found.descriptors) @ self.centres.T)

    def words(self, found: Keypoints) -> Words:
        return Words(found.positions, found.angles, self.cosines(found).argmax(axis=1).astype(np.int16))


def agreeing(first: Words, second: Words) -> int:
    """How many different words two images share that have all moved alike."""
    ours, theirs = np.nonzero(first.words[:, None] == second.words)
    is_upright = np.cos(first.angles[ours] - second.angles[theirs]) > SAME_TURN
    ours, theirs = ours[is_upright], theirs[is_upright]
    return len(np.unique(first.words[ours[moved_alike(first.positions[ours] - second.positions[theirs])]]))


def moved_alike(shifts: Floats) -> Ints:
    """The largest group of displacements that are all near one of them."""
    if not len(shifts):
        return np.empty(0, np.intp)
    across, down = (np.abs(axis[:, None] - axis) < most for axis, most in zip(shifts.T, SAME_SHIFT, strict=True))
    is_near = across & down
    return np.flatnonzero(is_near[is_near.sum(axis=1).argmax()])
