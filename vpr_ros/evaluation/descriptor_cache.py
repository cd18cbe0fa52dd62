"""A recording that is described once, for all descriptors, and can then be played in any order."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache, partial

from vpr_ros import images
from vpr_ros.descriptors import keypoints
from vpr_ros.evaluation.disk_list import DiskList
from vpr_ros.evaluation.map_set import MapSet
from vpr_ros.evaluation.shared_describer import HOG, Parts, parts_in, parts_of
from vpr_ros.frontend.describer import PreprocessedFrame
from vpr_ros.frontend.frontend import DescribedFrame, Frontend, Query
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import DescriberSettings
from vpr_ros.sources.source import Frame
from vpr_ros.tracking.retrieval import best_scorer

Queries = dict[str, Query]  # One frame, for each descriptor. A bad frame has none.
Described = tuple[PreprocessedFrame, Parts]


class DescriptorCache:
    def __init__(self, map_set: MapSet, first_map: RouteMap, settings: DescriberSettings, is_replayed: bool) -> None:
        self._describer, self._spec = map_set.describer, first_map.header.descriptor
        self._frontend = Frontend(first_map.header, settings, partial(best_scorer, first_map))
        self._lacking = map_set.describer.lacking(self._spec)
        self._entries = DiskList[Described | None](map_set.folder) if is_replayed else None
        self._pictures, self._thread = DiskList[bytes](map_set.folder), ThreadPoolExecutor(1)
        self._storing: Future[None] = self._thread.submit(lambda: None)
        self.stamps: list[float] = []

    def add(self, frame: Frame) -> Queries:
        """Unless the cache will be replayed, a frame is described only when a matcher asks."""
        queries = self.queries(frame)
        self.stamps.append(frame.stamp)
        self._storing.result()
        self._storing = self._thread.submit(self._store, frame)
        if self._entries is not None:
            self._entries.append(_shrunk(*self._described()) if queries else None)
        return queries

    def queries(self, frame: Frame) -> Queries:
        """Of any frame, which does not become part of the cache."""
        if not frame.images:
            return {}
        with self._describer.stopwatches[HOG].lap():
            query = self._frontend.query(frame.images, frame.stamp)
        self._described = cache(partial(self._describe, query))
        return self._queries(frame.stamp, query.frame, self._described)

    def replay(self, number: int, stamp: float) -> Queries:
        assert self._entries is not None, "only a cache that is to be replayed keeps its descriptors"
        described = self._entries[number]
        return self._queries(stamp, described[0], lambda: described) if described else {}

    def picture(self, number: int) -> bytes:
        self._storing.result()
        return self._pictures[number]

    def _store(self, frame: Frame) -> None:
        self._pictures.append(images.picture(frame.images[0]) if frame.images else b"")

    def _describe(self, query: Query) -> Described:
        part = parts_in(self._spec)[-1]
        with nullcontext() if part == HOG else self._describer.stopwatches[part].lap():
            frame, grids = query.describe()
        added = self._describer.describe(frame.images, self._lacking)
        return frame, {**parts_of(grids, self._spec), **frame.only_visible(added)}

    def _queries(self, stamp: float, frame: PreprocessedFrame, described: Callable[[], Described]) -> Queries:
        def describe(name: str) -> DescribedFrame:
            better, parts = described()
            return DescribedFrame(better, self._describer.grids(name, parts))

        return {name: Query(stamp, frame, partial(describe, name)) for name in self._describer.specs}


def _shrunk(frame: PreprocessedFrame, parts: Parts) -> Described:
    """Of the images, only what landmarks look at."""
    return frame._replace(images=[keypoints.thumbnail(frame.images[0])]), parts
