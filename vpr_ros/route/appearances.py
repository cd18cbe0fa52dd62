"""The ways in which a map's keyframes have looked."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors.contract import Grids
from vpr_ros.route.appearance_model import AppearanceModel
from vpr_ros.storage.file import RECORDED, MapFile

CACHED = 1536
FEW, READ_AHEAD = 2, 7  # A robot on its way lacks only a few at a time, and reading costs less in bulk.


class Appearances:
    """A recorded appearance has its keyframe's number. Those that drives have added are numbered on from there."""

    def __init__(self, file: MapFile, model: AppearanceModel, recorded: int, learned: Floats) -> None:
        """`learned` is a table from `Derived`."""
        self._file, self._model, self._recorded, self.learned = file, model, recorded, learned
        self._keyframes = learned["keyframe"].copy()
        self._cache: dict[int, Grids] = {}

    def added_to(self, keyframes: list[int]) -> list[tuple[int, int]]:
        """Each keyframe with each of its learned appearances."""
        if not len(self.learned):
            return []
        firsts, ends = (
            self._recorded + np.searchsorted(self._keyframes, keyframes, side) for side in ("left", "right")
        )
        return [
            (keyframe, each) for keyframe, *span in zip(keyframes, firsts, ends, strict=True) for each in range(*span)
        ]

    def turn(self, appearance: int) -> float:
        """The heading that its camera had against the recorded one."""
        return 0.0 if appearance < self._recorded else float(self.learned["turn"][appearance - self._recorded])

    def grids(self, appearances: Ints) -> Grids:
        """For each descriptor, their whitened grids in one stack."""
        wanted = appearances.tolist()
        if len(self._cache) > CACHED:
            self._cache = dict(list(self._cache.items())[CACHED // 2 :])
        if missing := [each for each in wanted if each not in self._cache]:
            missing += self._coming(max(missing)) if len(missing) <= FEW else []
            stacks = self._model.whitened(self._file.grids(*zip(*map(self._origin, missing), strict=True)))
            for at, each in enumerate(missing):
                self._cache[each] = {name: stack[at] for name, stack in stacks.items()}
        return {name: np.array([self._cache[each][name] for each in wanted]) for name in self._model.whitening}

    def each(self, appearances: Ints) -> list[Grids]:
        stacks = self.grids(appearances)
        return [{name: stack[at] for name, stack in stacks.items()} for at in range(len(appearances))]

    def _coming(self, last: int) -> list[int]:
        end = min(last + 1 + READ_AHEAD, self._recorded + len(self.learned))
        return [each for each in range(last + 1, end) if each not in self._cache]

    def _origin(self, appearance: int) -> tuple[int, int]:
        if appearance < self._recorded:
            return appearance, RECORDED
        row = self.learned[appearance - self._recorded]
        return row["keyframe"], row["drive"]
