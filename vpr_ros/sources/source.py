"""What every kind of recording gives."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Protocol, TypeVar

from vpr_ros.arrays import Image
from vpr_ros.errors import BadFrameError

Result = TypeVar("Result")


@dataclass(frozen=True)
class Frame:
    """One moment of a recording: an image from each camera or, for a bad frame, none and the problem."""

    number: int
    stamp: float
    images: tuple[Image, ...] = ()
    problem: str = ""

    @classmethod
    def read(cls, number: int, stamp: float, decode: Callable[[], Iterable[Image]], origin: str) -> Frame:
        try:
            return cls(number, stamp, tuple(decode()))
        except (BadFrameError, OSError) as error:
            return cls(number, stamp, problem=f"{origin}: {error}")


def processed(frames: Iterable[Frame], process: Callable[[Frame], Result]) -> Iterator[tuple[Frame, Result | None]]:
    """Each frame with its result. A bad frame has none, and one that proves bad here gets its problem."""
    for frame in frames:
        try:
            yield frame, None if frame.problem else process(frame)
        except BadFrameError as error:
            yield Frame(frame.number, frame.stamp, problem=str(error)), None


class Source(Protocol):
    """Frames in order, decoded one at a time."""

    @property
    def length(self) -> int | None:
        """How many frames to expect, if the recording says."""

    def __iter__(self) -> Iterator[Frame]: ...


def visible_files(folder: Path) -> list[Path]:
    """A folder's files in the order in which people number them: 2 before 10, and 1.25 before 1.5."""
    files = [path for path in folder.iterdir() if not path.name.startswith(".") and not path.is_dir()]
    return sorted(files, key=_natural_order)


def _natural_order(path: Path) -> tuple[list[str | Decimal], str]:
    # A dot is a decimal point only in a time stamp; in "cam1.10" it just parts two numbers.
    parts = re.split(r"(^[0-9]+\.[0-9]+$|[0-9]{9,}\.[0-9]+|[0-9]+)", path.stem.casefold())
    return [Decimal(part) if place % 2 else part for place, part in enumerate(parts)], path.name
