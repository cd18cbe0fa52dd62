"""Drives in the rendered world, where the truth is exact."""

from functools import cache
from itertools import chain

import cv2
import numpy as np
from real_routes import read, shaken
from trials import Trial, new_map, record

from vpr_ros import Localizer, Pose, Reading, RouteMap
from vpr_ros.evaluation.bench import filler, workload
from vpr_ros.simulation.outing import LENGTH, RATE, Outing
from vpr_ros.storage.file import MapFile

SMALL, MAPPED_TOWNS = (192, 144), range(1000, 1004)
LARGE = 100_000  # Keyframes.


class Wheels:
    """Odometry that runs 1% long and bends by a little more than it should."""

    def __init__(self, seed):
        self._rng, self._truth, self._pose = np.random.default_rng(seed), None, Pose()

    def read(self, stamp, spot):
        before, self._truth = self._truth, Pose.planar(*spot)
        step = (before or self._truth).inverse() @ self._truth
        self._pose @= Pose.planar(1.01 * step.x, step.y, step.yaw + step.x * self._rng.normal(0.001, 0.003))
        return Reading(stamp, self._pose)


def town_figures(descriptor, seed):
    """At 30 Hz: the demo's night drive, a night drive beside the line, and a drive that yaws on it."""
    outing = Outing(seed)
    taught = list(outing.teach_run())
    poses = [Pose.planar(*shot.spot) for shot in taught]
    route_map = RouteMap.open(record(descriptor, enumerate(shot.image for shot in taught), RATE, poses))

    localizer, shots = Localizer(route_map), list(outing.drive())
    matches = [localizer.update(shot.image, shot.stamp) for shot in shots]
    tracked = [(m.distance, shot) for m, shot in zip(matches, shots, strict=True) if m.is_tracking]
    figures = {
        "recall": sum(shot.is_right(distance) for distance, shot in tracked) / sum(s.is_on_route for s in shots),
        "false": np.mean([shot.is_false(distance) for distance, shot in tracked]),
        "keyframe spacing, m": route_map.trajectory.spacing,
    }

    distances, wheels = np.arange(3, LENGTH - 3, 0.1), Wheels(seed)
    localizers = {"error with odometry, m": Localizer(route_map), "error without, m": Localizer(route_map)}
    misses = {name: [] for name in (*localizers, "heading error, degrees")}
    for frame, along in enumerate(distances):
        spot = outing.street.spot(along, left=0.5)
        image = outing.world.render(spot, night=True)
        localizers["error with odometry, m"].add_odometry(wheels.read(frame / RATE, spot))
        for name, each in localizers.items():
            if (match := each.update(image, frame / RATE)).is_tracking:
                misses[name].append(abs(match.distance - along))

    localizer = Localizer(route_map)
    localizer.focal_length = outing.world.focal_length / shots[0].image.shape[1]
    for frame, along in enumerate(distances):
        spot, yaw = outing.street.spot(along), np.radians(10) * np.sin(along / 3)
        match = localizer.update(outing.world.render(spot._replace(yaw=spot.yaw + yaw)), frame / RATE)
        if match.is_tracking:
            misses["heading error, degrees"].append(abs(np.degrees(match.heading_angle + yaw)))
    return {**figures, **{name: np.median(values) for name, values in misses.items()}}


def unmapped_street(descriptor, towns, seed, night=False, among=None):
    """A street of another town, against a map of so many towns that are built alike."""
    images, nowhere = workload.street(seed, SMALL, night=night), np.zeros(workload.STREET_FRAMES, bool)
    return Trial("unmapped", among or _towns(descriptor, towns), images, lambda _: np.inf, nowhere, (0, 0))


def parked(images, seed, minutes):
    """After the last of these images, with passers-by of up to 40% of its width."""
    rng, (height, width) = np.random.default_rng(seed), images[-1].shape[:2]
    yield from images
    for second in range(0, 60 * minutes, 3):
        size = (round(rng.uniform(0.1, 0.4) * width), height)
        person = cv2.resize(rng.integers(0, 160, (9, 4, 3), np.uint8), size, interpolation=cv2.INTER_NEAREST)
        for frame in range(3 * RATE):
            canvas = np.pad(images[-1], ((0, 0), (width, 2 * width), (0, 0)))
            if second and frame < 2 * RATE:
                canvas[:, round((0.6 + 1.4 * frame / (2 * RATE)) * width) :][:, : size[0]] = person
            yield shaken(np.ascontiguousarray(canvas[:, width : 2 * width]), frame)


@cache
def large_map(data):
    """Filler that is spliced from quarters of rendered and real views."""
    real, rendered = read(data / "lip6_outdoor/frames")[:460], (workload.street(each, SMALL) for each in MAPPED_TOWNS)
    donor, path = MapFile.open(record("hog", enumerate(chain(*rendered, real)))), new_map()
    filler.append(path, donor, filler.spliced(donor, 0), LARGE)
    return path


@cache
def _towns(descriptor, count):
    return record(descriptor, enumerate(chain(*(workload.street(each, SMALL) for each in MAPPED_TOWNS[:count]))))
