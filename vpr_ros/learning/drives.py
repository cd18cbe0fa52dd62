"""List the drives that a map has learned, and undo one."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from vpr_ros.errors import MapError
from vpr_ros.route.access import damage_reported, failures_reported
from vpr_ros.route.draft import Draft
from vpr_ros.route.file import MapFile
from vpr_ros.route.schema import TAUGHT


class Drive(NamedTuple):
    number: int
    name: str
    time: float  # When it was learned, in seconds since 1970.
    keyframes: int  # That it taught.


def listed(file: MapFile) -> list[Drive]:
    with damage_reported(file.path):
        return list(map(Drive._make, file.db.execute("SELECT * FROM drives ORDER BY id")))


def undo(path: Path, number: int | None) -> Drive:
    """By default the newest, which also brings back all that it displaced."""
    with closing(Draft(path)) as draft, failures_reported(path):
        drives = {drive.number: drive for drive in listed(draft.file)}
        if (drive := drives.get(max(drives, default=0) if number is None else number)) is None:
            raise MapError(f"{path} has learned no drive{'' if number is None else f' {number}'}")
        db = draft.file.db
        db.execute("DELETE FROM drives WHERE id = ?", (drive.number,))
        for table in TAUGHT:
            db.execute(f"DELETE FROM {table} WHERE drive = ?", (drive.number,))
            db.execute(f"UPDATE {table} SET is_displaced = 0 WHERE is_displaced AND ?", (drive.number == max(drives),))
        draft.publish()
    return drive
