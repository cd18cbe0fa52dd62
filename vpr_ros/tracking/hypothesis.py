"""The DTW's best keyframe, followed from view to view for as long as it goes on as a robot can."""

from __future__ import annotations

from typing import NamedTuple

from vpr_ros.arrays import Ints
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import tuning
from vpr_ros.tracking.continuity import Expectation


class Measures(NamedTuple):
    """Of one view at its best keyframe."""

    odds: float = 0.0
    score: float = 0.0
    inliers: float = 0.0
    fit: float = 0.0
    rival_fit: float = 0.0


class Hypothesis(NamedTuple):
    """Lengths are in novel views."""

    keyframe: int
    searched: float  # Without a lock, before it began.
    step: int | None = None  # Keyframes since the last view. None if it is new.
    behind: int = 0  # Keyframes behind the farthest that it has reached.
    run: float = 0.0
    stall: float = 0.0
    weight: float = 0.0  # From 0 towards 1, as views come in.
    totals: Measures = Measures()  # The running means, times that weight.

    @property
    def means(self) -> Measures:
        return Measures._make(each / self.weight for each in self.totals)

    def extended(self, measures: Measures, novelty: float, margin: float, may_reverse: bool) -> Hypothesis:
        """`margin` is from -1 to 1: a view adds to the run only as far as it prefers this place to all others."""
        step, rate = self.step or 0, 1 - 0.5 ** (novelty / tuning.HALF_LIFE)
        has_advanced = step > self.behind or (step < 0 and may_reverse)
        return self._replace(
            behind=0 if may_reverse else max(0, self.behind - step),
            run=min(max(0.0, self.run + novelty * margin * has_advanced), tuning.LONGEST_RUN),
            stall=0.0 if has_advanced or self.step is None else min(self.stall + novelty, tuning.LONGEST_STALL),
            weight=self.weight + rate * (1 - self.weight),
            totals=Measures._make(old + rate * (new - old) for old, new in zip(self.totals, measures, strict=True)),
        )


def followed(route_map: RouteMap, last: Hypothesis | None, best: int, steps: Ints, expected: Expectation) -> Hypothesis:
    """The last hypothesis, if one of these steps takes it near the best keyframe, and else a new one."""
    step, slack = route_map.graph.steps_between(last.keyframe, best) if last else None, route_map.slack
    if not last or step is None or not steps[0] - slack <= step <= steps[-1] + slack:
        return Hypothesis(best, min(expected.doubt, tuning.LONGEST_SEARCH))
    if expected.has_locked and not expected.doubt:  # The lock has used up what the run had earned.
        last = last._replace(run=0.0, searched=0.0)
    return last._replace(keyframe=best, step=step, behind=min(last.behind, slack))
