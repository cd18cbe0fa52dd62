"""A recording that is described once, for all descriptors, and can then be played in any order."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache, partial

from vpr_ros import images
from vpr_ros.descriptors import keypoints
from vpr_ros.descriptors.contract import Grids
from vpr_ros.descriptors.describer import Glance
from vpr_ros.evaluation.atlas import Atlas
from vpr_ros.evaluation.describers import HOG, Parts, parts_in, parts_of
from vpr_ros.evaluation.spool import Spool
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import DescriberSettings
from vpr_ros.sources.source import Frame
from vpr_ros.tracking.eye import Eye, Sight

Sights = dict[str, Sight]  # One frame, for each descriptor. A bad frame has none.
Studied = tuple[Glance, Parts]


class Reel:
    def __init__(self, atlas: Atlas, first_map: RouteMap, settings: DescriberSettings, is_replayed: bool) -> None:
        self._describers, self._recipe = atlas.describers, first_map.header.recipe
        self._eye, self._lacking = Eye(first_map, settings), atlas.describers.lacking(self._recipe)
        self._studies = Spool[Studied | None](atlas.folder) if is_replayed else None
        self._pictures, self._thread = Spool[bytes](atlas.folder), ThreadPoolExecutor(1)
        self._storing: Future[None] = self._thread.submit(lambda: None)
        self.stamps: list[float] = []

    def add(self, frame: Frame) -> Sights:
        """Unless the reel will be replayed, a frame is described only when a matcher asks."""
        sights = self.sights(frame)
        self.stamps.append(frame.stamp)
        self._storing.result()
        self._storing = self._thread.submit(self._store, frame)
        if self._studies is not None:
            self._studies.append(_shrunk(*self._studied()) if sights else None)
        return sights

    def sights(self, frame: Frame) -> Sights:
        """Of any frame, which does not become part of the reel."""
        if not frame.images:
            return {}
        with self._describers.stopwatches[HOG].lap():
            sight = self._eye.look(frame.images, frame.stamp)
        self._studied = cache(partial(self._study, sight))
        return self._sights(frame.stamp, sight.glance, self._studied)

    def replay(self, number: int, stamp: float) -> Sights:
        assert self._studies is not None, "only a reel that is to be replayed keeps its descriptors"
        studied = self._studies[number]
        return self._sights(stamp, studied[0], lambda: studied) if studied else {}

    def picture(self, number: int) -> bytes:
        self._storing.result()
        return self._pictures[number]

    def _store(self, frame: Frame) -> None:
        self._pictures.append(images.picture(frame.images[0]) if frame.images else b"")

    def _study(self, sight: Sight) -> Studied:
        part = parts_in(self._recipe)[-1]
        with nullcontext() if part == HOG else self._describers.stopwatches[part].lap():
            glance, grids = sight.study()
        added = self._describers.describe(glance.images, self._lacking)
        return glance, {**parts_of(grids, self._recipe), **glance.as_seen(added)}

    def _sights(self, stamp: float, glance: Glance, studied: Callable[[], Studied]) -> Sights:
        def study(name: str) -> tuple[Glance, Grids]:
            better, parts = studied()
            return better, self._describers.grids(name, parts)

        return {name: Sight(stamp, glance, partial(study, name)) for name in self._describers.recipes}


def _shrunk(glance: Glance, parts: Parts) -> Studied:
    """Of the images, only what landmarks look at."""
    return glance._replace(images=[keypoints.thumbnail(glance.images[0])]), parts
