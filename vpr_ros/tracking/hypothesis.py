"""The DTW's best keyframe, followed from view to view for as long as it goes on as a robot can."""

from __future__ import annotations

from typing import NamedTuple

from vpr_ros.arrays import Ints
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking import tuning
from vpr_ros.tracking.continuity import Expectation
from vpr_ros.tracking.running_mean import RunningMean


class Hypothesis(NamedTuple):
    """Lengths are in novel views."""

    keyframe: int
    searched: float  # Without a lock, before it began.
    step: int | None = None  # Keyframes since the last view. None if it is new.
    behind: int = 0  # Keyframes behind the farthest that it has reached.
    run: float = 0.0  # For which it has advanced.
    stall: float = 0.0  # Since it last did.
    score: RunningMean = RunningMean(tuning.HALF_LIFE)
    fit: RunningMean = RunningMean(tuning.HALF_LIFE)
    rival_fit: RunningMean = RunningMean(tuning.HALF_LIFE)
    rarity: RunningMean = RunningMean(tuning.HALF_LIFE)

    def extended(self, novelty: float, may_reverse: bool, **measures: float) -> Hypothesis:
        """By one view, with a value for each of the running means."""
        step = self.step or 0
        has_advanced = step > self.behind or (step < 0 and may_reverse)
        return self._replace(
            behind=0 if may_reverse else max(0, self.behind - step),
            run=min(self.run + novelty * has_advanced, tuning.LONGEST_RUN),
            stall=0.0 if has_advanced or self.step is None else min(self.stall + novelty, tuning.LONGEST_STALL),
            **{name: getattr(self, name).added(value, novelty) for name, value in measures.items()},
        )


def followed(route_map: RouteMap, last: Hypothesis | None, best: int, steps: Ints, expected: Expectation) -> Hypothesis:
    """The last hypothesis, if one of these steps takes it near the best keyframe, and else a new one."""
    step, slack = route_map.graph.steps_between(last.keyframe, best) if last else None, route_map.slack
    searched = min(expected.doubt, tuning.LONGEST_SEARCH)
    if not last or step is None or not steps[0] - slack <= step <= steps[-1] + slack:
        return Hypothesis(best, searched)
    return last._replace(
        keyframe=best, searched=min(last.searched, searched), step=step, behind=min(last.behind, slack)
    )
