"""Write a map so that a kill at any moment leaves one that opens."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from vpr_ros.descriptors.contract import Grids
from vpr_ros.descriptors.registry import DescriptorSpec
from vpr_ros.errors import MapError
from vpr_ros.poses.association import Associated
from vpr_ros.poses.reading import PoseFrame
from vpr_ros.storage.access import claimed, damage_reported, failures_reported
from vpr_ros.storage.editing import Link, Row, link_rows, waypoint_row
from vpr_ros.storage.file import Header, MapFile

COMMIT_PERIOD = 0.5  # Seconds.
DERIVE_PERIOD = 4096  # Keyframes.


class Keyframe(NamedTuple):
    frame: int
    stamp: float
    grids: Grids
    jpegs: Sequence[bytes] = ()


class MapWriter:
    """Rows wait in memory, and a thread commits them, so that the camera never waits for the disk.

    A new file appears with its first keyframe. Until then, a map that is to be overwritten stays as it is.
    """

    def __init__(self, path: Path, derive: Callable[[MapFile], None], overwrite: bool, append: bool) -> None:
        """`derive` brings the derived rows up to date."""
        self.path, self._derive, self._existed = path, derive, path.exists()
        self.file: MapFile | None = None
        self._derived_count = self._committed_count = 0
        self._pending: list[Row] = []
        self._pending_lock, self._file_lock = threading.Lock(), threading.Lock()
        self._failure: MapError | None = None
        self._closing = threading.Event()
        self._committer = threading.Thread(target=self._commit_regularly, daemon=True)
        self._check_path(may_exist=overwrite or append)
        with ExitStack() as claims, failures_reported(self.path):
            if path.exists():
                claims.enter_context(claimed(path))
                if append:
                    self._resume()
            self._claims = claims.pop_all()

    def add_keyframe(self, header: Header, index: int, route: tuple[int, str], keyframe: Keyframe) -> None:
        """`route` is its number and its name."""
        rows: list[Row] = [
            ("INSERT OR IGNORE INTO routes VALUES (?, ?, NULL)", route),
            ("INSERT INTO keyframes VALUES (?, ?, ?, ?)", (index, route[0], keyframe.frame, keyframe.stamp)),
            _insertion("appearances", (index, 0, header.packed(keyframe.grids))),
            *(_insertion("pictures", (index, 0, *picture)) for picture in enumerate(keyframe.jpegs)),
        ]
        self._write(rows, header)

    def add_poses(self, route: int, frame: PoseFrame, poses: Associated) -> None:
        named = "UPDATE routes SET frame = ? WHERE id = ? AND frame IS NULL", (json.dumps(asdict(frame)), route)
        self._write([named, *(_insertion("poses", (index, *pose, spread)) for index, pose, spread in poses)])

    def add_waypoint(self, name: str, keyframe: int, existing: dict[str, int]) -> None:
        self._write([waypoint_row(name, keyframe, existing)])

    def add_links(self, links: Iterable[Link]) -> None:
        self._write(link_rows(links))

    def copy(
        self, old: MapFile, keyframes: Sequence[int], spec: DescriptorSpec, grids: Iterable[Grids], with_pictures: bool
    ) -> Iterator[int]:
        """Write these keyframes of another map, numbered from 0 and with these grids. Yields each as it is done."""
        tables = ["poses", "waypoints", "visits", *["pictures", "sightings"] * with_pictures]
        tables += ["learned"] * (spec == old.header.descriptor)  # Those have no pictures to be described from.
        route = "SELECT routes.* FROM routes, keyframes k WHERE routes.id = route AND k.id = ?"
        with damage_reported(old.path):
            for index, (keyframe, own) in enumerate(zip(keyframes, grids, strict=True)):
                header = self.file.header if self.file else Header.of(spec, own, old.header.sizes)
                rows = [
                    ("INSERT OR IGNORE INTO routes VALUES (?, ?, ?)", old.db.execute(route, (keyframe,)).fetchone()),
                    *_renumbered(old, "keyframes", "id", keyframe, index),
                    *(row for table in tables for row in _renumbered(old, table, "keyframe", keyframe, index)),
                    _insertion("appearances", (index, 0, header.packed(own))),
                ]
                self._write(rows, header)
                yield keyframe
            new = {keyframe: index for index, keyframe in enumerate(keyframes)}
            links = old.db.execute("SELECT * FROM links")
            kept = [(new[one], new[other], score) for one, other, score in links if {one, other} <= new.keys()]
            self._write([*link_rows(kept), *_rows(old, "drives"), *_rows(old, "vocabulary") * with_pictures])

    def commit(self, derive: bool = True) -> None:
        if self.file is None:
            return
        with self._file_lock, failures_reported(self.path):
            with self._pending_lock:
                rows = self._pending.copy()
            _execute(self.file, rows)
            with self._pending_lock:
                del self._pending[: len(rows)]
            self._committed_count = self.file.count()
            if derive and self._committed_count > self._derived_count:
                self._derive(self.file)
                self._derived_count = self._committed_count

    def close(self, derive: bool = True) -> None:
        if self._closing.is_set():
            return
        self._closing.set()
        with self._claims:
            if self.file:
                self._claims.callback(self.file.close)
                self._committer.join()
                self.commit(derive)

    def _write(self, rows: list[Row], header: Header | None = None) -> None:
        """Rows of one call are committed together. A new file starts with a header and its first keyframe's rows."""
        if self._closing.is_set():
            raise MapError(f"the map {self.path} has been closed")
        if self._failure:
            raise self._failure
        if self.file is None and header:
            self._create(header, rows)
            return
        with self._pending_lock:
            self._pending += rows

    def _check_path(self, may_exist: bool) -> None:
        if self.path.is_dir():
            raise MapError(f"{self.path} is a folder; a map is one file, such as {self.path / 'route.vprmap'}")
        if self._existed and not may_exist:
            raise MapError(
                f"{self.path} exists; continue it with --append or replace it with --force "
                "(append:=true or overwrite:=true for a node)"
            )
        if not os.access(self.path.parent, os.W_OK):
            raise MapError(f"cannot write {self.path}: its folder is missing or read-only")

    def _create(self, header: Header, rows: list[Row]) -> None:
        draft = self.path.with_name(f".{self.path.name}.{os.getpid()}")
        with failures_reported(self.path):
            try:
                file = MapFile.create(draft, header)
                _execute(file, rows)
                file.close()
                if self.path.exists() and not self._existed:
                    raise MapError(f"another recorder has made {self.path} meanwhile")
                self._claims.enter_context(claimed(draft))
                # An old map's journal would be rolled back into the new one.
                Path(f"{self.path}-journal").unlink(missing_ok=True)
                draft.replace(self.path)
            finally:
                draft.unlink(missing_ok=True)
        self._resume()

    def _resume(self) -> None:
        self.file = MapFile.open(self.path, writable=True)
        with damage_reported(self.path):
            self._derived_count = self.file.derived_count()
        self._committer.start()

    def _commit_regularly(self) -> None:
        while not self._closing.wait(COMMIT_PERIOD):
            try:
                self.commit(derive=self._committed_count - self._derived_count >= DERIVE_PERIOD)
                self._failure = None
            except MapError as error:
                self._failure = error


def _execute(file: MapFile, rows: list[Row]) -> None:
    with file.db:
        for statement, values in rows:
            file.db.execute(statement, values)


def _rows(old: MapFile, table: str) -> list[Row]:
    return [_insertion(table, row) for row in old.db.execute(f"SELECT * FROM {table}")]


def _renumbered(old: MapFile, table: str, column: str, keyframe: int, index: int) -> list[Row]:
    rows = old.db.execute(f"SELECT * FROM {table} WHERE {column} = ?", (keyframe,))
    at = [name for name, *_ in rows.description].index(column)
    return [_insertion(table, (*row[:at], index, *row[at + 1 :])) for row in rows]


def _insertion(table: str, values: tuple[object, ...]) -> Row:
    return f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values
