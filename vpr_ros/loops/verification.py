"""Whether two keyframes show one place, by their local structure. Similarity alone finds too many that do not."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors import grids
from vpr_ros.descriptors.contract import descriptor
from vpr_ros.descriptors.patches import patches_of, verify
from vpr_ros.landmarks import words

BACKGROUND_PAIRS = 60
FEWEST_WORDS, WORDS_OVER_BACKGROUND = 8, 3.0
LEAST_AGREEMENT, AGREEMENT_OVER_BACKGROUND = 0.35, 0.17


class LoopVerifier(Protocol):
    def best(self, place: int, others: Ints) -> tuple[int, float]:
        """The one of the others that fits best, and how well: from 1 upwards they are the same place."""


def shuffled_pairs(places: Ints) -> list[list[int]]:
    pairs: list[list[int]] = np.random.default_rng(0).choice(places, (BACKGROUND_PAIRS, 2)).tolist()
    return pairs


class WordVerifier:
    def __init__(self, scenes: Sequence[words.Words], vectors: Floats) -> None:
        self._scenes, self._vectors = scenes, vectors
        background = [
            words.agreeing(scenes[one], scenes[other]) for one, other in shuffled_pairs(np.arange(len(scenes)))
        ]
        self._enough = max(FEWEST_WORDS, WORDS_OVER_BACKGROUND * float(np.median(background)))

    def best(self, place: int, others: Ints) -> tuple[int, float]:
        likeliest = others[np.argsort(self._vectors[others] @ self._vectors[place])[-2:]].tolist()
        count, other = max((words.agreeing(self._scenes[place], self._scenes[each]), each) for each in likeliest)
        return other, count / self._enough


class CellVerifier:
    """By the localizer's fit of HOG's patches, which every map has."""

    def __init__(self, centred_cells: Callable[[Ints], Floats], places: Ints) -> None:
        self._cells = centred_cells
        pairs = (centred_cells(np.array(pair)) for pair in shuffled_pairs(places))
        background = [_agreement(one, other) for one, other in pairs]
        self._background = float(np.median(background))
        self._margin = max(LEAST_AGREEMENT - self._background, AGREEMENT_OVER_BACKGROUND)

    def best(self, place: int, others: Ints) -> tuple[int, float]:
        cells = self._cells(np.append(place, others))
        units = grids.unit(cells[1:].reshape(len(others), -1))
        best = int(grids.similarities(grids.shifted(cells[0], descriptor("hog").max_shift), units).argmax())
        return int(others[best]), (_agreement(cells[0], cells[1 + best]) - self._background) / self._margin


def _agreement(one: Floats, other: Floats) -> float:
    """The root of the share of inliers, whose noise is about the same at any level."""
    return math.sqrt(verify({"hog": one}, patches_of({"hog": other})).inliers)
