"""Connect to a map file, be its only writer, and name what goes wrong."""

from __future__ import annotations

import fcntl
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vpr_ros.errors import BadFrameError, MapError
from vpr_ros.storage.schema import APPLICATION_ID, VERSION


@contextmanager
def failures_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise MapError(f"cannot write the map {path}: {error}") from error


@contextmanager
def claimed(path: Path) -> Iterator[os.stat_result]:
    """Be a map's only writer. The system lets go of the lock when the process dies."""
    refusal = MapError(f"the map {path} is being recorded or changed by another program")
    with path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise refusal from error
        status = os.fstat(file.fileno())
        if not os.path.samestat(status, path.stat()):  # Its last writer has just replaced it.
            raise refusal
        yield status


@contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise MapError(f"cannot use the map {path}: {error}") from error
    except (sqlite3.Error, TypeError, ValueError, LookupError, BadFrameError) as error:
        raise MapError(f"the map {path} is truncated or damaged: {error}") from error


def check_start(path: Path) -> None:
    """Name the cause from the file's first bytes, where SQLite would be vague or would write."""
    try:
        with path.open("rb") as file:
            start = file.read(100)
    except OSError as error:
        hint = "; the map comes before the recording" * path.is_dir()
        raise MapError(f"cannot open the map {path}: {error.strerror}{hint}") from error
    magic = b"SQLite format 3\0"
    if not start:
        raise MapError(f"the map {path} is an empty file")
    if len(start) < 100 and magic.startswith(start[:16]):
        raise MapError(f"the map {path} is truncated")
    if not start.startswith(magic) or int.from_bytes(start[68:72], "big") != APPLICATION_ID:
        raise MapError(f"{path} is not a vpr_ros map")
    if (version := int.from_bytes(start[60:64], "big")) > VERSION:
        raise MapError(f"the map {path} has the newer format {version}, and this vpr_ros reads {VERSION}: upgrade it")


def check_writable(path: Path) -> None:
    if not (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)):
        raise MapError(f"cannot change {path}: it or its folder is read-only")


def connect(path: Path, mode: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode={mode}", uri=True, check_same_thread=False)


def connect_to_read(path: Path) -> sqlite3.Connection:
    journal = Path(f"{path.resolve()}-journal")
    try:
        if journal.exists():  # One left by a killed recorder must be rolled back, which takes a writable connection.
            untruncated(path, connect(path, "rw")).close()
        return untruncated(path, connect(path, "ro"))
    except sqlite3.OperationalError:
        if not journal.exists():
            raise
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copyfile(path, Path(scratch) / "map"))
        shutil.copyfile(journal, f"{copy}-journal")
        return untruncated(copy, connect(copy, "rw"))


def untruncated(path: Path, db: sqlite3.Connection) -> sqlite3.Connection:
    # SQLite notices missing pages, but reads a cut through the last one as zeros.
    db.execute("SELECT count(*) FROM header").fetchone()
    if path.stat().st_size % db.execute("PRAGMA page_size").fetchone()[0]:
        raise sqlite3.DatabaseError("its last page is cut short")
    return db
