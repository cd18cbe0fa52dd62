"""Perceptual aliasing: which other places imitate a keyframe, how well, and which of its patches they lack."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors.contract import Grids
from vpr_ros.descriptors.patches import Rarity, cosines, patches_of, verify
from vpr_ros.route.appearances import Appearances
from vpr_ros.route.graph import Graph

ALIASES, SHORTLIST = 3, 120  # Keyframes.
PEAK_RADIUS = 4  # Keyframes to either side, among which an alias is the best.
USUAL_IMITATION = 0.1  # Stands in where a map is too short to have another place.
CHUNK = 512


def products(codes: Floats, queries: Floats) -> Floats:
    """Of stored codes with one query, or with one in each column. Chunks keep the floats in the cache."""
    return np.concatenate([codes[at : at + CHUNK].astype(np.float32) @ queries for at in range(0, len(codes), CHUNK)])


def aliases_of(graph: Graph, codes: Grids, keyframe: int, among: range) -> Ints:
    """The other places whose codes are most like the keyframe's, the best first."""
    some = slice(among.start, among.stop, among.step)
    similarities = np.sum([products(stack[some], stack[keyframe].astype(np.float32)) for stack in codes.values()], 0)
    best = np.argpartition(-similarities, min(SHORTLIST, len(among) - 1))[:SHORTLIST]
    return other_places(graph, keyframe, among.start + among.step * best[np.argsort(-similarities[best])])[:ALIASES]


def other_places(graph: Graph, keyframe: int, ranked: Ints) -> Ints:
    """Of keyframes in falling order of some similarity, those at which it peaks, away from this one.

    Where keyframes are dense, a place stays in sight for many of them. That is the slope of one peak, and no alias.
    """
    places = graph.places[ranked].astype(np.int32)
    is_first = (np.abs(places[:, None] - places) <= PEAK_RADIUS).argmax(axis=1) == np.arange(len(ranked))
    return np.asarray(ranked[is_first][graph.is_elsewhere(keyframe, ranked[is_first])])


def imitation(appearances: Appearances, keyframe: int, other: int) -> float:
    """The share of a keyframe's patches that another one has too, in one consistent arrangement."""
    own, theirs = appearances.each(np.array([keyframe, other]))
    return verify(own, patches_of(theirs)).inliers


def rarity_of(graph: Graph, appearances: Appearances, keyframe: int, aliases: Ints) -> Rarity:
    """A patch is rare if the next keyframe has it too and the aliases do not: a sign, but not a rack or floor tape."""
    step = next((each for each in (1, -1) if not graph.is_edge(keyframe, each)), 0)
    neighbour = graph.ahead(np.array([keyframe]), np.array([step])).clip(0).item()
    own, *others = map(patches_of, appearances.each(np.append([keyframe, neighbour], aliases)))
    rarity = {}
    for key, patches in own.items():
        if len(aliases) and all(key in each for each in others):
            kept, *imitated = (cosines(patches, each[key]).max(axis=1) for each in others)
            rarity[key] = np.argsort(np.argsort(kept - np.max(imitated, axis=0))) / (len(kept) - 1) - 0.5
    return rarity
