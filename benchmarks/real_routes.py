"""Pairs of public recordings, replayed as robots drive. Their frames are aligned, so a plain replay says little."""

import shutil
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from trials import Trial, new_map, record

from vpr_ros import RouteMap
from vpr_ros.evaluation import replay
from vpr_ros.sources.source import visible_files

WIDEST = 480  # Pixels. The localizer would halve a wider image before anything else.
CRAWL, CRAWLED = 5, 40  # Steps to a frame, and frames.
COVERED, UNCOVERED, ELSEWHERE = 10, 35, 80  # Steps.
SHAKES = 5  # Different ones for each frame, so that the descriptor cache stays bounded.


class Pair(NamedTuple):
    route: str
    taught: str
    driven: str
    tolerance: tuple[int, int]  # Frames.
    elsewhere: str = "lip6_outdoor/frames"

    def swapped(self):
        return self._replace(taught=self.driven, driven=self.taught)


PAIRS = {
    "day": Pair("gardens_point", "day_right", "day_left", (3, 8)),
    "night": Pair("gardens_point", "day_right", "night_right", (3, 8)),
    "cross": Pair("gardens_point", "day_left", "night_right", (3, 8)),
    "seasons": Pair("nordland", "summer", "winter", (1, 5)),
    "corridor": Pair("corridor", "ref", "query", (2, 8), "indoor_loop/frames"),
}


@cache
def read(folder):
    images = (cv2.imread(str(file)) for file in visible_files(folder))
    return [
        cv2.resize(each, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) if each.shape[1] > WIDEST else each
        for each in images
    ]


def shaken(image, number, ahead=0.0):
    """Another frame from the same place, or from a share of the way to the next, with a camera's shake and noise."""
    rng, (height, width) = np.random.default_rng([number % SHAKES, int(image[::8, ::8].sum())]), image.shape[:2]
    centre = (width / 2, height / 2)
    warp = cv2.getRotationMatrix2D(centre, rng.uniform(-0.3, 0.3), 1 + 0.05 * ahead)
    warp[:, 2] += rng.uniform(-0.003, 0.003, 2) * width
    moved = cv2.warpAffine(image, warp, (width, height), borderMode=cv2.BORDER_REFLECT)
    return cv2.add(moved, np.repeat(rng.integers(-3, 4, (height, width, 1), np.int16), 3, 2), dtype=cv2.CV_8U)


def played(images, positions):
    """A position is a frame's number, or lies between two."""
    for step, position in enumerate(positions):
        is_again = step and int(positions[step - 1]) == int(position)
        image = images[int(position)]
        yield shaken(image, round(position * CRAWL) if position % 1 else step, position % 1) if is_again else image


def trials(data, pair, descriptor, seed, among=None):
    """Eight drives. `among` is a map that the route is added to."""
    taught, driven = (read(data / pair.route / each) for each in (pair.taught, pair.driven))
    every, rng = range(len(taught)), np.random.default_rng([seed, 1])

    def trial(name, positions, mapped=every, starts=(0,), images=None, is_seen=True):
        path, truth = _map(data / pair.route / pair.taught, mapped, descriptor, among), np.floor(positions)
        images, is_on_route = images or played(driven, positions), np.isin(truth, mapped) & is_seen
        return Trial(name, path, images, lambda frames: np.abs(frames - truth), is_on_route, pair.tolerance, starts)

    whole = RouteMap.open(_map(data / pair.route / pair.taught, every, descriptor, None))
    true_keyframes = (np.searchsorted(whole.ref_frames, every, side="right") - 1).clip(0)
    drives = list(replay.drives(np.ones(len(driven), bool), true_keyframes, whole.graph, seed))
    for name, frames, starts, kept in drives:
        mapped = every if kept is None else tuple(np.flatnonzero(np.isin(true_keyframes, kept)).tolist())
        yield trial(name, frames, mapped, starts)

    crawl = np.arange(CRAWL * CRAWLED) / CRAWL
    yield trial("crawl", rng.integers(len(driven) - CRAWLED) + crawl)

    frames = drives[0].frames
    is_seen = (np.arange(len(frames)) + rng.integers(UNCOVERED // 2)) % (UNCOVERED + COVERED) < UNCOVERED
    images = (
        driven[at] if seen else shaken(np.full_like(driven[0], 8), at) for at, seen in zip(frames, is_seen, strict=True)
    )
    yield trial("covered", frames, images=images, is_seen=is_seen)

    half = range(len(taught) // 2)
    start = rng.integers(half.stop + 2 * pair.tolerance[1], len(driven) - CRAWLED // 2)
    yield trial("parked off the map", start + np.minimum(crawl, CRAWLED // 2 - 1), half)

    if among is None:
        others, size = read(data / pair.elsewhere), driven[0].shape[1::-1]
        images = (
            cv2.resize(each, size, interpolation=cv2.INTER_AREA)
            for each in others[rng.integers(len(others) - ELSEWHERE) :][:ELSEWHERE]
        )
        yield trial("elsewhere", np.full(ELSEWHERE, np.inf), images=images)


@cache
def _map(folder, frames, descriptor, among):
    path, images = among and shutil.copy(among, new_map()), read(folder)
    return record(descriptor, ((number, images[number]) for number in frames), path=path)
