"""Seeded textures for the walls and the ground."""

from __future__ import annotations

import cv2
import numpy as np

from vpr_ros.arrays import Floats, Image

SIZE = 128


def facade(rng: np.random.Generator) -> tuple[Image, Image]:
    """A wall's colours, and the light that it gives off at night."""
    wall = np.clip(rng.uniform(70, 210) + rng.uniform(-35, 35, 3) + _blotches(rng, SIZE), 0, 255).astype(np.uint8)
    glow = np.zeros_like(wall)

    floors, bays = rng.integers(1, 5, 2)
    half = rng.uniform(0.15, 0.38, 2) * SIZE / (bays, floors + 1)
    glass = rng.uniform(15, 110, 3).tolist()
    for floor, bay in np.ndindex(floors, bays):
        centre = np.array([(bay + 0.5) / bays, (floor + 0.6) / (floors + 1)]) * SIZE
        corners = _pixel(centre - half), _pixel(centre + half)
        cv2.rectangle(wall, *corners, glass, cv2.FILLED)
        if rng.random() < 0.35:
            cv2.rectangle(glow, *corners, (90, 170, 215), cv2.FILLED)

    for _ in range(rng.integers(2, 6)):
        daub(wall, rng.uniform((0.1, 0.45), (0.9, 0.95)) * SIZE, rng)
    return wall, glow


def ground(rng: np.random.Generator) -> Image:
    return np.array(np.clip(_blotches(rng, 512) + np.array([100, 104, 108]), 0, 255), np.uint8)


def daub(image: Image, centre: Floats, rng: np.random.Generator) -> None:
    colour = rng.uniform(0, 255, 3).tolist()
    if rng.random() < 0.3:
        cv2.circle(image, _pixel(centre), int(rng.integers(5, 16)), colour, cv2.FILLED, cv2.LINE_AA)
    else:
        corner_points = centre + rng.uniform(-22, 22, (rng.integers(3, 5), 2))
        cv2.fillPoly(image, [cv2.convexHull(corner_points.astype(np.int32))], colour, cv2.LINE_AA)


def _blotches(rng: np.random.Generator, size: int) -> Floats:
    layers = [rng.normal(0, 5, (size // grain, size // grain)) for grain in (4, 16)]
    return np.atleast_3d(sum(cv2.resize(layer, (size, size), interpolation=cv2.INTER_CUBIC) for layer in layers))


def _pixel(point: Floats) -> tuple[int, int]:
    return int(point[0]), int(point[1])
