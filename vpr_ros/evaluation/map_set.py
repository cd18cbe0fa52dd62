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
from vpr_ros.descriptors.registry import DescriptorSpec
from vpr_ros.errors import MapError
from vpr_ros.evaluation.disk_list import DiskList
from vpr_ros.evaluation.shared_describer import Parts, SharedDescriber, parts_of
from vpr_ros.mapper import Mapper
from vpr_ros.poses.reading import Reading
from vpr_ros.route.derived import derive
from vpr_ros.route.recording import pictures_of
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import DescriberSettings, MapperSettings
from vpr_ros.sources.pose_source import with_poses
from vpr_ros.sources.source import Frame
from vpr_ros.storage.writer import MapWriter


class MapSet:
    """`base` has the pictures and the poses. The other maps are written into a scratch folder."""

    def __init__(self, base: RouteMap, describer: SharedDescriber, added: DiskList[Parts], folder: Path) -> None:
        self.base, self.describer, self.folder = base, describer, folder
        self._added, self._numbers = added, count()

    @classmethod
    def of_map(cls, base: RouteMap, descriptors: Sequence[str], settings: DescriberSettings, folder: Path) -> MapSet:
        """What the map lacks is described from its pictures."""
        own = base.header.descriptor
        specs = [replace(DescriptorSpec.named(name), mask=own.mask) for name in descriptors] or [own]
        describer = SharedDescriber([own if each.name == own.name else each for each in specs], settings)
        added, lacking = DiskList[Parts](folder), describer.lacking(own)
        for keyframe in range(len(base) if lacking else 0):
            added.append(describer.describe(describer.masked(pictures_of(base.file, keyframe)), lacking))
        return cls(base, describer, added, folder)

    @classmethod
    def of_recording(
        cls,
        frames: Iterable[Frame],
        readings: Iterable[Reading],
        descriptors: Sequence[str],
        settings: DescriberSettings,
        folder: Path,
    ) -> MapSet:
        describer = SharedDescriber([DescriptorSpec.named(name) for name in descriptors or ["hog"]], settings)
        added, lacking, path = DiskList[Parts](folder), describer.lacking(DescriptorSpec("hog")), folder / "base.vprmap"
        with Mapper(path, MapperSettings(ignore=settings.ignore)) as mapper:
            for frame in with_poses(frames, readings, mapper.add_pose):
                if frame.images and mapper.add(frame.images, frame.stamp, frame.number) is not None:
                    added.append(describer.describe(describer.masked(frame.images), lacking))
        if not mapper.keyframes:
            raise MapError("the first recording gives no keyframes: all its frames are bad, black, covered or blank")
        return cls(RouteMap.open(path), describer, added, folder)

    def open(self, descriptor: str, kept: Ints | None = None) -> RouteMap:
        """The map of one descriptor, perhaps with only some of the keyframes."""
        base, spec = self.base, self.describer.specs[descriptor]
        if kept is None and spec == base.header.descriptor:
            return base

        def grids_of(keyframe: int) -> Grids:
            stored = {name: stack[0] for name, stack in base.file.grids([keyframe]).items()}
            added = self._added[keyframe] if self._added else {}
            return self.describer.grids(descriptor, {**parts_of(stored, base.header.descriptor), **added})

        path = self.folder / f"{next(self._numbers)}.vprmap"
        keyframes = range(len(base)) if kept is None else kept.tolist()
        with closing(MapWriter(path, derive, overwrite=False, append=False)) as writer:
            deque(writer.copy(base.file, keyframes, spec, map(grids_of, keyframes), with_pictures=True), maxlen=0)
        return RouteMap.open(path)
