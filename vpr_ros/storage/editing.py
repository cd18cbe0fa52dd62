"""Change a finished map: its waypoints and links in place, and its learned drives in a copy."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from vpr_ros.errors import MapError
from vpr_ros.storage.access import check_writable, claimed, damage_reported, failures_reported
from vpr_ros.storage.file import LearnedDrive, MapFile, checked_name, checksum
from vpr_ros.storage.schema import DERIVED_VERSION, DRIVE_TABLES

Row = tuple[str, tuple[Any, ...]]  # An SQL statement and its values.
Link = tuple[int, int, float]  # A keyframe, an earlier one, and how well they agree.


@contextmanager
def edited(path: Path) -> Iterator[MapFile]:
    """As the map's only writer, and all or nothing."""
    with claimed(path), closing(MapFile.open(path, writable=True)) as file, damage_reported(path), file.db:
        yield file


def edit_waypoint(path: Path, name: str, keyframe: int | None) -> None:
    """Add a waypoint or, with no keyframe, remove one."""
    with edited(path) as file:
        if keyframe is None:
            if not file.db.execute("DELETE FROM waypoints WHERE name = ?", (name,)).rowcount:
                raise MapError(f"{path} has no waypoint {name!r}")
        elif not 0 <= keyframe < file.count():
            raise MapError(f"{path} has the keyframes 0 to {file.count() - 1}, not {keyframe}")
        else:
            file.db.execute(*waypoint_row(name, keyframe, file.waypoints()))


def replace_links(file: MapFile, links: Iterable[Link]) -> None:
    for row in [("DELETE FROM links", ()), *link_rows(links)]:
        file.db.execute(*row)


def store_derived(file: MapFile, rows: list[tuple[str, int, bytes]], replace_all: bool) -> None:
    """Each row has a name, the number of keyframes that it is for, and its data."""
    added = [(DERIVED_VERSION, name, keyframes, checksum(data) + data) for name, keyframes, data in rows]
    with file.db:
        if replace_all:
            file.db.execute("DELETE FROM derived")
        file.db.executemany("REPLACE INTO derived VALUES (?, ?, ?, ?)", added)


def waypoint_row(name: str, keyframe: int, existing: dict[str, int]) -> Row:
    if checked_name(name, "waypoint") in existing:
        raise MapError(f"the waypoint {name!r} exists already, at keyframe {existing[name]}")
    return "INSERT INTO waypoints VALUES (?, ?)", (name, keyframe)


def link_rows(links: Iterable[Link]) -> list[Row]:
    return [("INSERT OR REPLACE INTO links VALUES (?, ?, ?)", link) for link in links]


class Draft:
    """A copy that is changed and then takes the map's place. It is the map's only writer until it is closed.

    Whoever has the map open goes on reading the old file and never waits, and a kill leaves the old map whole.
    """

    def __init__(self, path: Path, derive: Callable[[MapFile], None]) -> None:
        """`derive` brings the derived rows up to date."""
        self.path, self._derive = path.resolve(), derive
        self._copy = self.path.with_name(f".{self.path.name}.draft")
        self._file: MapFile | None = None
        MapFile.open(path).close()  # That rolls back what a killed recorder left.
        check_writable(path)
        self._claim = ExitStack()
        self._status = self._claim.enter_context(claimed(self.path))

    @property
    def file(self) -> MapFile:
        """The copy, which is made when it is first asked for."""
        if self._file is None:
            with failures_reported(self.path):
                shutil.copy(self.path, self._copy)
                self._file = MapFile.open(self._copy, writable=True)
                self._file.db.execute("PRAGMA journal_mode = MEMORY")  # A draft is never recovered.
        return self._file

    def begin_drive(self) -> int:
        """Returns its number."""
        for table in DRIVE_TABLES:  # They were kept only so that the last drive could be undone.
            self.file.db.execute(f"DELETE FROM {table} WHERE is_displaced")
        return int(self.file.db.execute("SELECT coalesce(max(id), 0) + 1 FROM drives").fetchone()[0])

    def put(self, table: str, keyframe: int, drive: int, *values: float | bytes) -> list[int]:
        """Into one of the DRIVE_TABLES. Returns the drives that the keyframe has there now, the newest first."""
        self.file.db.execute(f"REPLACE INTO {table} VALUES (?, ?, 0{', ?' * len(values)})", (keyframe, drive, *values))
        query = f"SELECT drive FROM {table} WHERE keyframe = ? AND NOT is_displaced ORDER BY drive DESC"
        return [each for (each,) in self.file.db.execute(query, (keyframe,))]

    def displace(self, table: str, keyframe: int, drives: list[int]) -> None:
        statement = f"UPDATE {table} SET is_displaced = 1 WHERE keyframe = ? AND drive = ?"
        self.file.db.executemany(statement, [(keyframe, drive) for drive in drives])

    def put_vocabulary(self, centres: bytes) -> None:
        self.file.db.execute("INSERT OR IGNORE INTO vocabulary VALUES (0, ?)", (centres,))

    def end_drive(self, drive: LearnedDrive) -> None:
        self.file.db.execute("INSERT INTO drives VALUES (?, ?, ?, ?)", drive)

    def remove_drive(self, number: int, restore_displaced: bool) -> None:
        self.file.db.execute("DELETE FROM drives WHERE id = ?", (number,))
        for table in DRIVE_TABLES:
            self.file.db.execute(f"DELETE FROM {table} WHERE drive = ?", (number,))
            self.file.db.execute(f"UPDATE {table} SET is_displaced = 0 WHERE is_displaced AND ?", (restore_displaced,))

    def publish(self) -> None:
        with failures_reported(self.path), closing(self.file), ExitStack() as claim:
            self._derive(self.file)
            status = claim.enter_context(claimed(self._copy))
            if not os.path.samestat(self._status, self.path.stat()):
                raise MapError(f"{self.path} has been replaced meanwhile, and is left as it is")
            self._copy.replace(self.path)
            self._claim.close()
            self._file, self._claim, self._status = None, claim.pop_all(), status

    def close(self) -> None:
        """What has not been published is dropped."""
        with self._claim:
            if self._file:
                self._file.close()
            self._copy.unlink(missing_ok=True)
