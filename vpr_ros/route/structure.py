"""The points of a map's keyframes. They are made from its pictures when they are first needed."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.descriptors import hog
from vpr_ros.errors import MapError
from vpr_ros.frontend.mask import Mask
from vpr_ros.geometry.camera import Pinhole
from vpr_ros.geometry.depth import Points, points_of
from vpr_ros.route.graph import Graph
from vpr_ros.storage.file import MapFile

CACHED = 256  # Keyframes.


class Structure:
    """As the first camera saw it."""

    def __init__(self, file: MapFile, graph: Graph) -> None:
        self._file, self._graph = file, graph
        self.camera, self._mask = Pinhole.of(*file.header.sizes[0]), Mask(file.header.descriptor.mask)
        self.points, self._thumbnail = lru_cache(CACHED)(self._triangulated), lru_cache(CACHED)(self._read)

    def _triangulated(self, keyframe: int) -> Points | None:
        """None without pictures. From behind, a camera that looks ahead has seen all of the points, so that is best."""
        side = next((each for each in (-1, 1) if self._graph.is_joined(keyframe, each)), 0)
        own, other = map(self._thumbnail, self._graph.ahead(np.array([keyframe]), np.array([0, side]))[0].tolist())
        if own is None or other is None:
            return None
        points = points_of(own, other, self.camera)
        return points._replace(step=side * points.step)  # So that it leads onward.

    def _read(self, keyframe: int) -> Image | None:
        try:
            pictures = self._file.pictures(keyframe)
        except MapError:  # A damaged picture must not stop a robot whose grids are whole. `vpr check` reports it.
            return None
        return hog.thumbnail(self._mask.apply(pictures[0], 0, len(pictures))) if pictures else None
