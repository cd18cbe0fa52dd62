"""What a map stores only to open quickly. Whatever is missing or stale is rebuilt from the keyframes."""

from __future__ import annotations

import io
from collections.abc import Iterator
from itertools import chain, pairwise
from zipfile import BadZipFile

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.descriptors import grids
from vpr_ros.descriptors.contract import KINDS, PRESETS
from vpr_ros.errors import MapError
from vpr_ros.route.file import MapFile
from vpr_ros.route.model import Model, evenly

VERSION = 1  # Raise it when the mathematics changes: older rows are then ignored.
SAMPLE = 512
PAGE = 256
FROZEN_AT = 4096

Arrays = dict[str, Floats]


class Derived:
    """The model, fitted to a sample of all keyframes, and pages of what is kept about each keyframe.

    Sketches are made with the codebook: the model as it was when the map first grew large.
    Pages therefore never have to be made again, and stopping a long recording stays quick.
    """

    def __init__(self, file: MapFile) -> None:
        self._file, self.count = file, file.count()
        stored = next(self._read("model", self.count), None)
        sample = evenly(self.count, SAMPLE)
        self.model = Model.from_arrays(stored) if stored else Model.fit(sample, file.grids(sample.tolist()))
        frozen = next(self._read("codebook"), None)
        self.codebook = Model.from_arrays(frozen) if frozen else self.model
        self._is_frozen = frozen is not None
        self._paged = file.derived_count(VERSION) if stored or frozen else 0

    def per_keyframe(self) -> Arrays:
        """The sketches of each scored kind, and "step": how far above chance each keyframe resembles the last."""
        pages = list(chain(self._read("page") if self._paged else (), (page for _, page in self._missing_pages())))
        return {name: np.concatenate([page[name] for page in pages]) for name in pages[0]}

    def store(self) -> None:
        rows = [("model", self.count, self.model.arrays()), *(("page", *each) for each in self._missing_pages())]
        if self.count >= FROZEN_AT and not self._is_frozen:
            rows.append(("codebook", self.count, self.codebook.arrays()))
        with self._file.db as db:
            db.execute("DELETE FROM derived WHERE version != ? OR name = 'model' OR ?", (VERSION, not self._paged))
            for name, keyframes, arrays in rows:
                np.savez(data := io.BytesIO(), **arrays)
                db.execute("INSERT INTO derived VALUES (?, ?, ?, ?)", (VERSION, name, keyframes, data.getvalue()))

    def _missing_pages(self) -> Iterator[tuple[int, Arrays]]:
        for first in range(self._paged, self.count, PAGE):
            end = min(first + PAGE, self.count)
            whitened = self.codebook.whitened(self._file.grids([max(0, first - 1), *range(first, end)]))
            steps = [
                grids.similarities(grids.shifted(cells, KINDS["hog"].reach), before[None])[0]
                for before, cells in pairwise(whitened["hog"])
            ]
            page = {"step": self.codebook.above_chance("hog", np.array(steps)).astype(np.float32)}
            for kind in PRESETS[self._file.header.recipe.preset]:
                sketches = grids.unit(self.codebook.spaces[kind].sketches(whitened[kind][1:]))
                page[kind] = np.rint(127 * sketches).astype(np.int8)
            yield end, page

    def _read(self, name: str, least_keyframes: int = 0) -> Iterator[Arrays]:
        query = "SELECT data FROM derived WHERE version = ? AND name = ? AND keyframes >= ? ORDER BY keyframes"
        for (data,) in self._file.db.execute(query, (VERSION, name, least_keyframes)).fetchall():
            try:
                yield dict(np.load(io.BytesIO(data)))
            except (BadZipFile, EOFError) as error:
                raise MapError(f"the map {self._file.path} is damaged: {error}") from error
