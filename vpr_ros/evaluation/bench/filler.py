"""Make a map as large as one likes, out of pieces of other drives."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.descriptors.contract import Grids
from vpr_ros.poses.pose import Pose
from vpr_ros.poses.reading import Reading
from vpr_ros.route.derived import derive
from vpr_ros.route.recording import Recording
from vpr_ros.storage.file import MapFile
from vpr_ros.storage.writer import Keyframe, MapWriter

RUN = 64  # Keyframes for which the same pieces go on together.
COMMITTED = 4096


def spliced(donor: MapFile, seed: int) -> Iterator[Grids]:
    """Views without end, each with its four quarters from different stretches of the donor's drives.

    So the filler has the structure of real views and changes as a drive does, and no two stretches are the same.
    """
    rng, stacks = np.random.default_rng(seed), donor.grids(range(donor.count()))
    while True:
        starts, seams = rng.integers(donor.count() - RUN, size=4), rng.uniform(0.3, 0.7, 2)
        run = {name: _quartered(stack, starts, seams) for name, stack in stacks.items()}
        yield from ({name: stack[at] for name, stack in run.items()} for at in range(RUN))


def append(path: Path, donor: MapFile, views: Iterator[Grids], count: int) -> None:
    """On a route of their own, with poses, and without pictures."""
    with closing(MapWriter(path, derive, overwrite=False, append=True)) as writer:
        recording = Recording(writer, f"filler {writer.file.count() if writer.file else 0}")
        for frame, grids in enumerate(islice(views, count)):
            recording.add_pose(Reading(frame / 10, Pose(x=0.5 * frame)))
            recording.add_keyframe(donor.header, Keyframe(frame, frame / 10, grids))
            if frame % COMMITTED == COMMITTED - 1:
                writer.commit()


def _quartered(stack: Floats, starts: Floats, seams: Floats) -> Floats:
    row, column = (seams * stack.shape[2:4]).round().astype(int)
    run, *others = (stack[start : start + RUN] for start in starts)
    run = run.copy()
    for other, quarter in zip(
        others, (np.s_[..., :row, column:, :], np.s_[..., row:, :column, :], np.s_[..., row:, column:, :]), strict=True
    ):
        run[quarter] = other[quarter]
    return run
