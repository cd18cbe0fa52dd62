"""The map file's format: one SQLite database. docs/map-format.md describes it."""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vpr_ros import images
from vpr_ros.arrays import Floats, Image, Ints
from vpr_ros.descriptors.contract import PRESETS, Grids
from vpr_ros.descriptors.describer import Recipe
from vpr_ros.errors import MapError
from vpr_ros.poses.reading import Fix, PoseFrame
from vpr_ros.route.access import check_start, check_writable, connect, connect_to_read, damage_reported, whole
from vpr_ros.route.schema import upgrade

LONGEST_NAME, MOST_KEYFRAMES = 100, 10_000_000
RETRIES = 100
RECORDED = 0  # In place of a learned drive's number.


class Route(NamedTuple):
    name: str
    frame: PoseFrame | None = None  # Of its poses, if it has any.


@dataclass(frozen=True)
class Header:
    recipe: Recipe
    shapes: dict[str, list[int]]  # Of each kind's grids, in the order in which they are stored.
    sizes: list[list[int]]  # Each camera's width and height.

    @classmethod
    def of(cls, recipe: Recipe, grids: Grids, sizes: list[list[int]]) -> Header:
        return cls(recipe, {kind: list(grid.shape) for kind, grid in grids.items()}, sizes)

    @cached_property
    def layout(self) -> np.dtype[np.void]:
        return np.dtype(
            [(kind, [("scale", "<f4"), ("values", "i1", tuple(shape))]) for kind, shape in self.shapes.items()]
        )

    def packed(self, grids: Grids) -> bytes:
        record = np.zeros((), self.layout)
        for kind, grid in grids.items():
            scale = np.abs(grid).max() / 127 or 1
            record[kind]["scale"], record[kind]["values"] = scale, np.rint(grid / scale)
        return record.tobytes()


class MapFile:
    """A connection to a map, and the rows that are more than plain columns."""

    def __init__(self, path: Path, db: sqlite3.Connection) -> None:
        self.path, self.db = path, db
        text, mask = db.execute("SELECT json, mask FROM header").fetchone()
        header = json.loads(text)
        self.header = Header(**{**header, "recipe": Recipe(**header["recipe"], mask=mask)})
        if self.count() > MOST_KEYFRAMES:
            raise MapError(f"{path} has {self.count():,} keyframes, beyond the limit of {MOST_KEYFRAMES:,}")
        if self.header.recipe.preset not in PRESETS:
            raise MapError(f"{path} uses the descriptor {self.header.recipe.preset!r}; upgrade vpr_ros to read it")

    @classmethod
    def create(cls, path: Path, header: Header) -> MapFile:
        db = connect(path, "rwc")
        upgrade(db, for_good=True)
        fields = asdict(header)
        mask = fields["recipe"].pop("mask")
        with db:
            db.execute("INSERT INTO header VALUES (?, ?)", (json.dumps(fields), mask))
        return cls(path, db)

    @classmethod
    def open(cls, path: Path, writable: bool = False) -> MapFile:
        check_start(path)
        if writable:
            check_writable(path)
        with damage_reported(path):
            db = whole(path, connect(path, "rw")) if writable else connect_to_read(path)
            upgrade(db, for_good=writable)
            return cls(path, db)

    def count(self) -> int:
        return int(self.db.execute("SELECT coalesce(max(id) + 1, 0) FROM keyframes").fetchone()[0])

    def derived_count(self, version: int, name: str = "page") -> int:
        """For how many keyframes the derived rows were made."""
        query = "SELECT coalesce(max(keyframes), 0) FROM derived WHERE version = ? AND name = ?"
        return int(self.db.execute(query, (version, name)).fetchone()[0])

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
        """For each kind, the keyframes' grids in one stack: as these drives saw them, or as they were recorded."""
        with damage_reported(self.path):
            blobs = self._blobs(list(zip_longest(map(int, keyframes), map(int, drives), fillvalue=RECORDED)))
            records = np.frombuffer(b"".join(blobs), self.header.layout).reshape(len(keyframes))
        return {kind: _unpacked(records[kind]) for kind in self.header.shapes}

    def identity(self) -> tuple[int, bytes]:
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
