"""Run a recording, and perhaps its replays under stress, through every descriptor and matcher."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors.contract import Grids
from vpr_ros.evaluation import replay
from vpr_ros.evaluation.comparison import Comparison, Pipeline
from vpr_ros.evaluation.descriptor_cache import DescriptorCache, Queries
from vpr_ros.evaluation.map_set import MapSet
from vpr_ros.evaluation.metrics import ANSWER, Outcomes
from vpr_ros.evaluation.replay import Drive
from vpr_ros.evaluation.similarity_matrix import SimilarityMatrix
from vpr_ros.evaluation.truth import Truth
from vpr_ros.frontend.frontend import Query
from vpr_ros.frontend.view_selection import ViewSelector
from vpr_ros.route.graph import NOWHERE
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import LocalizerSettings
from vpr_ros.sources.source import Frame

CONTROL = "control"
LONGEST_NOISE = 200  # Frames, unless a matcher is offline: that one can pass blind only if the lengths agree.
NOISE_IMAGES, NOISE_GRAIN = 48, (18, 24, 3)


@dataclass
class Scenario:
    """Some drives, and each pipeline's answers on each. Keyframes are those of the base map."""

    name: str
    runs: dict[Pipeline, list[tuple[Drive, Floats]]] = field(default_factory=dict)

    def add(self, drive: Drive, answers: dict[Pipeline, Floats]) -> None:
        for pipeline, each in answers.items():
            if drive.kept is not None:
                keyframes: Ints = each["keyframe"]  # In one expression, this takes mypy many minutes.
                in_base_map: Ints = np.where(keyframes == NOWHERE, NOWHERE, drive.kept[keyframes])
                each["keyframe"] = in_base_map
            self.runs.setdefault(pipeline, []).append((drive, each))

    def outcomes(self, pipeline: Pipeline, truth: Truth) -> Outcomes:
        return Outcomes.joined([Outcomes.of(answers, drive, truth) for drive, answers in self.runs[pipeline]])


class Evaluator:
    """Call `run`, then `judge` if there is a truth, then `stress` if it was announced."""

    def __init__(
        self, map_set: MapSet, matchers: Sequence[str], settings: LocalizerSettings, with_stress: bool
    ) -> None:
        self.map_set, self._matchers, self._settings = map_set, matchers, settings
        self._maps = {name: map_set.open(name) for name in map_set.describer.specs}
        self._comparison = self._compared(self._maps)
        self.cache = DescriptorCache(map_set, next(iter(self._maps.values())), settings, with_stress)
        self.scenarios = [Scenario("recording")]
        self.truth: Truth | None = None

    def run(self, frames: Iterable[Frame], expected: int) -> None:
        """The recording as it is."""
        self.matrices = {name: SimilarityMatrix(route_map, expected) for name, route_map in self._maps.items()}
        answers = self._comparison.run(self._queries(frames))
        self.scenarios[0].add(Drive.plain(len(self.cache.stamps)), answers)
        self.milliseconds = {
            pipeline: (
                self.map_set.describer.milliseconds(pipeline.descriptor),
                self._comparison.milliseconds(pipeline),
            )
            for pipeline in answers
        }

    def judge(self, truth: Truth) -> None:
        """Take the truth, and try the controls. They never look at the route, so a test that they pass says nothing."""
        self.truth, whole = truth, Drive.plain(len(self.cache.stamps))
        self.scenarios[0].add(whole, self._counted(whole))
        is_offline = any(each.is_offline for each in self.milliseconds)
        drive = whole if is_offline else Drive.plain(min(len(whole.frames), LONGEST_NOISE))
        comparison = (
            self._comparison if len(self._maps) == 1 else self._compared(dict([next(iter(self._maps.items()))]))
        )
        answers = comparison.run(noise(self.cache, self.map_set.base, drive.frames * self.period))
        self.scenarios[0].add(
            drive,
            {each._replace(descriptor=CONTROL, matcher=f"noise, {each.matcher}"): answers[each] for each in answers},
        )

    def stress(self, seed: int, progress: Callable[[Ints, str], Iterable[int]] = lambda frames, _: frames) -> None:
        scenario, true_keyframes = Scenario("stress"), self.truth.keyframes if self.truth else None
        for drive in replay.drives(np.array(list(self._new_views())), true_keyframes, self.map_set.base.graph, seed):
            comparison = self._comparison
            if drive.kept is not None:
                comparison = self._compared({name: self.map_set.open(name, drive.kept) for name in self._maps})
            steps, period = enumerate(progress(drive.frames, drive.name)), self.period
            scenario.add(drive, comparison.run(self.cache.replay(frame, step * period) for step, frame in steps))
            if self.truth:
                scenario.add(drive._replace(kept=None), self._counted(drive))
        self.scenarios.append(scenario)

    @property
    def period(self) -> float:
        """The usual seconds from frame to frame."""
        return max(0.0, float(np.median(np.diff(self.cache.stamps)))) if len(self.cache.stamps) > 1 else 0.0

    def _compared(self, maps: dict[str, RouteMap]) -> Comparison:
        return Comparison(maps, self._matchers, self._settings, self.map_set.describer.clock)

    def _queries(self, frames: Iterable[Frame]) -> Iterator[Queries]:
        for frame in frames:
            queries = self.cache.add(frame)
            for name, matrix in self.matrices.items():
                matrix.offer(frame.number, partial(_grids, queries[name]) if queries else None)
            yield queries

    def _counted(self, drive: Drive) -> dict[Pipeline, Floats]:
        return {Pipeline(CONTROL, "frame counter"): frame_counter(len(drive.frames), self.map_set.base)}

    def _new_views(self) -> Iterator[bool]:
        selector = ViewSelector()
        for frame in range(len(self.cache.stamps)):
            query = next(iter(self.cache.replay(frame, self.cache.stamps[frame]).values()), None)
            is_new = bool(query and selector.is_new(query.frame, query.stamp))
            if query and is_new:
                selector.accept(query.frame)
            yield is_new


def _grids(query: Query) -> Grids:
    return query.describe().grids


def frame_counter(steps: int, route_map: RouteMap) -> Floats:
    """Takes the drive to cover the whole map at a steady pace."""
    order = route_map.graph.order
    frames = np.cumsum(np.diff(route_map.ref_frames[order], prepend=0).clip(0))
    answers = np.ones(steps, ANSWER)
    answers["keyframe"] = order[(np.searchsorted(frames, np.linspace(0, frames[-1], steps) + 0.5) - 1).clip(0)]
    return answers


def noise(cache: DescriptorCache, route_map: RouteMap, stamps: Floats) -> Iterator[Queries]:
    """Coarse blotches, since fine noise would simply be taken for a blind camera."""
    rng, pool = np.random.default_rng(0), []
    for number in range(NOISE_IMAGES):
        blotches = (rng.integers(0, 256, NOISE_GRAIN, np.uint8) for _ in route_map.header.sizes)
        frame = tuple(cv2.resize(each, size) for each, size in zip(blotches, route_map.header.sizes, strict=True))
        pool.append(cache.queries(Frame(number, 0.0, frame)))
    for stamp, pick in zip(stamps.tolist(), np.cumsum(rng.integers(1, NOISE_IMAGES, len(stamps))), strict=True):
        yield {name: query._replace(stamp=stamp) for name, query in pool[pick % NOISE_IMAGES].items()}
