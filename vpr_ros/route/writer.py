"""Write a map so that a kill at any moment leaves one that opens."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vpr_ros.descriptors.contract import Grids
from vpr_ros.errors import MapError
from vpr_ros.route import derived
from vpr_ros.route.file import Header, MapFile

COMMIT_PERIOD = 0.5


class MapWriter:
    """Rows wait in memory, and a thread commits them, so that the camera never waits for the disk.

    The file appears with its first keyframe. Until then, a map that is to be overwritten stays as it is.
    """

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path, self._overwrite = path, overwrite
        self.count = self._derived_count = 0
        self._file: MapFile | None = None
        self._pending: list[tuple[str, tuple[Any, ...]]] = []
        self._pending_lock, self._file_lock = threading.Lock(), threading.Lock()
        self._failure: MapError | None = None
        self._closing = threading.Event()
        self._committer = threading.Thread(target=self._commit_regularly, daemon=True)
        self._check_path()

    @property
    def header(self) -> Header | None:
        return self._file.header if self._file else None

    def add(self, header: Header, frame: int, stamp: float, grids: Grids, jpegs: list[bytes]) -> int:
        """Add a keyframe and return its index. Only the first keyframe's header counts."""
        if self._failure:
            raise self._failure
        if self._file is None:
            self._create(header, frame, stamp, grids, jpegs)
        else:
            self._queue_keyframe(self._file, frame, stamp, grids, jpegs)
        return self.count - 1

    def close(self) -> None:
        if self._file is None or self._closing.is_set():
            return
        self._closing.set()
        self._committer.join()
        try:
            self._commit(self._file, derive=True)
        finally:
            self._file.db.close()

    def _queue_keyframe(self, file: MapFile, frame: int, stamp: float, grids: Grids, jpegs: list[bytes]) -> None:
        rows: list[tuple[str, tuple[Any, ...]]] = [
            ("INSERT INTO keyframes VALUES (?, 0, ?, ?)", (self.count, frame, stamp)),
            ("INSERT INTO appearances VALUES (?, 0, ?)", (self.count, file.packed(grids))),
            *(("INSERT INTO pictures VALUES (?, 0, ?, ?)", (self.count, *picture)) for picture in enumerate(jpegs)),
        ]
        with self._pending_lock:
            self._pending += rows
        self.count += 1

    def _check_path(self) -> None:
        if self.path.is_dir():
            raise MapError(f"{self.path} is a folder; a map is one file, such as {self.path / 'route.vprmap'}")
        if self.path.exists() and not self._overwrite:
            raise MapError(f"{self.path} exists; to replace it, use --force (overwrite:=true for a node)")
        if not os.access(self.path.parent, os.W_OK):
            raise MapError(f"cannot write {self.path}: its folder is missing or read-only")

    def _create(self, header: Header, *keyframe: Any) -> None:
        draft = self.path.with_name(f".{self.path.name}.{os.getpid()}")
        with self._failures_reported():
            try:
                file = MapFile.create(draft, header)
                self._pending = [("INSERT INTO routes VALUES (0, ?)", ("route",))]
                self._queue_keyframe(file, *keyframe)
                self._commit(file)
                file.db.close()
                self._check_path()
                # An old map's journal would be rolled back into the new one.
                Path(f"{self.path}-journal").unlink(missing_ok=True)
                draft.replace(self.path)
            finally:
                draft.unlink(missing_ok=True)
        self._file = MapFile.open(self.path, writable=True)
        self._committer.start()

    def _commit_regularly(self) -> None:
        while self._file and not self._closing.wait(COMMIT_PERIOD):
            try:
                self._commit(self._file, derive=self.count - self._derived_count >= derived.FROZEN_AT)
                self._failure = None
            except MapError as error:
                self._failure = error

    def _commit(self, file: MapFile, derive: bool = False) -> None:
        with self._file_lock, self._failures_reported():
            with self._pending_lock:
                rows = self._pending.copy()
            with file.db:
                for statement, values in rows:
                    file.db.execute(statement, values)
            with self._pending_lock:
                del self._pending[: len(rows)]
            if derive and file.count() > self._derived_count:
                self._derived_count = file.count()
                derived.Derived(file).store()

    @contextmanager
    def _failures_reported(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise MapError(f"cannot write the map {self.path}: {error}") from error
