"""Streets: the curves on the ground that a simulated robot follows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats


class Spot(NamedTuple):
    """Where a camera stands, in metres, and its heading, in radians to the left of the x axis."""

    x: float
    y: float
    yaw: float


class Street:
    """A curve through closely spaced points, measured in metres from its start."""

    def __init__(self, points: Floats) -> None:
        self.points = points
        self.distances = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
        self.length = float(self.distances[-1])
        dx, dy = np.gradient(points, axis=0).T
        self._yaws = np.unwrap(np.arctan2(dy, dx))

    @classmethod
    def winding(cls, length: float, seed: int = 0) -> Street:
        """A street that bends gently left and right and never meets itself."""
        first, second = np.random.default_rng(seed).uniform(0, 2 * np.pi, 2)
        along = np.arange(0, length, 0.1)
        yaw = 0.4 * np.sin(along / 11 + first) + 0.25 * np.sin(along / 23 + second)
        return cls(np.cumsum(0.1 * np.column_stack([np.cos(yaw), np.sin(yaw)]), axis=0))

    @classmethod
    def circuit(cls, length: float, crossings: int = 0) -> Street:
        """An oval or, with one crossing, a figure of eight. It ends where it starts."""
        angles = np.linspace(0, 2 * np.pi, round(10 * length)) + 0.8
        unscaled = cls(np.column_stack([np.cos(angles), (0.7 - 0.25 * crossings) * np.sin((1 + crossings) * angles)]))
        return cls(unscaled.points * length / unscaled.length)

    @classmethod
    def through(cls, corners: Sequence[tuple[float, float]], rounding: float = 2.0) -> Street:
        """Straight legs, with each corner rounded over so many metres."""
        legs, count = cls(np.array(corners, float)), round(10 * rounding)
        along = np.arange(0, legs.length, 0.1)
        axes = (np.interp(along, legs.distances, axis) for axis in legs.points.T)
        return cls(np.column_stack([np.convolve(axis, np.ones(count) / count, "valid") for axis in axes]))

    def spot(self, distance: float, left: float = 0.0) -> Spot:
        """Stand `left` metres beside the centre line, facing along it."""
        x, y, yaw = (float(np.interp(distance, self.distances, each)) for each in (*self.points.T, self._yaws))
        return Spot(x - left * float(np.sin(yaw)), y + left * float(np.cos(yaw)), yaw)

    def with_detour(self, start: float, end: float, left: float) -> Street:
        """The same street, but swinging out by `left` metres between two distances."""
        share = np.clip((self.distances - start) / (end - start), 0, 1)
        sideways = np.array([-np.sin(self._yaws.mean()), np.cos(self._yaws.mean())])
        return Street(self.points + np.outer(left * np.sin(np.pi * share) ** 2, sideways))

    def nearest(self, x: float, y: float) -> tuple[float, float]:
        """How far along the street a point lies, and how far from it."""
        gaps = np.linalg.norm(self.points - (x, y), axis=1)
        return float(self.distances[gaps.argmin()]), float(gaps.min())
