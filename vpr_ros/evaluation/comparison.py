"""Several descriptors and matchers side by side on one drive."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.evaluation.baselines import registry
from vpr_ros.evaluation.baselines.baseline import Baseline, WholeDrive
from vpr_ros.evaluation.baselines.contract import Offline
from vpr_ros.evaluation.descriptor_cache import Queries
from vpr_ros.evaluation.metrics import ANSWER
from vpr_ros.evaluation.shared_describer import Stopwatch
from vpr_ros.match import BAD_FRAME, Match
from vpr_ros.route.graph import NOWHERE
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import LocalizerSettings


class Pipeline(NamedTuple):
    descriptor: str
    matcher: str
    is_offline: bool = False

    @property
    def matcher_label(self) -> str:
        return self.matcher + " (offline)" * self.is_offline

    def __str__(self) -> str:
        return f"{self.descriptor}, {self.matcher_label}"


class Comparison:
    def __init__(
        self,
        maps: dict[str, RouteMap],
        matchers: Sequence[str],
        settings: LocalizerSettings,
        clock: Callable[[], float],
    ) -> None:
        self._matchers = {
            Pipeline(descriptor, name, isinstance(matcher, Offline)): matcher
            for descriptor, route_map in maps.items()
            for name, matcher in registry.build(matchers, route_map, settings).items()
        }
        self._similarities = {
            pipeline: matcher.similarities
            for pipeline, matcher in self._matchers.items()
            if isinstance(matcher, (Baseline, WholeDrive))
        }
        self._stopwatches: dict[object, Stopwatch] = defaultdict(lambda: Stopwatch(clock))

    def run(self, drive: Iterable[Queries]) -> dict[Pipeline, Floats]:
        """Each pipeline's answer at each step."""
        shared = {similarities: pipeline.descriptor for pipeline, similarities in self._similarities.items()}
        answers, is_good = {pipeline: bytearray() for pipeline in self._matchers}, []
        for matcher in self._matchers.values():
            matcher.reset()
        for queries in drive:
            is_good.append(bool(queries))
            for similarities, descriptor in shared.items() if queries else ():
                with self._stopwatches[similarities].lap():
                    similarities.of(queries[descriptor])
            for pipeline, matcher in self._matchers.items() if queries else ():
                with self._stopwatches[pipeline].lap():
                    match = matcher.match(queries[pipeline.descriptor])
                answers[pipeline] += _answer(match)
        tables = {pipeline: np.frombuffer(bytearray(_answer(BAD_FRAME)) * len(is_good), ANSWER) for pipeline in answers}
        for pipeline, matcher in self._matchers.items():
            given = b"".join(map(_answer, matcher.hindsight())) if isinstance(matcher, Offline) else answers[pipeline]
            tables[pipeline][is_good] = np.frombuffer(given, ANSWER)
        return tables

    def milliseconds(self, pipeline: Pipeline) -> float:
        """To match one frame, as if the pipeline shared nothing with the others."""
        return (
            self._stopwatches[pipeline].milliseconds + self._stopwatches[self._similarities.get(pipeline)].milliseconds
        )


def _answer(match: Match) -> bytes:
    return np.array(
        (NOWHERE if match.index is None else match.index, match.confidence, match.is_tracking), ANSWER
    ).tobytes()
