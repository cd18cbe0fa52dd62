"""Rendered drives, and ways to store and spoil them."""

import csv
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from vpr_ros import Mapper, MapperSettings, Pose, PoseFrame, Reading
from vpr_ros.simulation.street import Street
from vpr_ros.simulation.world import World

LENGTH = 40.0
MAP_FRAME = PoseFrame("map", is_fixed=True)


class Shot(NamedTuple):
    stamp: float
    image: np.ndarray
    along: float
    pose: Pose


class Town:
    def __init__(self, seed=1, **camera):
        self.street = Street.winding(LENGTH + 25, seed)
        self.world = World([self.street], seed, **camera)

    def shot(self, stamp, along, left=0.0, yaw=0.0, night=False):
        spot = self.street.spot(along, left)
        self.world.noise = np.random.default_rng(round(1000 * (stamp + 7 * along)))  # Whichever test ran before.
        spot = spot._replace(yaw=spot.yaw + yaw)
        return Shot(stamp, self.world.render(spot, night), float(along), Pose.planar(*spot))

    def drive(self, distances, rate=10, start=1.0, **looks):
        return [self.shot(start + frame / rate, along, **looks) for frame, along in enumerate(distances)]

    @cached_property
    def teach_run(self):
        return self.drive(np.arange(0, LENGTH, 0.2))

    @cached_property
    def night(self):
        return self.drive(np.arange(4, LENGTH - 2, 0.25), night=True, left=0.3)

    @cached_property
    def elsewhere(self):
        return Town(seed=7).drive(np.arange(0, 25, 0.25))

    def record(self, path, shots, frame=MAP_FRAME, waypoints=(), **settings):
        with Mapper(path, MapperSettings(**settings)) as mapper:
            for number, shot in enumerate(shots):
                if frame:
                    mapper.add_pose(Reading(shot.stamp, shot.pose, frame))
                mapper.add(shot.image, shot.stamp)
                if number in waypoints:
                    mapper.add_waypoint(waypoints[number])
        return path


class Circuit(Town):
    def __init__(self, length, crossings=0, seed=2):
        self.street = Street.circuit(length, crossings)
        self.world = World([self.street], seed)

    def shot(self, stamp, along, **looks):
        return super().shot(stamp, along % self.street.length, **looks)


def run(localizer, shots, odometry=False):
    matches = []
    for shot in shots:
        if odometry:
            localizer.add_odometry(Reading(shot.stamp, shot.pose))
        matches.append(localizer.update(shot.image, shot.stamp))
    return matches


def new_views(localizer, shots):
    results = (localizer.localize(localizer.frontend.query(shot.image, shot.stamp)) for shot in shots)
    return [result.new_view for result in results if result.new_view]


def errors(matches, shots):
    """Metres along the route, NaN unless tracking."""
    return np.array(
        [m.distance - shot.along if m.is_tracking else np.nan for m, shot in zip(matches, shots, strict=True)]
    )


def assert_follows(matches, shots, share=0.85):
    misses = np.abs(errors(matches, shots))
    assert np.mean(misses < 1) >= share, misses.round(1).tolist()
    assert not np.any(misses > 2.5), misses.round(1).tolist()


def restamped(shots, rate=10, start=1.0):
    return [shot._replace(stamp=start + frame / rate) for frame, shot in enumerate(shots)]


def repainted(shots, paint):
    return [shot._replace(image=paint(shot.image)) for shot in shots]


def noisy(image, rng, spread=2.0):
    return np.clip(image + spread * rng.standard_normal((*image.shape[:2], 1), np.float32), 0, 255).astype(np.uint8)


def blocked(image, start, share, seed=0):
    """With something textured in front of a share of the width, from `start` widths on."""
    height, width = image.shape[:2]
    patches = np.random.default_rng(seed).integers(0, 2 * image.mean(), (9, 4, 3)).clip(0, 255).astype(np.uint8)
    thing = cv2.resize(patches, (int(share * width), height), interpolation=cv2.INTER_NEAREST)
    canvas = np.pad(image, ((0, 0), (width, 2 * width), (0, 0)))
    canvas[:, int((1 + start) * width) :][:, : thing.shape[1]] = thing
    return np.ascontiguousarray(canvas[:, width : 2 * width])


def write_folder(folder, shots):
    folder.mkdir()
    for number, shot in enumerate(shots):
        cv2.imwrite(str(folder / f"{number}.png"), shot.image)
    return folder


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
