"""One route as a map for each descriptor, all with the same keyframes."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

from vpr_ros.arrays import Ints
from vpr_ros.descriptors.contract import Grids
from vpr_ros.descriptors.describer import Recipe
from vpr_ros.errors import MapError
from vpr_ros.evaluation.describers import Describers, Parts, parts_of
from vpr_ros.evaluation.spool import Spool
from vpr_ros.mapper import Mapper
from vpr_ros.poses.reading import Reading
from vpr_ros.route import redescribe
from vpr_ros.route.route_map import RouteMap
from vpr_ros.route.writer import MapWriter
from vpr_ros.settings import DescriberSettings, MapperSettings
from vpr_ros.sources.pose_source import with_poses
from vpr_ros.sources.source import Frame


class Atlas:
    """`base` has the pictures and the poses. The other maps are written into a scratch folder."""

    def __init__(self, base: RouteMap, describers: Describers, added: Spool[Parts], folder: Path) -> None:
        self.base, self.describers, self.folder = base, describers, folder
        self._added, self._numbers = added, count()

    @classmethod
    def of_map(cls, base: RouteMap, descriptors: Sequence[str], settings: DescriberSettings, folder: Path) -> Atlas:
        """What the map lacks is described from its pictures."""
        own = base.header.recipe
        recipes = [replace(Recipe.named(name), mask=own.mask) for name in descriptors] or [own]
        describers = Describers([own if each.name == own.name else each for each in recipes], settings)
        added, lacking = Spool[Parts](folder), describers.lacking(own)
        for keyframe in range(len(base) if lacking else 0):
            added.append(describers.describe(describers.masked(redescribe.pictures_of(base.file, keyframe)), lacking))
        return cls(base, describers, added, folder)

    @classmethod
    def of_recording(
        cls,
        frames: Iterable[Frame],
        readings: Iterable[Reading],
        descriptors: Sequence[str],
        settings: DescriberSettings,
        folder: Path,
    ) -> Atlas:
        describers = Describers([Recipe.named(name) for name in descriptors or ["hog"]], settings)
        added, lacking, path = Spool[Parts](folder), describers.lacking(Recipe("hog")), folder / "base.vprmap"
        with Mapper(path, MapperSettings(ignore=settings.ignore)) as mapper:
            for frame in with_poses(frames, readings, mapper.add_pose):
                if frame.images and mapper.add(frame.images, frame.stamp, frame.number) is not None:
                    added.append(describers.describe(describers.masked(frame.images), lacking))
        if not mapper.keyframes:
            raise MapError("the first recording gives no keyframes: all its frames are bad, black, covered or blank")
        return cls(RouteMap.open(path), describers, added, folder)

    def open(self, descriptor: str, kept: Ints | None = None) -> RouteMap:
        """The map of one descriptor, perhaps with only some of the keyframes."""
        base, recipe = self.base, self.describers.recipes[descriptor]
        if kept is None and recipe == base.header.recipe:
            return base

        def grids_of(keyframe: int) -> Grids:
            stored = {kind: stack[0] for kind, stack in base.file.grids([keyframe]).items()}
            added = self._added[keyframe] if self._added else {}
            return self.describers.grids(descriptor, {**parts_of(stored, base.header.recipe), **added})

        path, keyframes = (
            self.folder / f"{next(self._numbers)}.vprmap",
            range(len(base)) if kept is None else kept.tolist(),
        )
        with closing(MapWriter(path, overwrite=False, append=False)) as writer:
            deque(redescribe.copy(base.file, keyframes, writer, recipe, grids_of, with_pictures=True), maxlen=0)
        return RouteMap.open(path)
