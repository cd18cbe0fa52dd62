"""Read a map file, which is one SQLite database. docs/map-format.md describes it."""

from __future__ import annotations

import json
import sqlite3
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vpr_ros import images
from vpr_ros.arrays import Floats, Image, Ints
from vpr_ros.descriptors.contract import Grids
from vpr_ros.descriptors.registry import PRESETS, DescriptorSpec
from vpr_ros.errors import MapError
from vpr_ros.poses.pose import Pose
from vpr_ros.poses.reading import Fix, PoseFrame
from vpr_ros.storage.access import check_start, check_writable, connect, connect_to_read, damage_reported, untruncated
from vpr_ros.storage.schema import DERIVED_VERSION, upgrade

LONGEST_NAME, MOST_KEYFRAMES = 100, 10_000_000
RETRIES = 100
RECORDED = 0  # In place of a learned drive's number.

Identity = tuple[int, bytes]


class Route(NamedTuple):
    name: str
    frame: PoseFrame | None = None  # Of its poses, if it has any.


class LearnedDrive(NamedTuple):
    number: int
    name: str
    time: float  # When it was learned, in seconds since 1970.
    keyframes: int  # That it taught.


@dataclass(frozen=True)
class Header:
    descriptor: DescriptorSpec
    shapes: dict[str, list[int]]  # Of each descriptor's grids, in the order in which they are stored.
    sizes: list[list[int]]  # Each camera's width and height.

    @classmethod
    def of(cls, spec: DescriptorSpec, grids: Grids, sizes: list[list[int]]) -> Header:
        return cls(spec, {name: list(grid.shape) for name, grid in grids.items()}, sizes)

    @cached_property
    def layout(self) -> np.dtype[np.void]:
        return np.dtype(
            [(name, [("scale", "<f4"), ("values", "i1", tuple(shape))]) for name, shape in self.shapes.items()]
        )

    def packed(self, grids: Grids) -> bytes:
        record = np.zeros((), self.layout)
        for name, grid in grids.items():
            scale = np.abs(grid).max() / 127 or 1
            record[name]["scale"], record[name]["values"] = scale, np.rint(grid / scale)
        return record.tobytes()


