"""Where each frame really was, and how far a guess is from there."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from vpr_ros.arrays import Floats, Ints
from vpr_ros.errors import VprError
from vpr_ros.route.graph import NOWHERE
from vpr_ros.route.route_map import RouteMap

FRAMES, METRES = "frames", "m"
RIGHT_SPACINGS, FALSE_SPACINGS = 3, 8  # The tolerances that hold unless others are given, in keyframes.
ROUTES_APART = 1e9  # Frames.


class Length(NamedTuple):
    value: float
    unit: str

    @classmethod
    def parsed(cls, text: str, usual_unit: str) -> Length:
        if not (
            parts := re.fullmatch(r"(\d+\.?\d*|\.\d+) *(?:(m|metres?|meters?)|(f|frames?))?", text.strip().lower())
        ):
            raise VprError(f"a tolerance is a number of frames or metres, such as 3f or 15m, not {text!r}")
        return cls(float(parts[1]), METRES if parts[2] else FRAMES if parts[3] else usual_unit)

    def __str__(self) -> str:
        return f"{self.value:.3g} {'frame' if self == (1, FRAMES) else self.unit}"


class ErrorMetric:
    """The keyframes in one unit. In frames, each stands for all frames up to the next, such as those of a stop."""

    def __init__(self, route_map: RouteMap, unit: str) -> None:
        self.unit, graph, trajectory = unit, route_map.graph, route_map.trajectory
        self.links = graph.links
        if unit == METRES:
            if trajectory.main_route is None or not trajectory.spacing:
                raise VprError("positions and metres need a map with poses: give --poses when it is made")
            in_frame = np.array([trajectory.is_in_main_frame(route) for route in range(len(route_map.routes))])
            self.low = self.high = np.where(in_frame[graph.routes, None], trajectory.poses[graph.places, :3], np.nan)
            frame = route_map.routes[trajectory.main_route].frame
            self._axes = 2 if frame and frame.datum else 3  # GPS is too unsure of altitude.
            self.spacing = max(trajectory.spacing, float(np.nanmedian(trajectory.spreads)))
            return
        frames = route_map.ref_frames + ROUTES_APART * graph.routes
        steps = np.diff(frames[graph.order], append=np.inf)[graph.places]
        if (steps <= 0).any():
            raise VprError("a route of the map joins several recordings, so ref_frame is ambiguous; use positions")
        steps[steps > ROUTES_APART / 2] = 1
        self.low, self.high, self._axes = frames[:, None], (frames + steps - 1)[:, None], 1
        self.spacing = float(np.median(steps))

    def errors(self, positions: Floats, keyframes: Ints) -> Floats:
        """Infinite for no keyframe, and NaN where either position is unknown."""
        offsets = positions - np.clip(positions, self.low[keyframes], self.high[keyframes])
        errors = np.linalg.norm(offsets[:, : self._axes], axis=1)
        return np.asarray(np.where((keyframes == NOWHERE) & ~np.isnan(positions[:, 0]), np.inf, errors))

    def nearest(self, positions: Floats) -> Ints:
        nearest, is_known = np.full(len(positions), NOWHERE), np.isfinite(positions[:, 0])
        placed = np.flatnonzero(np.isfinite(self.low[:, 0]))
        if self.unit == METRES:
            found = KDTree(self.low[placed, : self._axes]).query(positions[is_known, : self._axes])[1]
        else:
            placed = np.argsort(self.low[:, 0])
            found = (np.searchsorted(self.low[placed, 0], positions[is_known, 0], side="right") - 1).clip(0)
        nearest[is_known] = placed[found]
        return nearest


class Tolerance(NamedTuple):
    """A guess between the two lengths is neither right nor false, which allows for loose labels."""

    metric: ErrorMetric
    right_within: Length
    false_beyond: Length

    @classmethod
    def of(cls, route_map: RouteMap, unit: str, right_within: str = "", false_beyond: str = "") -> Tolerance:
        """From lengths as users type them."""
        right = Length.parsed(right_within, unit) if right_within else None
        false = Length.parsed(false_beyond, right.unit if right else unit) if false_beyond else right
        metric = ErrorMetric(route_map, false.unit if false else unit)
        false = false or Length(FALSE_SPACINGS * metric.spacing, unit)
        right = right or Length(min(RIGHT_SPACINGS * metric.spacing, false.value), false.unit)
        if right.unit != false.unit or right.value > false.value:
            raise VprError(f"false beyond {false} must be in the unit of the tolerance, {right}, and no less")
        return cls(metric, right, false)

    def __str__(self) -> str:
        return f"right within {self.right_within}, false beyond {self.false_beyond}"


class Truth:
    """A position for each frame, in the unit that it was given in: infinite off the route, and NaN if unknown."""

    def __init__(self, positions: Floats, metric: ErrorMetric, tolerance: Tolerance) -> None:
        self.tolerance, is_same_unit = tolerance, metric.unit == tolerance.metric.unit
        nearest = metric.nearest(positions)
        reach = tolerance.right_within.value if is_same_unit else RIGHT_SPACINGS * metric.spacing
        self.keyframes = np.where(metric.errors(positions, nearest) <= reach, nearest, NOWHERE)  # The true ones.
        self.is_known = ~np.isnan(positions[:, 0])
        if not is_same_unit:
            elsewhere = np.where(self.is_known, np.inf, np.nan)[:, None]
            positions = np.where(self.keyframes[:, None] != NOWHERE, tolerance.metric.low[nearest], elsewhere)
        self._positions = positions

    def errors(self, frames: Ints, keyframes: Ints) -> Floats:
        """A frame number names one pass through a place that the map links with others. Any of those will do."""
        metric, positions = self.tolerance.metric, self._positions[frames]
        errors, is_by_frames = metric.errors(positions, keyframes), metric.unit == FRAMES
        for at in np.flatnonzero(metric.links.is_linked[keyframes] & (keyframes != NOWHERE) & is_by_frames):
            errors[at] = metric.errors(positions[[at]], np.array(metric.links.copies(int(keyframes[at])))).min()
        return errors
