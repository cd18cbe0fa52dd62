"""What a map stores only to open quickly. Whatever is missing or stale is rebuilt from the rest."""

from __future__ import annotations

import io
import zlib
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors import grids
from vpr_ros.descriptors.contract import KINDS, PRESETS, Grids
from vpr_ros.errors import MapError
from vpr_ros.route.file import MapFile
from vpr_ros.route.model import Model, evenly

VERSION = 2  # Raise it when the mathematics or the layout changes: older rows are then ignored.
SAMPLE = 512
PAGE = 256
LARGE = 4096
KEYFRAME = [("route", "<i4"), ("frame", "<i8"), ("stamp", "<f8")]
LEARNED = [("keyframe", "<i4"), ("drive", "<i4"), ("turn", "<f4")]
POSE = np.dtype(("<f8", 9))  # A row of the table `poses`.

Columns = dict[str, Floats]


class Derived:
    """The model, fitted to a sample of the keyframes, and pages of what is kept about each keyframe.

    Once a map is large, its model stays as it is. Pages then never have to be made again, and stopping a long
    recording stays quick.
    """

    def __init__(self, file: MapFile) -> None:
        self._file, self.count = file, file.count()
        stored, sample = next(self._read("model", min(self.count, LARGE)), None), evenly(self.count, SAMPLE)
        self.model = _model(stored) if stored else Model.fit(sample, file.grids(sample.tolist()))
        self._paged = file.derived_count(VERSION) if stored else 0
        self._kinds = PRESETS[file.header.recipe.preset]
        sketches = [(kind, "i1", (len(self.model.spaces[kind].directions),)) for kind in self._kinds]
        self._page, self._learned = np.dtype([*KEYFRAME, ("step", "<f4"), *sketches]), np.dtype([*LEARNED, *sketches])

    def per_keyframe(self) -> Columns:
        """KEYFRAME's columns, each scored kind's sketches, and "step": how far above chance each resembles the last."""
        columns, end = {name: np.empty(self.count, self._page[name]) for name in self._page.names or ()}, 0
        stored = (np.frombuffer(data, self._page) for data in (self._read("page") if self._paged else ()))
        for page in chain(stored, (page for _, page in self._missing_pages())):
            for name, column in columns.items():
                column[end : end + len(page)] = page[name]
            end += len(page)
        if end != self.count:
            raise MapError(f"the map {self._file.path} is damaged: it lists {end} of its {self.count} keyframes")
        return columns

    def poses(self) -> Iterator[Floats]:
        """Pages of the table `poses`."""
        stored = (np.frombuffer(data, POSE) for data in (self._read("poses") if self._paged else ()))
        return chain(stored, self._missing_poses())

    def learned(self) -> Floats:
        """LEARNED's columns and the sketches of each appearance that drives have added, in order of keyframes."""
        stored = next(self._read("learned"), None) if self._paged else None
        return (
            self._learned_anew(np.empty(0, self._learned)) if stored is None else np.frombuffer(stored, self._learned)
        )

    def store(self, with_learned: bool = False) -> None:
        """Whoever changes what the map has learned must store that too."""
        rows = [] if self._paged else [("model", self.count, _saved(self.model))]
        rows += [("page", end, page.tobytes()) for end, page in self._missing_pages()]
        rows += [("poses", int(page[-1, 0]) + 1, page.tobytes()) for page in self._missing_poses()]
        if with_learned or not self._paged:
            rows.append(
                (
                    "learned",
                    0,
                    self._learned_anew(self.learned()).tobytes(),
                )
            )
        with self._file.db as db:
            if not self._paged:
                db.execute("DELETE FROM derived")
            for name, keyframes, data in rows:
                db.execute(
                    "REPLACE INTO derived VALUES (?, ?, ?, ?)", (VERSION, name, keyframes, _checksum(data) + data)
                )

    def _missing_pages(self) -> Iterator[tuple[int, Floats]]:
        for first in range(self._paged, self.count, PAGE):
            end = min(first + PAGE, self.count)
            whitened = self.model.whitened(self._file.grids([max(0, first - 1), *range(first, end)]))
            steps = [
                grids.similarities(grids.shifted(cells, KINDS["hog"].reach), before[None])[0]
                for before, cells in pairwise(whitened["hog"])
            ]
            query = "SELECT route, frame, stamp FROM keyframes WHERE id >= ? AND id < ? ORDER BY id"
            page = np.empty(end - first, self._page)
            page[[name for name, _ in KEYFRAME]] = np.array(
                self._file.db.execute(query, (first, end)).fetchall(), KEYFRAME
            )
            page["step"] = self.model.above_chance("hog", np.array(steps))
            for kind, sketches in self._sketches(whitened).items():
                page[kind] = sketches[1:]
            yield end, page

    def _missing_poses(self) -> Iterator[Floats]:
        """Poses are recorded in order of their keyframes, but may come later than those."""
        first = self._file.derived_count(VERSION, "poses") if self._paged else 0
        rows = self._file.db.execute("SELECT * FROM poses WHERE keyframe >= ? ORDER BY keyframe", (first,))
        while page := rows.fetchmany(16 * PAGE):
            yield np.array(page, POSE.base)

    def _learned_anew(self, known: Floats) -> Floats:
        query = "SELECT keyframe, drive, turn FROM learned WHERE NOT is_displaced ORDER BY keyframe, drive"
        rows = np.fromiter(self._file.db.execute(query), LEARNED)
        table = np.empty(len(rows), self._learned)
        table[[name for name, _ in LEARNED]] = rows
        _, ours, theirs = np.intersect1d(_keys(table), _keys(known), return_indices=True)
        table[ours], new = known[theirs], np.delete(np.arange(len(table)), ours)
        for page in (new[at : at + PAGE] for at in range(0, len(new), PAGE)):
            stacks = self._file.grids(table["keyframe"][page].tolist(), table["drive"][page].tolist())
            for kind, sketches in self._sketches(self.model.whitened(stacks)).items():
                table[kind][page] = sketches
        return table

    def _sketches(self, whitened: Grids) -> Grids:
        spaces = self.model.spaces
        return {kind: np.rint(127 * grids.unit(spaces[kind].sketches(whitened[kind]))) for kind in self._kinds}

    def _read(self, name: str, least_keyframes: int = 0) -> Iterator[memoryview]:
        query = "SELECT data FROM derived WHERE version = ? AND name = ? AND keyframes >= ? ORDER BY keyframes"
        for (row,) in self._file.db.execute(query, (VERSION, name, least_keyframes)):
            if _checksum(data := memoryview(row)[4:]) != row[:4]:
                raise MapError(f"the map {self._file.path} is damaged: a checksum is wrong")
            yield data


def _keys(learned: Floats) -> Ints:
    return np.asarray(learned["keyframe"].astype(np.int64) << 32 | learned["drive"])


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little")


def _saved(model: Model) -> bytes:
    np.savez(file := io.BytesIO(), **model.arrays())
    return file.getvalue()


def _model(data: memoryview) -> Model:
    return Model.from_arrays(dict(np.load(io.BytesIO(data))))
