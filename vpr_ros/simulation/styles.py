"""What stands along a world's streets: houses, racks, crops or a tunnel's lining."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Image
from vpr_ros.simulation import textures
from vpr_ros.simulation.street import Street

Wall = list[float]  # Two ends, and a height.
CEILING = (85, 85, 85)


class Style(NamedTuple):
    walls: Callable[[Street, np.random.Generator], Iterator[Wall]]
    texture: Callable[[Floats, np.random.Generator], tuple[Image, Image]]  # A wall's colours, and its glow at night.
    clearance: float  # Metres. A wall that comes nearer to any street is left out, which opens the crossings.
    sky: tuple[int, int, int] = (235, 205, 170)


def _houses(street: Street, rng: np.random.Generator) -> Iterator[Wall]:
    """House fronts on both sides and a few low signs."""
    for side in (-1, 1):
        distance = 0.0
        while distance < street.length:
            width, setback = rng.uniform(3, 7), rng.uniform(3.5, 6)
            ends = [street.spot(distance + along, side * setback)[:2] for along in (0, width)]
            yield [*ends[0], *ends[1], rng.uniform(3, 9)]
            yield [*ends[0], *street.spot(distance, side * (setback + 3))[:2], rng.uniform(3, 9)]
            if rng.random() < 0.35:
                ends = [street.spot(distance, side * out)[:2] for out in (2.5, rng.uniform(3, 3.8))]
                yield [*ends[0], *ends[1], rng.uniform(0.8, 2.5)]
            distance += width


def _panels(
    lefts: Sequence[float], width: float, height: float, street: Street, _rng: np.random.Generator
) -> Iterator[Wall]:
    """Rows of equal panels, so many metres to the left of the street."""
    for left in lefts:
        for distance in np.arange(0, street.length - width / 2, width):
            yield [*street.spot(distance, left)[:2], *street.spot(distance + width, left)[:2], height]


def racks(variety: float = 1.0, is_plain: Callable[[Floats], bool] = lambda _wall: False) -> Style:
    """`variety` is the share of goods that differ from the usual crate."""
    return Style(
        partial(_panels, (-1.7, 1.7), 2.0, 3.6),
        lambda wall, rng: textures.plain_wall() if is_plain(wall) else textures.rack(rng, variety),
        clearance=1.2,
        sky=CEILING,
    )


TOWN = Style(_houses, lambda _, rng: textures.facade(rng), clearance=2.2)
CROPS = Style(partial(_panels, (-2.7, -0.9, 0.9, 2.7), 1.5, 1.1), lambda _, rng: textures.plants(rng), clearance=0.5)
TUNNEL = Style(partial(_panels, (-2.4, 2.4), 3.0, 5.0), lambda _, rng: textures.lining(rng), clearance=1.5, sky=CEILING)
