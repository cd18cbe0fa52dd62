"""Run a recording, and perhaps its replays under stress, through every descriptor and matcher."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors.change import Change, ChangeGate
from vpr_ros.descriptors.contract import Grids
from vpr_ros.evaluation import controls, stress
from vpr_ros.evaluation.atlas import Atlas
from vpr_ros.evaluation.matrix import Matrix
from vpr_ros.evaluation.metrics import Judged
from vpr_ros.evaluation.race import Entrant, Race
from vpr_ros.evaluation.reel import Reel, Sights
from vpr_ros.evaluation.stress import Drive
from vpr_ros.evaluation.truth import Truth
from vpr_ros.route.graph import NOWHERE
from vpr_ros.settings import LocalizerSettings
from vpr_ros.sources.source import Frame
from vpr_ros.tracking.eye import Sight

CONTROL = "control"
LONGEST_NOISE = 200  # Frames, unless a matcher is offline: that one can pass blind only if the lengths agree.


@dataclass
class Scenario:
    """Some drives, and each entrant's answers on each. Keyframes are those of the atlas's base."""

    name: str
    runs: dict[Entrant, list[tuple[Drive, Floats]]] = field(default_factory=dict)

    def add(self, drive: Drive, answers: dict[Entrant, Floats]) -> None:
        for entrant, each in answers.items():
            if drive.kept is not None:
                each["keyframe"] = np.where(each["keyframe"] == NOWHERE, NOWHERE, drive.kept[each["keyframe"]])
            self.runs.setdefault(entrant, []).append((drive, each))

    def judged(self, entrant: Entrant, truth: Truth) -> Judged:
        return Judged.joined([Judged.of(answers, drive, truth) for drive, answers in self.runs[entrant]])


class Evaluator:
    """Call `watch`, then `judge` if there is a truth, then `stress` if it was announced."""

    def __init__(self, atlas: Atlas, matchers: Sequence[str], settings: LocalizerSettings, with_stress: bool) -> None:
        self.atlas, self._matchers, self._settings = atlas, matchers, settings
        self._maps = {name: atlas.open(name) for name in atlas.describers.recipes}
        self._race = Race(self._maps, matchers, settings, atlas.describers.clock)
        self.reel = Reel(atlas, next(iter(self._maps.values())), settings, with_stress)
        self.scenarios = [Scenario("recording")]
        self.truth: Truth | None = None

    def watch(self, frames: Iterable[Frame], expected: int) -> None:
        """The recording as it is."""
        self.matrices = {name: Matrix(route_map, expected) for name, route_map in self._maps.items()}
        answers = self._race.run(self._sights(frames))
        self.scenarios[0].add(Drive.plain(len(self.reel.stamps)), answers)
        self.milliseconds = {
            entrant: (self.atlas.describers.milliseconds(entrant.descriptor), self._race.milliseconds(entrant))
            for entrant in answers
        }

    def judge(self, truth: Truth) -> None:
        """Take the truth, and try the controls."""
        self.truth, whole = truth, Drive.plain(len(self.reel.stamps))
        self.scenarios[0].add(whole, self._counted(whole))
        drive = (
            whole
            if any(each.is_offline for each in self.milliseconds)
            else Drive.plain(min(len(whole.frames), LONGEST_NOISE))
        )
        first = dict([next(iter(self._maps.items()))])
        race = (
            self._race
            if len(self._maps) == 1
            else Race(first, self._matchers, self._settings, self.atlas.describers.clock)
        )
        answers = race.run(controls.noise(self.reel, self.atlas.base, drive.frames * self.period))
        self.scenarios[0].add(
            drive,
            {each._replace(descriptor=CONTROL, matcher=f"noise, {each.matcher}"): answers[each] for each in answers},
        )

    def stress(self, seed: int, progress: Callable[[Ints, str], Iterable[int]] = lambda frames, _: frames) -> None:
        scenario, true_keyframes = Scenario("stress"), self.truth.keyframes if self.truth else None
        for drive in stress.drives(np.array(list(self._new_views())), true_keyframes, self.atlas.base.graph, seed):
            race = self._race
            if drive.kept is not None:
                maps = {name: self.atlas.open(name, drive.kept) for name in self._maps}
                race = Race(maps, self._matchers, self._settings, self.atlas.describers.clock)
            steps, period = enumerate(progress(drive.frames, drive.name)), self.period
            scenario.add(drive, race.run(self.reel.replay(frame, step * period) for step, frame in steps))
            if self.truth:
                scenario.add(drive._replace(kept=None), self._counted(drive))
        self.scenarios.append(scenario)

    @property
    def period(self) -> float:
        """The usual seconds from frame to frame."""
        return max(0.0, float(np.median(np.diff(self.reel.stamps)))) if len(self.reel.stamps) > 1 else 0.0

    def _sights(self, frames: Iterable[Frame]) -> Iterator[Sights]:
        for frame in frames:
            sights = self.reel.add(frame)
            for name, matrix in self.matrices.items():
                matrix.offer(frame.number, partial(_grids, sights[name]) if sights else None)
            yield sights

    def _counted(self, drive: Drive) -> dict[Entrant, Floats]:
        return {Entrant(CONTROL, "frame counter"): controls.frame_counter(len(drive.frames), self.atlas.base)}

    def _new_views(self) -> Iterator[bool]:
        gate = ChangeGate()
        for frame in range(len(self.reel.stamps)):
            sight = next(iter(self.reel.replay(frame, 0.0).values()), None)
            is_new = bool(sight and not sight.glance.is_blind and gate.compare(sight.glance.cells) is Change.NEW)
            if sight and is_new:
                gate.count(sight.glance.cells)
            yield is_new


def _grids(sight: Sight) -> Grids:
    return sight.study()[1]
