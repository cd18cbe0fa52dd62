"""Write a map so that a kill at any moment leaves one that opens."""

from __future__ import annotations

import os
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from vpr_ros.errors import MapError
from vpr_ros.route import derived
from vpr_ros.route.access import claimed, damage_reported, failures_reported
from vpr_ros.route.file import Header, MapFile

COMMIT_PERIOD = 0.5

Row = tuple[str, tuple[Any, ...]]  # An SQL statement and its values.


class MapWriter:
    """Rows wait in memory, and a thread commits them, so that the camera never waits for the disk.

    A new file appears with its first keyframe. Until then, a map that is to be overwritten stays as it is.
    """

    def __init__(self, path: Path, overwrite: bool, append: bool) -> None:
        self.path, self._existed = path, path.exists()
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

    def write(self, rows: list[Row], header: Header | None = None) -> None:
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
                derived.Derived(self.file).store()
                self._derived_count = self._committed_count

    def close(self, derive: bool = True) -> None:
        if self._closing.is_set():
            return
        self._closing.set()
        with self._claims:
            if self.file:
                self._claims.callback(self.file.db.close)
                self._committer.join()
                self.commit(derive)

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
                file.db.close()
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
            self._derived_count = self.file.derived_count(derived.VERSION)
        self._committer.start()

    def _commit_regularly(self) -> None:
        while not self._closing.wait(COMMIT_PERIOD):
            try:
                self.commit(derive=self._committed_count - self._derived_count >= derived.LARGE)
                self._failure = None
            except MapError as error:
                self._failure = error


def _execute(file: MapFile, rows: list[Row]) -> None:
    with file.db:
        for statement, values in rows:
            file.db.execute(statement, values)
