"""Accuracy in the rendered world at 30 Hz, where the truth is exact.

usage: python benchmarks/world.py [DESCRIPTOR [SEED ...]]
"""

import sys
import tempfile
from pathlib import Path

from vpr_ros import process

process.prepare()
import numpy as np

from vpr_ros import Localizer, Mapper, MapperSettings, Pose, Reading, RouteMap
from vpr_ros.simulation.outing import LENGTH, RATE, Outing


class Wheels:
    """Odometry that runs 1% long and bends by a little more than it should."""

    def __init__(self, seed):
        self._rng, self._truth, self._pose = np.random.default_rng(seed), None, Pose()

    def read(self, stamp, spot):
        before, self._truth = self._truth, Pose.planar(*spot)
        step = (before or self._truth).inverse() @ self._truth
        self._pose @= Pose.planar(1.01 * step.x, step.y, step.yaw + step.x * self._rng.normal(0.001, 0.003))
        return Reading(stamp, self._pose)


def measure(descriptor, seed, path):
    outing = Outing(seed)
    with Mapper(path, MapperSettings(descriptor=descriptor)) as mapper:
        for shot in outing.lesson():
            mapper.add_pose(Reading(shot.stamp, Pose.planar(*shot.spot)))
            mapper.add(shot.image, shot.stamp)
    route_map = RouteMap.open(path)

    localizer, shots = Localizer(route_map), list(outing.drive())
    matches = [localizer.update(shot.image, shot.stamp) for shot in shots]
    tracked = [(m.distance, shot) for m, shot in zip(matches, shots, strict=True) if m.is_tracking]
    figures = {
        "recall": sum(shot.is_right(distance) for distance, shot in tracked) / sum(s.is_on_route for s in shots),
        "false": np.mean([shot.is_false(distance) for distance, shot in tracked]),
        "spacing_m": route_map.course.spacing,
    }

    distances, wheels, misses = np.arange(3, LENGTH - 3, 0.1), Wheels(seed), {"odometry_m": [], "alone_m": []}
    localizers = {name: Localizer(route_map) for name in misses}
    for frame, along in enumerate(distances):
        spot = outing.street.spot(along, left=0.5)
        image = outing.world.render(spot, night=True)
        localizers["odometry_m"].add_odometry(wheels.read(frame / RATE, spot))
        for name, each in localizers.items():
            if (match := each.update(image, frame / RATE)).is_tracking:
                misses[name].append(abs(match.distance - along))

    localizer, misses["heading_deg"] = Localizer(route_map), []
    localizer.focal_length = outing.world.focal_length / shots[0].image.shape[1]
    for frame, along in enumerate(distances):
        spot, yaw = outing.street.spot(along), np.radians(10) * np.sin(along / 3)
        match = localizer.update(outing.world.render(spot._replace(yaw=spot.yaw + yaw)), frame / RATE)
        if match.is_tracking:
            misses["heading_deg"].append(abs(np.degrees(match.heading_angle + yaw)))
    return {**figures, **{name: np.median(values) for name, values in misses.items()}}


def main(descriptor="hog", *seeds):
    for seed in map(int, seeds or (0, 1, 2)):
        with tempfile.TemporaryDirectory() as folder:
            figures = measure(descriptor, seed, Path(folder) / "world.vprmap")
        print(f"{descriptor}, seed {seed}:", *(f"{name} {value:.3f}" for name, value in figures.items()), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
