"""Change a copy of a map, and then put it in the map's place.

Whoever has the map open goes on reading the old file and never waits for a lock, and a kill leaves the old map whole.
"""

from __future__ import annotations

import os
import shutil
from contextlib import ExitStack, closing
from pathlib import Path

from vpr_ros.errors import MapError
from vpr_ros.route.access import check_writable, claimed, failures_reported
from vpr_ros.route.derived import Derived
from vpr_ros.route.file import MapFile


class Draft:
    """The map's only writer until it is closed."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._copy = self.path.with_name(f".{self.path.name}.draft")
        self._file: MapFile | None = None
        MapFile.open(path).db.close()  # That rolls back what a killed recorder left.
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

    def publish(self) -> None:
        with failures_reported(self.path), closing(self.file.db), ExitStack() as claim:
            Derived(self.file).store(with_learned=True)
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
                self._file.db.close()
            self._copy.unlink(missing_ok=True)
