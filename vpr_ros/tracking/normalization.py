"""Mean normalization and PCA whitening, which take light, season and what all places share out of a view."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.descriptors import grids
from vpr_ros.descriptors.contract import Grids, descriptor
from vpr_ros.route.submap import Submap

MAP_MEAN_WEIGHT, LONGEST_MEMORY = 20, 60  # In views.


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
    """Subtracts the running mean of the drive, which starts as the map's."""

    def __init__(self, submap: Submap) -> None:
        self._means = {name: each.mean.copy() for name, each in submap.model.whitening.items()}
        self._weight = MAP_MEAN_WEIGHT
        self._previous: View | None = None

    def update(self, submap: Submap, described: Grids) -> View:
        view = self.normalized(submap, described)
        self._previous = view._replace(overlap=view.cosine(self._previous.grids["hog"])) if self._previous else view
        self._weight = min(self._weight + 1, LONGEST_MEMORY)
        for name, grid in view.centred.items():
            self._means[name] += grid / self._weight
        return self._previous

    def normalized(self, submap: Submap, described: Grids) -> View:
        """Leaves the mean as it is."""
        centred = {name: grid - self._means[name] for name, grid in described.items()}
        for grid in centred.values():
            grid[np.isnan(grid)] = 0  # A cell that is not seen speaks neither for nor against any place.
        whitened = {name: submap.model.whitening[name].whitened(grid[None])[0] for name, grid in centred.items()}
        shifts = {name: grids.shifted(grid, descriptor(name).max_shift) for name, grid in whitened.items()}
        return View(submap, centred, whitened, shifts)
