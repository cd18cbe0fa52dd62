"""Write updates into a map, which keeps only so much for each keyframe, and undo a drive."""

from __future__ import annotations

import time
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.descriptors import grids
from vpr_ros.descriptors.contract import descriptor
from vpr_ros.errors import MapError
from vpr_ros.landmarks.map_scenes import CENTRES, MapScenes
from vpr_ros.landmarks.scene import HISTORY, Scene
from vpr_ros.learning.selection import MapUpdate
from vpr_ros.route.derived import Derived, derive
from vpr_ros.storage.access import failures_reported
from vpr_ros.storage.editing import Draft
from vpr_ros.storage.file import RECORDED, Identity, LearnedDrive, MapFile

APPEARANCES, VISITS = 3, 3  # That a keyframe keeps of its learned ones.
SHORTEST_LAP = 20  # Keyframes.


class MapUpdater:
    """The map's only writer until it is closed. Each pass over the route is a drive of its own."""

    def __init__(self, path: Path, identity: Identity, name: str) -> None:
        """`identity` is that of the map which the updates are for."""
        self._draft, self._name = Draft(path, derive), name
        with ExitStack() as on_failure:
            on_failure.callback(self._draft.close)
            file = MapFile.reopen(path, identity)
            self._model = Derived(file).model
            self._has_pictures = bool(file.pictures(0))
            on_failure.pop_all()
        self._scenes: MapScenes | None = None
        self._drive = 0
        self._taught: dict[int, int] = {}  # This drive's keyframes, each with how many came before it.

    def add(self, update: MapUpdate) -> LearnedDrive | None:
        """Returns the drive before, if this update starts another."""
        is_next_lap = len(self._taught) - self._taught.get(update.keyframe, len(self._taught)) >= SHORTEST_LAP
        saved = self.save() if is_next_lap and update.thumbnail is not None else None
        if update.keyframe in self._taught or (update.thumbnail is None and not self._taught):
            return saved
        with failures_reported(self._draft.path):
            if not self._taught:
                self._begin()
            drives = self._draft.put("visits", update.keyframe, self._drive, update.fit)
            self._draft.displace("visits", update.keyframe, drives[VISITS:])
            if update.thumbnail is not None:
                self._taught[update.keyframe] = len(self._taught)
                self._learn_landmarks(update.keyframe, update.thumbnail)
            if update.grids:
                self._learn_appearance(update)
        return saved

    def save(self) -> LearnedDrive | None:
        """End the drive. Until then the map is as it was, and without an update it stays so."""
        if not self._taught:
            return None
        drive, self._taught = LearnedDrive(self._drive, self._name, time.time(), len(self._taught)), {}
        with failures_reported(self._draft.path):
            self._draft.end_drive(drive)
            self._draft.publish()
        return drive

    def close(self) -> None:
        self._draft.close()

    def _begin(self) -> None:
        self._drive = self._draft.begin_drive()
        if self._has_pictures:
            self._scenes = MapScenes(self._draft.file)
            self._draft.put_vocabulary(self._scenes.vocabulary.centres.astype(CENTRES.base).tobytes())

    def _learn_appearance(self, update: MapUpdate) -> None:
        """Where there is no room, the most redundant one is dropped."""
        drives = [RECORDED, *self._draft.put("learned", update.keyframe, self._drive, update.turn, update.grids)]
        if len(drives) <= 1 + APPEARANCES:
            return
        cells = self._model.whitened(self._draft.file.grids([update.keyframe] * len(drives), drives))["hog"]
        similarity = [
            grids.similarities(grids.shifted(cells[at], descriptor("hog").max_shift), cells[:at]).max()
            for at in range(1, len(drives))
        ]
        self._draft.displace("learned", update.keyframe, [drives[1 + int(np.argmax(similarity))]])

    def _learn_landmarks(self, keyframe: int, image: Image) -> None:
        if not self._scenes:
            return
        if not (history := self._scenes.learned(keyframe)):
            history = [self._scenes.recorded(keyframe)]
            self._draft.put("sightings", keyframe, RECORDED, history[0].tobytes())
        scene = Scene(history).with_observation(self._scenes.observation(image))
        drives = self._draft.put("sightings", keyframe, self._drive, scene.observations[0].tobytes())
        self._draft.displace("sightings", keyframe, drives[HISTORY:])


def undo(path: Path, number: int | None) -> LearnedDrive:
    """By default the newest drive, which also brings back all that it displaced."""
    with closing(Draft(path, derive)) as draft, failures_reported(path):
        drives = {drive.number: drive for drive in draft.file.drives()}
        if (drive := drives.get(max(drives, default=0) if number is None else number)) is None:
            raise MapError(f"{path} has learned no drive{'' if number is None else f' {number}'}")
        draft.remove_drive(drive.number, restore_displaced=drive.number == max(drives))
        draft.publish()
    return drive
