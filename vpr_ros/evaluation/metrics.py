"""From a matcher's answers and the truth to figures. docs/evaluating.md defines them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Bools, Floats, Ints
from vpr_ros.evaluation.replay import Drive
from vpr_ros.evaluation.truth import Truth
from vpr_ros.route.graph import NOWHERE

BINS = 10
ANSWER = np.dtype([("keyframe", np.intp), ("confidence", float), ("is_tracking", bool)])


class Outcomes(NamedTuple):
    """For each step of one or more drives whose true place is known."""

    frames: Ints
    keyframes: Ints  # The guesses.
    confidence: Floats
    is_tracking: Bools
    errors: Floats
    is_on_route: Bools
    is_right: Bools
    is_false: Bools  # So is no guess at all.
    is_start: Bools

    @classmethod
    def of(cls, answers: Floats, drive: Drive, truth: Truth) -> Outcomes:
        errors, true = truth.errors(drive.frames, answers["keyframe"]), truth.keyframes[drive.frames]
        is_on_route = true != NOWHERE if drive.kept is None else np.isin(true, drive.kept)
        is_right = is_on_route & (errors <= truth.tolerance.right_within.value)
        is_false = errors > truth.tolerance.false_beyond.value
        known = np.flatnonzero(~np.isnan(errors))
        is_start = np.diff(np.searchsorted(drive.starts, known, side="right"), prepend=0) > 0
        columns = drive.frames, *(answers[name] for name in ANSWER.names or ()), errors, is_on_route, is_right, is_false
        return cls._make([*(column[known] for column in columns), is_start])

    @classmethod
    def joined(cls, parts: Sequence[Outcomes]) -> Outcomes:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


def precision_recall(outcomes: Outcomes) -> tuple[Floats, Floats]:
    """At each threshold on the confidence, from the highest down."""
    guessed = np.flatnonzero(outcomes.keyframes != NOWHERE)
    order = guessed[np.argsort(-outcomes.confidence[guessed], kind="stable")]
    ends = np.flatnonzero(np.diff(outcomes.confidence[order], append=-1))
    precision = 1 - np.cumsum(outcomes.is_false[order])[ends] / (ends + 1)
    return precision, np.cumsum(outcomes.is_right[order])[ends] / max(1, outcomes.is_on_route.sum())


def reliability(outcomes: Outcomes) -> tuple[Floats, Floats, Ints]:
    """For each tenth of confidence that occurs: its mean, the share of guesses that held, and their number."""
    guessed = outcomes.keyframes != NOWHERE  # A frame without a guess makes no claim.
    confidence, is_false = outcomes.confidence[guessed], outcomes.is_false[guessed]
    bins = np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], confidence)
    counts = np.bincount(bins)
    said, held = (np.bincount(bins, each)[counts > 0] / counts[counts > 0] for each in (confidence, ~is_false))
    return said, held, counts[counts > 0]


def waits(outcomes: Outcomes) -> Floats:
    """After each start, the frames on the route until the first is tracking and right; infinite if none is."""
    legs = np.split(np.arange(len(outcomes.frames)), np.flatnonzero(outcomes.is_start)[1:])
    locks = [(outcomes.is_right & outcomes.is_tracking)[leg[outcomes.is_on_route[leg]]] for leg in legs]
    return np.array([lock.argmax() + 1 if lock.any() else np.inf for lock in locks if len(lock)])


def figures(outcomes: Outcomes, period: float) -> dict[str, float | None]:
    """`period` is the seconds from frame to frame."""
    precision, recall = precision_recall(outcomes)
    said, held, counts = reliability(outcomes)
    lock = float(np.median(each)) if len(each := waits(outcomes)) else np.inf
    false_locks = int((outcomes.is_false & outcomes.is_tracking).sum())
    return {
        "frames_on_route": int(outcomes.is_on_route.sum()),
        "recall": float((outcomes.is_right & outcomes.is_tracking).sum() / max(1, outcomes.is_on_route.sum())),
        "false_locks": false_locks,
        "false_share": false_locks / max(1, int(outcomes.is_tracking.sum())),
        "right": float(recall.max(initial=0)),
        "area": float(np.diff(recall, prepend=0) @ precision),
        "recall_at_100": float(recall[precision == 1].max(initial=0)),
        "recall_at_99": float(recall[precision >= 0.99].max(initial=0)),
        "lock_frames": lock if lock < np.inf else None,
        "lock_seconds": lock * period if lock < np.inf else None,
        "calibration": float(np.abs(said - held) @ counts / counts.sum()) if len(counts) else None,
    }


def lost_stretches(is_tracking: Bools) -> list[tuple[int, int]]:
    """The first and the last step of each."""
    edges = np.flatnonzero(np.diff(np.concatenate([[True], is_tracking, [True]])))
    return [(int(first), int(end) - 1) for first, end in edges.reshape(-1, 2)]
