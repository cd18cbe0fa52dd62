"""The demo's two drives: a teach run by day, then a night drive to one side, with a stop and a detour."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.match import State
from vpr_ros.simulation.street import Spot, Street
from vpr_ros.simulation.world import World

RATE = 30
LENGTH, TEACH_SPEED = 80.0, 3.0
START, SIDE, SPEED = 6.0, 0.5, 3.6
STOP_AT, STOP_SECONDS = 18.0, 3
DETOUR = (36.0, 60.0, 9.0)  # From, to and how far aside.
ON_ROUTE, FAR_OFF = 1.0, 4.0
RIGHT_WITHIN, FALSE_BEYOND = 1.0, 3.0  # Metres.


class Shot(NamedTuple):
    stamp: float
    image: Image
    spot: Spot
    along: float  # Metres along the taught route, and then beside it.
    aside: float

    @property
    def is_on_route(self) -> bool:
        return self.aside < ON_ROUTE

    def is_right(self, distance: float) -> bool:
        return self.is_on_route and abs(distance - self.along) <= RIGHT_WITHIN

    def is_false(self, distance: float) -> bool:
        return self.aside > FAR_OFF or abs(distance - self.along) > FALSE_BEYOND


class Answer(NamedTuple):
    """What the localizer said of a shot. The distance is NaN unless it was tracking."""

    shot: Shot
    state: State
    keyframe: int | None
    distance: float


class Outing:
    def __init__(self, seed: int) -> None:
        self.street = Street.winding(LENGTH + 25, seed)
        self._detour = self.street.with_detour(*DETOUR)
        self.world = World([self.street, self._detour], seed)
        self._teach_run = np.arange(0, LENGTH, TEACH_SPEED / RATE)
        moving = np.arange(START, LENGTH - 2 + self._detour.length - self.street.length, SPEED / RATE)
        self._drive = np.sort(np.append(moving, np.full(STOP_SECONDS * RATE, STOP_AT)))
        self.teach_frames, self.drive_frames = len(self._teach_run), len(self._drive)

    def teach_run(self) -> Iterator[Shot]:
        return (self._shot(frame, self.street.spot(at), night=False) for frame, at in enumerate(self._teach_run))

    def drive(self) -> Iterator[Shot]:
        return (self._shot(frame, self._detour.spot(at, SIDE), night=True) for frame, at in enumerate(self._drive))

    def _shot(self, frame: int, spot: Spot, night: bool) -> Shot:
        return Shot(1 + frame / RATE, self.world.render(spot, night), spot, *self.street.nearest(spot.x, spot.y))
