"""What a map stores only to open quickly. Whatever is missing or stale is rebuilt from the rest."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from vpr_ros.arrays import Floats, Ints, evenly
from vpr_ros.descriptors import grids
from vpr_ros.descriptors.contract import Grids, descriptor
from vpr_ros.descriptors.registry import PRESETS
from vpr_ros.errors import MapError
from vpr_ros.route.appearance_model import AppearanceModel
from vpr_ros.storage.editing import store_derived
from vpr_ros.storage.file import MapFile

SAMPLE = 512
PAGE = 256
LARGE = 4096  # Keyframes. A larger map has several submaps.
SUBMAP, SMALLEST_SUBMAP, SUBMAP_SAMPLE = 2048, 64, 256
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
        stored, sample = next(self._file.derived("model", min(self.count, LARGE)), None), evenly(self.count, SAMPLE)
        self.model = _model(stored) if stored else AppearanceModel.fit(sample, file.grids(sample.tolist()))
        self._paged = file.derived_count() if stored else 0
        self._scored = PRESETS[file.header.descriptor.preset]
        codes = [(name, "i1", (len(self.model.whitening[name].directions),)) for name in self._scored]
        self._page, self._learned = np.dtype([*KEYFRAME, ("step", "<f4"), *codes]), np.dtype([*LEARNED, *codes])

    def per_keyframe(self) -> Columns:
        """KEYFRAME's columns, each scored descriptor's codes, and "step": each keyframe's z-score against the last."""
        columns, end = {name: np.empty(self.count, self._page[name]) for name in self._page.names or ()}, 0
        stored = (np.frombuffer(data, self._page) for data in (self._file.derived("page") if self._paged else ()))
        for page in chain(stored, (page for _, page in self._missing_pages())):
            for name, column in columns.items():
                column[end : end + len(page)] = page[name]
            end += len(page)
        if end != self.count:
            raise MapError(f"the map {self._file.path} is damaged: it lists {end} of its {self.count} keyframes")
        return columns

    def poses(self) -> Iterator[Floats]:
        """Pages of the table `poses`."""
        stored = (np.frombuffer(data, POSE) for data in (self._file.derived("poses") if self._paged else ()))
        return chain(stored, self._missing_poses())

    def learned(self) -> Floats:
        """LEARNED's columns and the codes of each appearance that drives have added, in order of keyframes."""
        stored = self._stored_learned()
        return stored if len(stored) else self._learned_anew(stored)

    def submap_model(self, keyframes: range) -> AppearanceModel:
        if len(keyframes) == self.count:
            return self.model
        if stored := next(self._file.derived(f"model from {keyframes.start}", keyframes.stop), None):
            return _model(stored)
        sample = keyframes.start + evenly(len(keyframes), SUBMAP_SAMPLE)
        return AppearanceModel.fit(sample, self._file.grids(sample.tolist())).without_codes()

    def store(self) -> None:
        rows = [] if self._paged else [("model", self.count, _saved(self.model))]
        rows += [("page", end, page.tobytes()) for end, page in self._missing_pages()]
        rows += [("poses", int(page[-1, 0]) + 1, page.tobytes()) for page in self._missing_poses()]
        rows.append(("learned", 0, self._learned_anew(self._stored_learned()).tobytes()))
        for each in submaps_of(self._file.route_starts(), self.count) if self.count > LARGE else ():
            if self._file.derived_count(name := f"model from {each.start}") < each.stop or not self._paged:
                rows.append((name, each.stop, _saved(self.submap_model(each))))
        store_derived(self._file, rows, replace_all=not self._paged)

    def _stored_learned(self) -> Floats:
        return np.frombuffer(next(self._file.derived("learned"), b"") if self._paged else b"", self._learned)

    def _missing_pages(self) -> Iterator[tuple[int, Floats]]:
        for first in range(self._paged, self.count, PAGE):
            end = min(first + PAGE, self.count)
            whitened = self.model.whitened(self._file.grids([max(0, first - 1), *range(first, end)]))
            steps = [
                grids.similarities(grids.shifted(cells, descriptor("hog").max_shift), before[None])[0]
                for before, cells in pairwise(whitened["hog"])
            ]
            page = np.empty(end - first, self._page)
            page[[column for column, _ in KEYFRAME]] = np.array(self._file.keyframes(first, end), KEYFRAME)
            page["step"] = self.model.z_scores("hog", np.array(steps))
            for name, codes in self._codes(whitened).items():
                page[name] = codes[1:]
            yield end, page

    def _missing_poses(self) -> Iterator[Floats]:
        """Poses are recorded in order of their keyframes, but may come later than those."""
        return self._file.poses(self._file.derived_count("poses") if self._paged else 0, 16 * PAGE)

    def _learned_anew(self, known: Floats) -> Floats:
        rows = np.fromiter(self._file.learned(), LEARNED)
        table = np.empty(len(rows), self._learned)
        table[[name for name, _ in LEARNED]] = rows
        _, ours, theirs = np.intersect1d(_keys(table), _keys(known), return_indices=True)
        table[ours], new = known[theirs], np.delete(np.arange(len(table)), ours)
        for page in (new[at : at + PAGE] for at in range(0, len(new), PAGE)):
            stacks = self._file.grids(table["keyframe"][page].tolist(), table["drive"][page].tolist())
            for name, codes in self._codes(self.model.whitened(stacks)).items():
                table[name][page] = codes
        return table

    def _codes(self, whitened: Grids) -> Grids:
        whitening = self.model.whitening
        return {name: np.rint(127 * grids.unit(whitening[name].codes(whitened[name]))) for name in self._scored}


def submaps_of(route_starts: Sequence[int], count: int) -> list[range]:
    """A large map is cut where its recording changes route, and every SUBMAP keyframes from there."""
    cuts = [0]
    for start, end in pairwise([*route_starts, count]) if count > LARGE else ():
        cuts += [cut for cut in range(start, end - SMALLEST_SUBMAP + 1, SUBMAP) if cut >= cuts[-1] + SMALLEST_SUBMAP]
    return [range(*ends) for ends in pairwise([*cuts, count])]


def derive(file: MapFile) -> None:
    Derived(file).store()


def _keys(learned: Floats) -> Ints:
    return np.asarray(learned["keyframe"].astype(np.int64) << 32 | learned["drive"])


def _saved(model: AppearanceModel) -> bytes:
    arrays: dict[str, Any] = model.arrays()
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def _model(data: memoryview) -> AppearanceModel:
    return AppearanceModel.from_arrays(dict(np.load(io.BytesIO(data))))
