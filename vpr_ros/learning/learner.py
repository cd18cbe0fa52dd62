"""Write lessons into a map, which keeps only so much for each keyframe."""

from __future__ import annotations

import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.descriptors import grids
from vpr_ros.descriptors.contract import KINDS
from vpr_ros.errors import MapError
from vpr_ros.landmarks.scene import HISTORY, Scene
from vpr_ros.landmarks.scenes import Scenes
from vpr_ros.learning.drives import Drive
from vpr_ros.learning.lessons import Lesson
from vpr_ros.route.access import failures_reported
from vpr_ros.route.derived import Derived
from vpr_ros.route.draft import Draft
from vpr_ros.route.features import store_vocabulary
from vpr_ros.route.file import RECORDED, MapFile
from vpr_ros.route.schema import TAUGHT

APPEARANCES, VISITS = 3, 3  # That a keyframe keeps of its learned ones.
SHORTEST_LAP = 20  # Keyframes.


class Learner:
    """The map's only writer until it is closed. Each pass over the route is a drive of its own."""

    def __init__(self, path: Path, identity: tuple[int, bytes], name: str) -> None:
        """`identity` is that of the map which the lessons are for."""
        self._draft, self._name = Draft(path), name
        with ExitStack() as on_failure:
            on_failure.callback(self._draft.close)
            file = MapFile.open(path)
            if file.identity() != identity:
                raise MapError(f"{path} has been recorded anew or continued since it was opened")
            self._model = Derived(file).model
            self._has_pictures = bool(file.pictures(0))
            on_failure.pop_all()
        self._scenes: Scenes | None = None
        self._drive = 0
        self._taught: dict[int, int] = {}  # This drive's keyframes, each with how many came before it.

    def add(self, lesson: Lesson) -> Drive | None:
        """Returns the drive before, if this lesson starts another."""
        is_next_lap = len(self._taught) - self._taught.get(lesson.keyframe, len(self._taught)) >= SHORTEST_LAP
        saved = self.save() if is_next_lap and lesson.thumbnail is not None else None
        if lesson.keyframe in self._taught or (lesson.thumbnail is None and not self._taught):
            return saved
        with failures_reported(self._draft.path):
            if not self._taught:
                self._begin()
            self._put("visits", lesson.keyframe, self._drive, lesson.fit)
            self._displace("visits", lesson.keyframe, self._drives("visits", lesson.keyframe)[VISITS:])
            if lesson.thumbnail is not None:
                self._taught[lesson.keyframe] = len(self._taught)
                self._learn_landmarks(lesson.keyframe, lesson.thumbnail)
            if lesson.grids:
                self._learn_appearance(lesson)
        return saved

    def save(self) -> Drive | None:
        """End the drive. Until then the map is as it was, and without a lesson it stays so."""
        if not self._taught:
            return None
        drive, self._taught = Drive(self._drive, self._name, time.time(), len(self._taught)), {}
        with failures_reported(self._draft.path):
            self._draft.file.db.execute("INSERT INTO drives VALUES (?, ?, ?, ?)", drive)
            self._draft.publish()
        return drive

    def close(self) -> None:
        self._draft.close()

    def _begin(self) -> None:
        file = self._draft.file
        (self._drive,) = file.db.execute("SELECT coalesce(max(id), 0) + 1 FROM drives").fetchone()
        for table in TAUGHT:  # They were kept only so that the last drive could be undone.
            file.db.execute(f"DELETE FROM {table} WHERE is_displaced")
        if self._has_pictures:
            self._scenes = Scenes(file)
            store_vocabulary(file, self._scenes.vocabulary)

    def _learn_appearance(self, lesson: Lesson) -> None:
        """Where there is no room, the one goes that the recording or a newer one resembles most."""
        self._put("learned", lesson.keyframe, self._drive, lesson.turn, lesson.grids)
        if len(drives := [RECORDED, *self._drives("learned", lesson.keyframe)]) <= 1 + APPEARANCES:
            return
        cells = self._model.whitened(self._draft.file.grids([lesson.keyframe] * len(drives), drives))["hog"]
        likeness = [
            grids.similarities(grids.shifted(cells[at], KINDS["hog"].reach), cells[:at]).max()
            for at in range(1, len(drives))
        ]
        self._displace("learned", lesson.keyframe, [drives[1 + int(np.argmax(likeness))]])

    def _learn_landmarks(self, keyframe: int, image: Image) -> None:
        if not self._scenes:
            return
        if not (history := self._scenes.learned(keyframe)):
            history = [self._scenes.recorded(keyframe)]
            self._put("sightings", keyframe, RECORDED, history[0].tobytes())
        scene = Scene(history).with_sighting(self._scenes.sighting(image))
        self._put("sightings", keyframe, self._drive, scene.sightings[0].tobytes())
        self._displace("sightings", keyframe, self._drives("sightings", keyframe)[HISTORY:])

    def _put(self, table: str, keyframe: int, drive: int, *values: float | bytes) -> None:
        self._draft.file.db.execute(
            f"REPLACE INTO {table} VALUES (?, ?, 0{', ?' * len(values)})", (keyframe, drive, *values)
        )

    def _drives(self, table: str, keyframe: int) -> list[int]:
        """The newest first."""
        query = f"SELECT drive FROM {table} WHERE keyframe = ? AND NOT is_displaced ORDER BY drive DESC"
        return [drive for (drive,) in self._draft.file.db.execute(query, (keyframe,))]

    def _displace(self, table: str, keyframe: int, drives: list[int]) -> None:
        statement = f"UPDATE {table} SET is_displaced = 1 WHERE keyframe = ? AND drive = ?"
        self._draft.file.db.executemany(statement, [(keyframe, drive) for drive in drives])
