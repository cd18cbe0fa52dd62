"""Time a whole update against the DTW paper's pipeline, both on one thread in this run.

usage: python benchmarks/speed.py [DESCRIPTOR [KEYFRAMES ...]]

Frames are rendered at 640x480, each so far from the last that none is skipped as unchanged.
"""

import sys
import tempfile
import time
from pathlib import Path

from vpr_ros import process

process.prepare()
import cv2
import numpy as np

from vpr_ros import Localizer, Mapper, MapperSettings, RouteMap
from vpr_ros.simulation.street import Street
from vpr_ros.simulation.world import World

STEP, STREET, QUERIES, ROUNDS = 0.6, 150.0, 200, 3


def frames(seed, size, start=0.0, **looks):
    street = Street.winding(STREET + 25, seed)
    world = World([street], seed, size)
    return (world.render(street.spot(at), **looks) for at in np.arange(start, STREET, STEP))


def grow(path, descriptor, keyframes, seeds):
    """Add streets until the map has so many keyframes. Small images give the same cells sooner."""
    with Mapper(path, MapperSettings(descriptor=descriptor, append=True, pictures=False)) as mapper:
        while mapper.keyframes < keyframes:
            for frame, image in enumerate(frames(next(seeds), (192, 144))):
                if mapper.keyframes < keyframes:
                    mapper.add(image, frame / 10)


def papers_pipeline():
    hog = cv2.HOGDescriptor((640, 480), (64, 64), (32, 32), (32, 32), 9)
    keyframes = np.random.default_rng(0).random((1000, hog.getDescriptorSize()), np.float32)

    def update(image, _stamp):
        vector = hog.compute(image).ravel()
        return (keyframes @ (vector / np.linalg.norm(vector))).argmax()

    return update


def milliseconds(update, images):
    started = time.perf_counter()
    for frame, image in enumerate(images):
        update(image, frame / 10)
    return 1000 * (time.perf_counter() - started) / len(images)


def main(descriptor="hog", *sizes):
    drives = {
        "tracking": list(frames(0, (640, 480), start=0.3, night=True))[:QUERIES],
        "lost": list(frames(999, (640, 480)))[:QUERIES],
    }
    seeds, paper = iter(range(999)), papers_pipeline()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "streets.vprmap"
        for keyframes in map(int, sizes or (1000, 10_000)):
            grow(path, descriptor, keyframes, seeds)
            for state, images in drives.items():
                rounds = [
                    (milliseconds(Localizer(RouteMap.open(path)).update, images), milliseconds(paper, images))
                    for _ in range(ROUNDS)
                ]
                ours, theirs = np.min(rounds, axis=0)
                print(
                    f"{descriptor}, {keyframes} keyframes, {state}: {ours:.2f} ms; "
                    f"the paper's on 1000: {theirs:.2f} ms; {theirs / ours:.2f} times as fast"
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
