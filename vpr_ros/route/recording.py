"""Write keyframes into a map: as a route is recorded, or from another map with other descriptors."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from vpr_ros.arrays import Floats, Image
from vpr_ros.descriptors.registry import DescriptorSpec
from vpr_ros.errors import MapError
from vpr_ros.frontend.describer import Describer, preprocess
from vpr_ros.poses.association import PoseAssociator
from vpr_ros.poses.pose import Pose
from vpr_ros.poses.reading import Reading
from vpr_ros.route.derived import derive
from vpr_ros.settings import MapperSettings
from vpr_ros.storage.access import damage_reported
from vpr_ros.storage.file import MOST_KEYFRAMES, Header, MapFile, checked_name
from vpr_ros.storage.writer import Keyframe, MapWriter

FIRST_NAME = "route"


class Recording:
    """Numbers one route's keyframes, and gives them their poses and waypoints."""

    def __init__(self, writer: MapWriter, name: str) -> None:
        self._writer, file = writer, writer.file
        with damage_reported(writer.path):
            routes, self._waypoints = (file.routes(), file.waypoints()) if file else ([], {})
            self.count = self._first = file.count() if file else 0
            names = [route.name for route in routes]
            last = file.keyframes(self.count - 1, self.count) if file else []
            last_name = names[last[0][0]] if last else FIRST_NAME
            self.name = checked_name(name, "route") if name else last_name
            self._number = names.index(self.name) if self.name in names else len(routes)
            frame = routes[self._number].frame if self.name in names else None
            self._earlier, last_pose = (
                (file.keyframes_of(self._number), file.last_pose(self._number)) if file else ([], None)
            )
        self.last_keyframe = max(self._earlier, default=None)
        datum = next((route.frame.datum for route in routes if route.frame and route.frame.datum), None)
        self._associator = PoseAssociator(frame, last_pose, datum)
        self.poses: list[Pose] = []  # Those stored by this recording.

    @property
    def added(self) -> int:
        """The number of keyframes from this recording."""
        return self.count - self._first

    @property
    def has_poses(self) -> bool:
        return self._associator.frame is not None

    def add_keyframe(self, header: Header, keyframe: Keyframe) -> int:
        if (index := self.count) >= MOST_KEYFRAMES:
            raise MapError(
                f"{self._writer.path} has reached the limit of {MOST_KEYFRAMES:,} keyframes; start another map"
            )
        self._writer.add_keyframe(header, index, (self._number, self.name), keyframe)
        self.count, self.last_keyframe = index + 1, index
        self._associator.expect(index, keyframe.stamp)
        self.store_poses()
        return index

    def add_pose(self, reading: Reading) -> None:
        self._associator.take(reading)
        self.store_poses()

    def store_poses(self, is_last: bool = False) -> None:
        associated, frame = self._associator.settle(is_last), self._associator.frame
        if associated and frame:
            self._writer.add_poses(self._number, frame, associated)
            self.poses += [pose for _, pose, _ in associated]

    def add_waypoint(self, name: str) -> int:
        """Name the route's last keyframe, and return its index."""
        if self.last_keyframe is None:
            raise MapError(f"there is no keyframe yet to call {name!r}")
        self._writer.add_waypoint(name, self.last_keyframe, self._waypoints)
        self._waypoints[name] = self.last_keyframe
        return self.last_keyframe

    def so_far(self, most: int) -> tuple[list[int], Floats]:
        """The keyframes of a route that is being continued, and the cells of the first so many."""
        file = self._writer.file
        return list(self._earlier), file.grids(self._earlier[:most])["hog"] if file else np.empty(0)


def redescribe(old: MapFile, path: Path, settings: MapperSettings) -> Iterator[int]:
    """Write the new map from the old one's pictures, and yield each keyframe as it is done."""
    if settings.append or (path.exists() and path.samefile(old.path)):
        raise MapError(f"a map is described anew into a file of its own, not appended or written over {old.path}")
    describer = Describer(replace(DescriptorSpec.named(settings.descriptor), mask=old.header.descriptor.mask), settings)
    keyframes = range(old.count())
    grids = (describer.describe(preprocess(describer.masked(pictures_of(old, each)))) for each in keyframes)
    with closing(MapWriter(path, derive, settings.overwrite, append=False)) as writer:
        yield from writer.copy(old, keyframes, describer.spec, grids, settings.pictures)


def pictures_of(file: MapFile, keyframe: int) -> list[Image]:
    if not (pictures := file.pictures(keyframe)):
        raise MapError(
            f"{file.path} was recorded without pictures at keyframe {keyframe}, so it cannot be described anew"
        )
    return pictures
