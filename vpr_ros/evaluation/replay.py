"""Replay a recording the way robots drive, so that only looking at the images helps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Bools, Floats, Ints
from vpr_ros.errors import VprError
from vpr_ros.route.graph import NOWHERE, Graph

# Lengths are in views, which are the frames that show something new.
SHORTEST, LONGEST = 40, 400
SPEEDS, SPELL = (0, 0.3, 0.6, 1, 1, 1.5, 2, 3), (10, 26)
LEG, LEGS = (25, 45), 8
DETOURS, DETOUR_SHARE, DETOUR_STOP = (0.2, 0.6), 0.2, 20


class Drive(NamedTuple):
    name: str
    frames: Ints  # Of the recording, in the order in which they are played.
    starts: Ints  # The steps at which the robot is put down somewhere.
    kept: Ints | None = None  # The keyframes that the map has, if not all.

    @classmethod
    def plain(cls, frames: int) -> Drive:
        return cls("recording", np.arange(frames), np.array([0]))


def drives(is_view: Bools, true_keyframes: Ints | None, graph: Graph, seed: int) -> Iterator[Drive]:
    """Without the truth there are no detours, since nothing says which keyframes they should lack."""
    views, rng = np.flatnonzero(is_view), np.random.default_rng(seed)
    if len(views) < SHORTEST:
        raise VprError(f"a recording needs {SHORTEST} different views to be replayed under stress, not {len(views)}")
    frames_a_view, begin = len(is_view) / len(views), np.array([0])

    def played(speeds: Floats, start: int) -> Ints:
        """From speeds in views a step, with as many frames to a step as the recording has to a view."""
        each = speeds[(np.arange(round(len(speeds) * frames_a_view)) / frames_a_view).astype(int)]
        frames = views[start] + (np.cumsum(each) - each[0]).astype(int)
        return np.asarray(frames[frames < len(is_view)])

    def somewhere() -> int:
        return int(rng.integers(len(views) // 20, max(len(views) // 4, len(views) - LONGEST)))

    yield Drive("start", played(np.ones(LONGEST), somewhere()), begin)

    spells = np.repeat(rng.permutation(SPEEDS * 5), rng.integers(*SPELL, 5 * len(SPEEDS)))
    yield Drive(
        "stops", played(np.concatenate([np.ones(SPELL[0]), np.zeros(SPELL[1]), spells])[:LONGEST], somewhere()), begin
    )

    legs = [played(np.ones(rng.integers(*LEG)), int(rng.integers(len(views) - LEG[0]))) for _ in range(LEGS)]
    yield Drive("jumps", np.concatenate(legs), np.cumsum([0, *map(len, legs[:-1])]))

    if true_keyframes is not None:
        frames = played(np.ones(LONGEST), somewhere())
        detours = [frames[int(at * len(frames)) : int((at + DETOUR_SHARE) * len(frames))] for at in DETOURS]
        stop = np.full(round(DETOUR_STOP * frames_a_view), detours[0][len(detours[0]) // 2])
        yield Drive(
            "detours", np.sort(np.append(frames, stop)), begin, _without(true_keyframes[np.concatenate(detours)], graph)
        )


def _without(passed: Ints, graph: Graph) -> Ints:
    """The keyframes but these, and but any few between them. Each route keeps its first."""
    is_kept, places = np.ones(len(graph), bool), np.unique(graph.places[passed[passed != NOWHERE]])
    for run in np.split(places, np.flatnonzero(np.diff(places) > max(SPEEDS) + 1) + 1) if len(places) else ():
        is_kept[graph.order[run[0] : run[-1] + 1]] = False
    is_kept[np.unique(graph.routes, return_index=True)[1]] = True
    return np.flatnonzero(is_kept)
