"""The similarity matrix of a drive and a map, at a size that can be drawn."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.descriptors.contract import Grids
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import retrieval
from vpr_ros.tracking.normalization import Normalizer
from vpr_ros.tracking.retrieval import Retriever

MOST_FRAMES, MOST_PLACES = 400, 400


class SimilarityMatrix:
    """Keeps every `stride`th frame, and the best of each run of keyframes, by the codes that retrieval uses."""

    def __init__(self, route_map: RouteMap, expected_frames: int) -> None:
        self._map, self._normalizer, self._retriever = route_map, Normalizer(), Retriever(route_map)
        self._runs = np.arange(0, len(route_map), -(-len(route_map) // MOST_PLACES))
        self.stride = max(1, -(-expected_frames // MOST_FRAMES))
        self.columns: list[Floats] = []

    def offer(self, frame: int, grids: Callable[[], Grids] | None) -> None:
        if len(self.columns) == 2 * MOST_FRAMES:
            self.columns, self.stride = self.columns[::2], 2 * self.stride
        if frame % self.stride:
            return
        column = np.full(len(self._runs), np.nan)
        if grids:
            queries = self._retriever.queries(self._normalizer.update(self._map.submap_of(0), grids()))
            similarity = retrieval.similarity(queries, self._map.codes)
            column = np.maximum.reduceat((similarity - similarity.mean())[self._map.graph.order], self._runs)
        self.columns.append(column)
