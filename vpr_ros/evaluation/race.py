"""Several descriptors and matchers side by side on one drive."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.evaluation.describers import Stopwatch
from vpr_ros.evaluation.metrics import ANSWER
from vpr_ros.evaluation.reel import Sights
from vpr_ros.match import BAD_FRAME, Match
from vpr_ros.matchers import catalogue
from vpr_ros.matchers.baseline import Baseline, WholeDrive
from vpr_ros.matchers.contract import Offline
from vpr_ros.route.graph import NOWHERE
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import LocalizerSettings


class Entrant(NamedTuple):
    descriptor: str
    matcher: str
    is_offline: bool = False

    @property
    def matcher_label(self) -> str:
        return self.matcher + " (offline)" * self.is_offline

    def __str__(self) -> str:
        return f"{self.descriptor}, {self.matcher_label}"


class Race:
    def __init__(
        self,
        maps: dict[str, RouteMap],
        matchers: Sequence[str],
        settings: LocalizerSettings,
        clock: Callable[[], float],
    ) -> None:
        self._matchers = {
            Entrant(descriptor, name, isinstance(matcher, Offline)): matcher
            for descriptor, route_map in maps.items()
            for name, matcher in catalogue.build(matchers, route_map, settings).items()
        }
        self._columns = {
            entrant: matcher.columns
            for entrant, matcher in self._matchers.items()
            if isinstance(matcher, (Baseline, WholeDrive))
        }
        self._stopwatches: dict[object, Stopwatch] = defaultdict(lambda: Stopwatch(clock))

    def run(self, drive: Iterable[Sights]) -> dict[Entrant, Floats]:
        """Each entrant's answer at each step."""
        shared = {columns: entrant.descriptor for entrant, columns in self._columns.items()}
        answers, is_good = {entrant: bytearray() for entrant in self._matchers}, []
        for matcher in self._matchers.values():
            matcher.reset()
        for sights in drive:
            is_good.append(bool(sights))
            for columns, descriptor in shared.items() if sights else ():
                with self._stopwatches[columns].lap():
                    columns.of(sights[descriptor])
            for entrant, matcher in self._matchers.items() if sights else ():
                with self._stopwatches[entrant].lap():
                    match = matcher.match(sights[entrant.descriptor])
                answers[entrant] += _answer(match)
        tables = {entrant: np.frombuffer(bytearray(_answer(BAD_FRAME)) * len(is_good), ANSWER) for entrant in answers}
        for entrant, matcher in self._matchers.items():
            given = b"".join(map(_answer, matcher.hindsight())) if isinstance(matcher, Offline) else answers[entrant]
            tables[entrant][is_good] = np.frombuffer(given, ANSWER)
        return tables

    def milliseconds(self, entrant: Entrant) -> float:
        """To match one frame, as if the entrant shared nothing with the others."""
        return self._stopwatches[entrant].milliseconds + self._stopwatches[self._columns.get(entrant)].milliseconds


def _answer(match: Match) -> bytes:
    return np.array(
        (NOWHERE if match.index is None else match.index, match.confidence, match.is_tracking), ANSWER
    ).tobytes()
