"""An exponential moving average over views, in which each counts by its novelty."""

from __future__ import annotations

from typing import NamedTuple


class RunningMean(NamedTuple):
    half_life: float  # Novel views.
    total: float = 0.0  # The mean times the weight, so it starts at 0 and takes some views to grow.
    weight: float = 0.0  # From 0 towards 1.

    @property
    def mean(self) -> float:
        return self.total / self.weight if self.weight else 0.0

    def added(self, value: float, novelty: float) -> RunningMean:
        rate = 1 - 0.5 ** (novelty / self.half_life)
        return RunningMean(
            self.half_life, self.total + rate * (value - self.total), self.weight + rate * (1 - self.weight)
        )

    def faded(self, novelty: float) -> RunningMean:
        """After a view without a value. The mean stays, but the next value counts for more."""
        kept = 0.5 ** (novelty / self.half_life)
        return RunningMean(self.half_life, kept * self.total, kept * self.weight)
