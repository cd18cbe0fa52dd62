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


def rack(rng: np.random.Generator, variety: float) -> tuple[Image, Image]:
    """One bay of three shelves. Every bay has the same frame."""
    bay = np.full((SIZE, SIZE, 3), 50, np.uint8)
    for shelf, slot in np.ndindex(3, 3):
        floor, left, (width, height), colour = 42 * shelf + 40, 8 + 39 * slot, (33, 28), [120.0, 160.0, 185.0]
        if rng.random() < variety:
            (width, height), colour = (
                rng.integers((18, 0), (36, 35)),
                (rng.uniform(80, 210) + rng.uniform(-25, 25, 3)).tolist(),
            )
        if height > 7:
            cv2.rectangle(
                bay,
                _pixel(np.array([left, floor - height])),
                _pixel(np.array([left + width, floor])),
                colour,
                cv2.FILLED,
            )
            bay[floor - height + 3 : floor - height + 7, left + 9 : left + 16] = 235
        bay[floor : floor + 4] = (40, 120, 220)
    bay[:, :5] = (170, 90, 40)
    return bay, np.zeros_like(bay)


def plain_wall() -> tuple[Image, Image]:
    """With a skirting and a rail, which look the same from anywhere along it."""
    wall = np.full((SIZE, SIZE, 3), 185, np.uint8)
    wall[-8:], wall[70:75] = 70, 110
    return wall, np.zeros_like(wall)


def plants(rng: np.random.Generator) -> tuple[Image, Image]:
    """Three, evenly sown."""
    row = np.full((SIZE, SIZE, 3), (45, 65, 75), np.uint8)
    for plant, _ in np.ndindex(3, 14):
        leaf = (
            rng.normal((21 + 43 * plant, 60), (7, 25)).tolist(),
            rng.uniform((5, 14), (10, 34)).tolist(),
            rng.uniform(0, 180),
        )
        cv2.ellipse(row, leaf, (np.array([50, 150, 70]) * rng.uniform(0.6, 1.4)).tolist(), cv2.FILLED)
    return row, np.zeros_like(row)


def lining(rng: np.random.Generator) -> tuple[Image, Image]:
    """A ring of a tunnel, with a lamp, a cable, faint stains and sometimes a sign."""
    ring = np.clip(_blotches(rng, SIZE) + np.full(3, 130), 0, 255).astype(np.uint8)
    glow = np.zeros_like(ring)
    ring[:, :3], ring[80:83] = 70, 50
    ring[30:36, 50:80] = glow[30:36, 50:80] = 240
    if rng.random() < 0.4:
        daub(ring, rng.uniform((0.2, 0.5), (0.8, 0.9)) * SIZE, rng)
    return ring, glow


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
