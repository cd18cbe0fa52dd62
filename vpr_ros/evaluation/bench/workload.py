"""What every part of the benchmark uses: rendered drives, maps of them, and a stopwatch."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Image
from vpr_ros.localizer import Localizer
from vpr_ros.mapper import Mapper
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import MapperSettings
from vpr_ros.simulation.street import Street
from vpr_ros.simulation.world import World

SIZE, SMALL = (640, 480), (256, 192)
STEP, STREET_FRAMES = 0.6, 250  # Frames lie so many metres apart that each is a new view, and none is skipped.
DRIVE_FRAMES, SETTLING, ROUNDS = 240, 40, 3
ROUTE, ELSEWHERE, OTHERS = 100, 101, range(102, 110)  # Seeds of towns.

Update = Callable[[Any, float], object]


class Row(NamedTuple):
    what: str
    measured: str
    target: str = ""


def street(
    seed: int, size: tuple[int, int] = SIZE, distances: Floats | None = None, night: bool = False
) -> Iterator[Image]:
    curve = Street.winding(STEP * STREET_FRAMES + 25, seed)
    world = World([curve], seed, size)
    return (
        world.render(curve.spot(at), night)
        for at in (STEP * np.arange(STREET_FRAMES) if distances is None else distances)
    )


def record(path: Path, images: Iterable[Image], route: str = "", descriptor: str = "") -> Path:
    with Mapper(path, MapperSettings(append=True, route=route, descriptor=descriptor)) as mapper:
        for frame, image in enumerate(images):
            mapper.add(image, frame / 10)
    return path


def milliseconds(update: Update, frames: Sequence[Any], rate: float = 10) -> float:
    """For one frame, on average."""
    started = time.perf_counter()
    for number, frame in enumerate(frames):
        update(frame, number / rate)
    return 1000 * (time.perf_counter() - started) / len(frames)


def settled_milliseconds(localizer: Localizer, frames: Sequence[Image], settling: int = SETTLING) -> float:
    """For one update, once the first frames have given a lock or shown that there is none."""
    milliseconds(localizer.update, frames[:settling])
    return milliseconds(lambda image, stamp: localizer.update(image, stamp + settling / 10), frames[settling:])


def update_milliseconds(route_map: RouteMap, frames: Sequence[Image]) -> float:
    return min(settled_milliseconds(Localizer(route_map), frames) for _ in range(ROUNDS))


def peak_megabytes(status: str) -> float:
    """From a process's /proc/self/status. getrusage would count its parent's memory too."""
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


class Workload:
    """Each thing is made when it is first asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def teach_run(self) -> list[Image]:
        return list(street(ROUTE, SMALL))

    @cached_property
    def drive(self) -> list[Image]:
        """The route by night."""
        return list(street(ROUTE, SIZE, STEP * (0.5 + np.arange(DRIVE_FRAMES)), night=True))

    @cached_property
    def small_map(self) -> Path:
        """The route and three other streets: 1,000 keyframes."""
        path = record(self.folder / "small.vprmap", self.teach_run)
        return record(path, (image for seed in OTHERS[:3] for image in street(seed, SMALL)), "others")
