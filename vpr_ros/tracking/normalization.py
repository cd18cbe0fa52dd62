"""Mean normalization and PCA whitening, which take light, season and what all places share out of a view."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.descriptors import grids
from vpr_ros.descriptors.contract import Grids, descriptor
from vpr_ros.route.submap import Submap
from vpr_ros.tracking import tuning


class View(NamedTuple):
    """A frame's grids, ready to be compared with the keyframes of a submap."""

    submap: Submap
    centred: Grids
    grids: Grids  # Whitened too.
    shifts: Grids  # Those under each shift.
    overlap: float = 0.0  # The cosine with the previous view.

    def cosine(self, cells: Floats) -> float:
        return float(grids.similarities(self.shifts["hog"], cells[None])[0])


class Normalizer:
    """Subtracts the running mean of the drive, which starts as that of whichever submap is in use."""

    def __init__(self) -> None:
        self._sums: Grids = {}  # The drive's part of the mean.
        self._map_share, self._weight = 1.0, tuning.MAP_MEAN_WEIGHT
        self._previous: View | None = None

    def update(self, submap: Submap, described: Grids) -> View:
        view = self.normalized(submap, described)
        self._previous = view._replace(overlap=view.cosine(self._previous.grids["hog"])) if self._previous else view
        self._weight = min(self._weight + 1, tuning.LONGEST_MEMORY)
        for name, grid in view.centred.items():
            own_share = self._map_share / self._weight * submap.model.whitening[name].mean
            self._sums[name] = self._sums.get(name, 0) + grid / self._weight + own_share
        self._map_share -= self._map_share / self._weight
        return self._previous

    def normalized(self, submap: Submap, described: Grids) -> View:
        """Leaves the mean as it is."""
        means = {
            name: self._map_share * each.mean + self._sums.get(name, 0) for name, each in submap.model.whitening.items()
        }
        centred = {name: grid - means[name] for name, grid in described.items()}
        for grid in centred.values():
            grid[np.isnan(grid)] = 0  # A cell that is not seen speaks neither for nor against any place.
        whitened = {name: submap.model.whitening[name].whitened(grid[None])[0] for name, grid in centred.items()}
        shifts = {name: grids.shifted(grid, descriptor(name).max_shift) for name, grid in whitened.items()}
        return View(submap, centred, whitened, shifts)
