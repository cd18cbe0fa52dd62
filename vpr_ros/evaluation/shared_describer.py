"""Several descriptors at once. What two of them share is worked out once."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from vpr_ros.arrays import Floats, Image
from vpr_ros.descriptors.contract import Grids
from vpr_ros.descriptors.registry import DescriptorSpec
from vpr_ros.frontend.describer import Describer, extract
from vpr_ros.settings import DescriberSettings

Part = tuple[str, str]  # A descriptor's name, and the fingerprint of its weights.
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


class SharedDescriber:
    def __init__(self, specs: Sequence[DescriptorSpec], settings: DescriberSettings) -> None:
        each = {spec.name: Describer(spec, settings) for spec in specs}
        self.specs = {name: describer.spec for name, describer in each.items()}
        self.masked = next(iter(each.values())).masked
        self._extractors = {
            (name, extractor.fingerprint): extractor
            for describer in each.values()
            for name, extractor in describer.extractors.items()
        }
        self.stopwatches: dict[Part, Stopwatch] = defaultdict(Stopwatch)

    def clock(self) -> float:
        """Seconds that stand still while a frame is described."""
        return time.perf_counter() - sum(watch.seconds for watch in self.stopwatches.values())

    def milliseconds(self, name: str) -> float:
        """To describe one frame."""
        return sum(self.stopwatches[part].milliseconds for part in parts_in(self.specs[name]))

    def lacking(self, spec: DescriptorSpec) -> set[Part]:
        """What is needed here that a map of this spec does not hold."""
        return self._extractors.keys() - parts_in(spec)

    def describe(self, frame: Sequence[Image], wanted: set[Part]) -> Parts:
        parts = {}
        for part in wanted:
            with self.stopwatches[part].lap():
                parts[part] = extract(self._extractors[part], frame)
        return parts

    def grids(self, name: str, parts: Parts) -> Grids:
        return {part[0]: parts[part] for part in parts_in(self.specs[name])}


def parts_in(spec: DescriptorSpec) -> list[Part]:
    return [HOG, *((name, spec.fingerprint) for name in spec.beside_hog)]


def parts_of(grids: Grids, spec: DescriptorSpec) -> Parts:
    return {part: grids[part[0]] for part in parts_in(spec)}