class MapFile:
    """A connection to a map. Only this folder uses its `db`."""

    def __init__(self, path: Path, db: sqlite3.Connection) -> None:
        self.path, self.db = path, db
        text, mask = db.execute("SELECT json, mask FROM header").fetchone()
        header = json.loads(text)
        self.header = Header(DescriptorSpec(**header["recipe"], mask=mask), header["shapes"], header["sizes"])
        if self.count() > MOST_KEYFRAMES:
            raise MapError(f"{path} has {self.count():,} keyframes, beyond the limit of {MOST_KEYFRAMES:,}")
        if self.header.descriptor.preset not in PRESETS:
            raise MapError(f"{path} uses the descriptor {self.header.descriptor.preset!r}; upgrade vpr_ros to read it")
        if set(self.header.shapes) != {"hog", *self.header.descriptor.beside_hog}:
            raise MapError(f"the map {path} is damaged: its header lists other grids than its descriptor has")

    @classmethod
    def create(cls, path: Path, header: Header) -> MapFile:
        db = connect(path, "rwc")
        upgrade(db, for_good=True)
        spec = asdict(header.descriptor)
        mask, fields = spec.pop("mask"), {"recipe": spec, "shapes": header.shapes, "sizes": header.sizes}
        with db:
            db.execute("INSERT INTO header VALUES (?, ?)", (json.dumps(fields), mask))
        return cls(path, db)

    @classmethod
    def open(cls, path: Path, writable: bool = False) -> MapFile:
        check_start(path)
        if writable:
            check_writable(path)
        with damage_reported(path):
            db = untruncated(path, connect(path, "rw")) if writable else connect_to_read(path)
            upgrade(db, for_good=writable)
            return cls(path, db)

    @classmethod
    def reopen(cls, path: Path, identity: Identity) -> MapFile:
        """The file that is at this path now, if it has only been edited or has learned."""
        if (file := cls.open(path)).identity() != identity:
            raise MapError(f"{path} has been recorded anew or continued since it was opened")
        return file

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read one state of a map that a recorder may be adding to, and report any damage."""
        with damage_reported(self.path):
            self.db.execute("BEGIN")
            yield
            self.db.rollback()

    def count(self) -> int:
        return int(self.db.execute("SELECT coalesce(max(id) + 1, 0) FROM keyframes").fetchone()[0])

    def keyframes(self, first: int, end: int) -> list[tuple[int, int, float]]:
        """The route, the frame number and the stamp of each."""
        return self._rows("SELECT route, frame, stamp FROM keyframes WHERE id >= ? AND id < ? ORDER BY id", first, end)

    def route_starts(self) -> list[int]:
        """The keyframes at which the recording changes route."""
        query = "SELECT b.id FROM keyframes a JOIN keyframes b ON b.id = a.id + 1 WHERE a.route != b.route ORDER BY 1"
        return [0, *(keyframe for (keyframe,) in self._rows(query))]

    def keyframes_of(self, route: int) -> list[int]:
        return [keyframe for (keyframe,) in self._rows("SELECT id FROM keyframes WHERE route = ? ORDER BY id", route)]

    def poses(self, first: int, page: int) -> Iterator[Floats]:
        """Pages of the table `poses`, from this keyframe on."""
        rows = self.db.execute("SELECT * FROM poses WHERE keyframe >= ? ORDER BY keyframe", (first,))
        while found := rows.fetchmany(page):
            yield np.array(found, float)

    def last_pose(self, route: int) -> Pose | None:
        query = "SELECT poses.* FROM poses JOIN keyframes ON id = keyframe WHERE route = ? ORDER BY id DESC LIMIT 1"
        return next((Pose(*row[1:8]) for row in self._rows(query, route)), None)

    def routes(self) -> list[Route]:
        rows = self.db.execute("SELECT name, frame FROM routes ORDER BY id")
        return [Route(name, _pose_frame(**json.loads(frame)) if frame else None) for name, frame in rows]

    def waypoints(self) -> dict[str, int]:
        return dict(self.db.execute("SELECT name, keyframe FROM waypoints ORDER BY keyframe, name"))

    def links(self) -> Ints:
        """A keyframe and an earlier one in each row."""
        return np.array(self.db.execute("SELECT keyframe, earlier FROM links").fetchall(), np.intp).reshape(-1, 2)

    def pictures(self, keyframe: int) -> list[Image]:
        """The keyframe as each camera saw it, if the map keeps pictures."""
        query = "SELECT jpeg FROM pictures WHERE keyframe = ? AND number = 0 ORDER BY camera"
        with damage_reported(self.path):
            return [images.decode(jpeg) for (jpeg,) in self._rows(query, int(keyframe))]

    def grids(self, keyframes: Sequence[int], drives: Sequence[int] = ()) -> Grids:
        """For each descriptor, the keyframes' grids in one stack: as these drives saw them, or as recorded."""
        with damage_reported(self.path):
            blobs = self._blobs(list(zip_longest(map(int, keyframes), map(int, drives), fillvalue=RECORDED)))
            records = np.frombuffer(b"".join(blobs), self.header.layout).reshape(len(keyframes))
        return {name: _unpacked(records[name]) for name in self.header.shapes}

    def drives(self) -> list[LearnedDrive]:
        with damage_reported(self.path):
            return list(map(LearnedDrive._make, self.db.execute("SELECT * FROM drives ORDER BY id")))

    def learned(self) -> Iterator[tuple[int, int, float]]:
        """The keyframe, the drive and the turn of each learned appearance."""
        return self.db.execute("SELECT keyframe, drive, turn FROM learned WHERE NOT is_displaced ORDER BY 1, 2")

    def visits(self) -> Iterator[tuple[int, float]]:
        """In order of keyframes, how well each fitted a drive."""
        return self.db.execute("SELECT keyframe, fit FROM visits WHERE NOT is_displaced ORDER BY keyframe")

    def observations(self, keyframe: int) -> list[bytes]:
        """The features that drives have seen there, the newest first."""
        query = "SELECT features FROM sightings WHERE keyframe = ? AND NOT is_displaced ORDER BY drive DESC"
        return [features for (features,) in self._rows(query, keyframe)]

    def vocabulary(self) -> bytes | None:
        return next((centres for (centres,) in self._rows("SELECT centres FROM vocabulary")), None)

    def derived(self, name: str, least_keyframes: int = 0) -> Iterator[memoryview]:
        query = "SELECT data FROM derived WHERE version = ? AND name = ? AND keyframes >= ? ORDER BY keyframes"
        for (row,) in self.db.execute(query, (DERIVED_VERSION, name, least_keyframes)):
            if checksum(data := memoryview(row)[4:]) != row[:4]:
                raise MapError(f"the map {self.path} is damaged: a checksum is wrong")
            yield data

    def derived_count(self, name: str = "page") -> int:
        """For how many keyframes the derived rows were made."""
        query = "SELECT coalesce(max(keyframes), 0) FROM derived WHERE version = ? AND name = ?"
        return int(self.db.execute(query, (DERIVED_VERSION, name)).fetchone()[0])

    def identity(self) -> Identity:
        """Learning and editing leave it as it is, and recording does not."""
        with damage_reported(self.path):
            return self.count(), self._blobs([(self.count() - 1, RECORDED)])[0]

    def _rows(self, query: str, *values: int) -> list[Any]:
        """Once another file has taken this one's place, SQLite takes that one's journal for ours while it lasts."""
        for _ in range(RETRIES):
            try:
                return self.db.execute(query, values).fetchall()
            except sqlite3.OperationalError as error:
                if "readonly" not in str(error):
                    raise
                time.sleep(0.002)
        return self.db.execute(query, values).fetchall()

    def _blobs(self, wanted: list[tuple[int, int]]) -> list[bytes]:
        """For keyframes and drives. One query takes the file's lock once, which costs more than a row does."""
        found = {}
        for source, is_learned in (("number, grids FROM appearances", False), ("drive, grids FROM learned", True)):
            if listed := ",".join(str(keyframe) for keyframe, drive in wanted if (drive != RECORDED) == is_learned):
                rows = self._rows(f"SELECT keyframe, {source} WHERE keyframe IN ({listed})")
                found.update({(keyframe, drive): data for keyframe, drive, data in rows})
        return [found[each] for each in wanted]


def checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little")


def _pose_frame(name: str, is_fixed: bool, datum: list[float] | None) -> PoseFrame:
    return PoseFrame(name, is_fixed, Fix(*datum) if datum else None)


def checked_name(name: str, of_what: str) -> str:
    """Names end up in CSV cells, where a leading sign would start a formula and a semicolon parts two names."""
    if not (name[:1].isalnum() and name.isprintable() and ";" not in name and len(name) <= LONGEST_NAME):
        raise MapError(
            f"a {of_what}'s name must start with a letter or digit and have at most {LONGEST_NAME} characters, "
            f"none a semicolon, unlike {name[:LONGEST_NAME]!r}"
        )
    return name


def _unpacked(records: Floats) -> Floats:
    return np.multiply(records["values"], records["scale"][:, None, None, None, None], dtype=np.float32)
