"""A drive against a map, with its truth: playing it, judging it, and doing so quickly many times."""

import hashlib
import io
import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

import numpy as np

from vpr_ros import Localizer, Mapper, MapperSettings, Reading, RouteMap, descriptors, images
from vpr_ros.descriptors import dino
from vpr_ros.evaluation.metrics import Outcomes
from vpr_ros.route.graph import NOWHERE

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vpr_ros" / "benchmarks"


class Trial(NamedTuple):
    name: str
    map_path: Path
    images: Iterable
    errors: Callable  # For a frame of the teach run at each step, how far that is from the truth.
    is_on_route: np.ndarray
    tolerance: tuple[float, float]  # Right within, and false beyond.
    starts: Sequence[int] = (0,)  # The steps at which the robot is put down.
    rate: float = 10.0
    odometry: Sequence = ()  # A pose for each step.
    told: range = range(0)  # The frames of the teach run among which the robot is said to start.

    def localizations(self):
        with closing(RouteMap.open(self.map_path)) as route_map:
            localizer = Localizer(route_map)
            localizer.reset(np.flatnonzero(np.isin(route_map.ref_frames, self.told)))
            for step, image in enumerate(self.images):
                if self.odometry:
                    localizer.add_odometry(Reading(step / self.rate, self.odometry[step]))
                yield localizer.localize(localizer.frontend.query(image, step / self.rate))

    def outcomes(self, matches=None):
        matches = matches or [each.match for each in self.localizations()]
        steps, frames = (
            np.arange(len(matches)),
            np.array([NOWHERE if m.index is None else m.ref_frame for m in matches]),
        )
        errors = np.where(frames == NOWHERE, np.inf, self.errors(frames))
        return Outcomes(
            steps,
            frames,
            np.array([match.confidence for match in matches]),
            np.array([match.is_tracking for match in matches]),
            errors,
            self.is_on_route,
            self.is_on_route & (errors <= self.tolerance[0]),
            errors > self.tolerance[1],
            np.isin(steps, self.starts),
        )


def new_map():
    """A path that lasts as long as this process."""
    return Path(mkdtemp(dir=_scratch().name)) / "route.vprmap"


def record(descriptor, frames, rate=10.0, poses=(), path=None):
    """`frames` are pairs of a frame's number and its image."""
    path = path or new_map()
    with Mapper(path, MapperSettings(descriptor=descriptor, append=True, route="taught")) as mapper:
        for number, image in frames:
            if poses:
                mapper.add_pose(Reading(number / rate, poses[number]))
            mapper.add(image, number / rate, number)
    return path


def cache_descriptors():
    """From now on DINOv2's tokens are kept on disk, by their image and by the source that makes them."""
    CACHE.mkdir(parents=True, exist_ok=True)
    sources = [Path(images.__file__), *sorted(Path(descriptors.__file__).parent.glob("[dr]*.py"))]
    version = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
    db = sqlite3.connect(CACHE / f"dino-{version}.sqlite", timeout=60, isolation_level=None)
    db.executescript("PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS tokens (image PRIMARY KEY, grid)")

    @cache
    def load(network):
        extractor = dino.load(network)

        def describe(image):
            key = hashlib.sha1(image.tobytes() + f"{image.shape}{extractor.fingerprint}".encode()).digest()
            if not (row := db.execute("SELECT grid FROM tokens WHERE image = ?", (key,)).fetchone()):
                np.save(file := io.BytesIO(), extractor.describe(image).astype(np.float16))
                db.execute("REPLACE INTO tokens VALUES (?, ?)", (key, *(row := (file.getvalue(),))))
            return np.load(io.BytesIO(row[0])).astype(np.float32)

        return extractor._replace(describe=describe)

    dino.DESCRIPTOR = dino.DESCRIPTOR._replace(load=load)


@cache
def _scratch():
    return TemporaryDirectory(prefix="vpr_benchmark_")
