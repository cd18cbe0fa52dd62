"""Several descriptors at once. What two of them share is worked out once."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from vpr_ros.arrays import Floats, Image
from vpr_ros.descriptors.contract import PRESETS, Grids
from vpr_ros.descriptors.describer import Describer, Recipe, extract
from vpr_ros.settings import DescriberSettings

Part = tuple[str, str]  # A kind of grid, and the fingerprint of its weights.
Parts = dict[Part, Floats]
HOG = ("hog", "")


class Stopwatch:
    def __init__(self, clock: Callable[[], float] = time.perf_counter) -> None:
        self._clock, self.seconds, self.laps = clock, 0.0, 0

    @property
    def milliseconds(self) -> float:
        """Of a lap."""
        return 1000 * self.seconds / max(1, self.laps)

    @contextmanager
    def lap(self) -> Iterator[None]:
        started = self._clock()
        yield
        self.seconds, self.laps = self.seconds + self._clock() - started, self.laps + 1


class Describers:
    def __init__(self, recipes: Sequence[Recipe], settings: DescriberSettings) -> None:
        each = {recipe.name: Describer(recipe, settings) for recipe in recipes}
        self.recipes = {name: describer.recipe for name, describer in each.items()}
        self.masked = next(iter(each.values())).masked
        self._extractors = {
            (kind, extractor.fingerprint): extractor
            for describer in each.values()
            for kind, extractor in describer.extractors.items()
        }
        self.stopwatches: dict[Part, Stopwatch] = defaultdict(Stopwatch)

    def clock(self) -> float:
        """Seconds that stand still while a frame is described."""
        return time.perf_counter() - sum(watch.seconds for watch in self.stopwatches.values())

    def milliseconds(self, name: str) -> float:
        """To describe one frame."""
        return sum(self.stopwatches[part].milliseconds for part in parts_in(self.recipes[name]))

    def lacking(self, recipe: Recipe) -> set[Part]:
        """What is needed here that a map of this recipe does not hold."""
        return self._extractors.keys() - parts_in(recipe)

    def describe(self, frame: Sequence[Image], wanted: set[Part]) -> Parts:
        parts = {}
        for part in wanted:
            with self.stopwatches[part].lap():
                parts[part] = extract(self._extractors[part], frame)
        return parts

    def grids(self, name: str, parts: Parts) -> Grids:
        return {part[0]: parts[part] for part in parts_in(self.recipes[name])}


def parts_in(recipe: Recipe) -> list[Part]:
    return [HOG, *((kind, recipe.fingerprint) for kind in PRESETS[recipe.preset] if kind != "hog")]


def parts_of(grids: Grids, recipe: Recipe) -> Parts:
    return {part: grids[part[0]] for part in parts_in(recipe)}
