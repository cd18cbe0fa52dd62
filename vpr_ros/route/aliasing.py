"""Perceptual aliasing: which other places imitate a keyframe, and how well."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Ints, evenly
from vpr_ros.descriptors.contract import Grids
from vpr_ros.descriptors.patches import patches_of, verify
from vpr_ros.route.appearances import Appearances
from vpr_ros.route.graph import Graph

ALIASES, SHORTLIST = 3, 120  # Keyframes.
ALIAS_SPACING = 4  # Keyframes. Closer ones are one alias.
SAMPLE = 32  # Keyframes on which a submap's aliasing is measured.
USUAL_ALIASING = 0.2  # Stands in where a map is too short to have another place.
CHUNK = 4096


def aliases_of(graph: Graph, codes: Grids, keyframe: int, among: range) -> Ints:
    """The other places whose codes are most like the keyframe's, the best first."""
    similarities = np.zeros(len(among), np.float32)
    for stack in codes.values():
        own, others = stack[keyframe].astype(np.float32), stack[among.start : among.stop]
        for start in range(0, len(among), CHUNK):
            similarities[start : start + CHUNK] += others[start : start + CHUNK].astype(np.float32) @ own
    best = np.argpartition(-similarities, min(SHORTLIST, len(among) - 1))[:SHORTLIST]
    best = among.start + best[np.argsort(-similarities[best])]
    found: list[int] = []
    for other in best[graph.is_elsewhere(keyframe, best)].tolist():
        if all(abs(other - each) > ALIAS_SPACING for each in found):
            found.append(other)
        if len(found) == ALIASES:
            break
    return np.array(found, np.intp)


def imitation(appearances: Appearances, keyframe: int, other: int) -> float:
    """The share of a keyframe's patches that another one has too, in one consistent arrangement."""
    stacks = appearances.grids(np.array([keyframe, other]))
    own, theirs = ({name: stack[at] for name, stack in stacks.items()} for at in range(2))
    return verify(own, patches_of(theirs)).inliers


def usual_imitation(graph: Graph, codes: Grids, appearances: Appearances, keyframes: range) -> float:
    sample = (keyframes.start + evenly(len(keyframes), SAMPLE)).tolist()
    pairs = [(each, alias) for each in sample for alias in aliases_of(graph, codes, each, keyframes)[:1].tolist()]
    return float(np.mean([imitation(appearances, *pair) for pair in pairs] or USUAL_ALIASING))
