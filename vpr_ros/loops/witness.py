"""Whether two keyframes show one place, by their local structure. Similarity alone finds too many that do not."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors import grids, words
from vpr_ros.descriptors.contract import KINDS

CHANCE_PAIRS = 60
FEWEST_WORDS, WORDS_OVER_CHANCE = 8, 3.0
LEAST_AGREEMENT, AGREEMENT_OVER_CHANCE = 0.42, 0.18


class Witness(Protocol):
    def best(self, place: int, others: Ints) -> tuple[int, float]:
        """The one of the others that fits best, and how well: from 1 upwards they are the same place."""


def shuffled_pairs(places: Ints) -> list[list[int]]:
    pairs: list[list[int]] = np.random.default_rng(0).choice(places, (CHANCE_PAIRS, 2)).tolist()
    return pairs


class WordWitness:
    def __init__(self, scenes: Sequence[words.Words], vectors: Floats) -> None:
        self._scenes, self._vectors = scenes, vectors
        chance = [words.agreeing(scenes[one], scenes[other]) for one, other in shuffled_pairs(np.arange(len(scenes)))]
        self._enough = max(FEWEST_WORDS, WORDS_OVER_CHANCE * float(np.median(chance)))

    def best(self, place: int, others: Ints) -> tuple[int, float]:
        likeliest = others[np.argsort(self._vectors[others] @ self._vectors[place])[-2:]].tolist()
        count, other = max((words.agreeing(self._scenes[place], self._scenes[each]), each) for each in likeliest)
        return other, count / self._enough


class CellWitness:
    """By HOG's cells, which every map has."""

    def __init__(self, centred_cells: Callable[[Ints], Floats], places: Ints) -> None:
        self._cells = centred_cells
        pairs = (centred_cells(np.array(pair)) for pair in shuffled_pairs(places))
        chance = [grids.agreement(one, other, KINDS["hog"].patch) for one, other in pairs]
        self._chance = float(np.median(chance))
        self._margin = max(LEAST_AGREEMENT - self._chance, AGREEMENT_OVER_CHANCE)

    def best(self, place: int, others: Ints) -> tuple[int, float]:
        cells = self._cells(np.append(place, others))
        units = grids.unit(cells[1:].reshape(len(others), -1))
        best = int(grids.similarities(grids.shifted(cells[0], KINDS["hog"].reach), units).argmax())
        agreement = grids.agreement(cells[0], cells[1 + best], KINDS["hog"].patch)
        return int(others[best]), (agreement - self._chance) / self._margin
