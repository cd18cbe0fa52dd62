"""What a descriptor's file must define: `DESCRIPTOR`, with its settings and a way to load its extractor."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import NamedTuple

from vpr_ros.arrays import Floats, Image

# For each descriptor's name, an array of cameras x rows x columns x channels.
Grids = dict[str, Floats]


class NetworkOptions(NamedTuple):
    """Which weights to load, and how to run them. A descriptor without weights ignores it."""

    weights: str = ""
    fingerprint: str = ""  # The one that the weights must have, if a map says so.
    is_named_by_user: bool = False
    provider: str = "cpu"
    threads: int = 1


class Extractor(NamedTuple):
    describe: Callable[[Image], Floats]  # Gives float32 rows x columns x channels; 1 x 1 for a global descriptor.
    fingerprint: str = ""  # Names the weights, if there are any, so that a map is never read with others.


class Descriptor(NamedTuple):
    load: Callable[[NetworkOptions], Extractor]
    usual_spread: float = 0.1  # Of the cosines of different places. It stands in where a map is too short to tell.
    max_shift: tuple[int, int] = (0, 0)  # The rows and columns by which two views of one place may be shifted.
    patch: int = 0  # Cells across one patch of local structure; 0 if there is none to verify.
    decorrelation: float = 0.0  # From 0, channels as they are, to 0.5, fully whitened.
    resolution: tuple[int, int] = (320, 240)  # The width and height beyond which an image tells it nothing more.


@cache
def descriptor(name: str) -> Descriptor:
    """A descriptor has the name of its file. Maps store that name, so it never changes."""
    found: Descriptor = import_module(f"{__package__}.{name}").DESCRIPTOR
    return found
