"""One image of a scene as softly assigned visual words (Philbin and others), and what two such images share."""

from __future__ import annotations

import numpy as np

from vpr_ros.arrays import Floats, Ints
from vpr_ros.descriptors.keypoints import Keypoints
from vpr_ros.landmarks.words import WORDS, Vocabulary

SOFT_WORDS, SOFTNESS = 3, 0.02  # The latter as a difference of cosines.
FULL_TURN, SAME_TURN = 256, 20  # Angles are bytes, so that they wrap by themselves.
NEIGHBOURHOOD, SAME_SHIFT, PARALLAX, SUPPORT = 50, 3, 0.25, 4  # Pixels, pixels, a share, and features.
REACH = (80, 40)  # Pixels by which a feature may move between two drives.
MOST_TENTATIVE = 1000

# Maps store these. Words come nearest first, and their shares add up to 255.
FEATURE = np.dtype(
    [
        ("position", "u1", 2),
        ("angle", "u1"),
        ("words", "<u2", SOFT_WORDS),
        ("shares", "u1", SOFT_WORDS),
        ("landmark", "<u2"),
    ]
)
Observation = Floats  # Of FEATURE.


def observation_of(found: Keypoints, vocabulary: Vocabulary) -> Observation:
    """Each feature is a landmark of its own, until a scene has tracked it."""
    observation, cosines = np.zeros(len(found.angles), FEATURE), vocabulary.cosines(found)
    rows, nearest = np.arange(len(observation)), np.zeros((len(observation), SOFT_WORDS))
    for rank in range(SOFT_WORDS):
        observation["words"][:, rank] = best = cosines.argmax(axis=1)
        nearest[:, rank], cosines[rows, best] = cosines[rows, best], -1
    shares = np.exp((nearest - nearest[:, :1]) / SOFTNESS)
    observation["shares"] = np.rint(255 * shares / shares.sum(axis=1, keepdims=True))
    observation["position"], observation["landmark"] = found.positions, rows
    observation["angle"] = np.rint(found.angles * FULL_TURN / 2 / np.pi).astype(int) % FULL_TURN
    return observation


def word_counts(observation: Observation) -> Floats:
    return np.bincount(observation["words"].ravel(), observation["shares"].ravel() / 255, WORDS).astype(np.float32)


def joined(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Every pair of indices at which the two hold the same value."""
    order = np.argsort(second, kind="stable")
    starts, ends = (np.searchsorted(second[order], first, side) for side in ("left", "right"))
    ours = np.repeat(np.arange(len(first)), ends - starts)
    return ours, order[np.arange(len(ours)) + (ends - np.cumsum(ends - starts))[ours]]


def tentative(first: Observation, second: Observation) -> tuple[Ints, Ints]:
    """Pairs of features that share a word, an orientation and roughly a position, likeliest first."""
    ours, theirs = joined(first["words"].ravel(), second["words"].ravel())
    fits = first["shares"].ravel()[ours] / 255 * second["shares"].ravel()[theirs] / 255
    ours, theirs = ours // SOFT_WORDS, theirs // SOFT_WORDS
    is_upright = first["angle"][ours] - second["angle"][theirs] + np.uint8(SAME_TURN) <= 2 * SAME_TURN
    is_near = np.abs(first["position"][ours].astype(np.int16) - second["position"][theirs]) < REACH
    is_kept = is_upright & is_near[:, 0] & is_near[:, 1]
    pairs, owners = np.unique((ours * len(second) + theirs)[is_kept], return_inverse=True)
    best_first: Ints = pairs[np.argsort(-np.bincount(owners, fits[is_kept]), kind="stable")]
    return divmod(best_first, max(1, len(second)))


def correspondences(first: Observation, second: Observation) -> tuple[Ints, Ints]:
    """The tentative pairs whose neighbours have moved as they have, each feature in at most one.

    Near and far things move differently along a route, so no single affine map would hold them all.
    """
    ours, theirs = (each[:MOST_TENTATIVE] for each in tentative(first, second))
    positions = first["position"][ours].astype(np.int16)
    apart, unlike = _distances(positions), _distances(positions - second["position"][theirs])
    agrees = (apart > 0) & (apart < NEIGHBOURHOOD) & (unlike <= SAME_SHIFT + np.float32(PARALLAX) * apart)
    support = agrees.sum(axis=1)
    kept = np.argsort(-support, kind="stable")[: (support >= SUPPORT).sum()]
    for side in (ours, theirs):
        kept = kept[np.sort(np.unique(side[kept], return_index=True)[1])]
    return ours[kept], theirs[kept]


def _distances(points: Ints) -> Ints:
    across, down = (np.abs(axis[:, None] - axis) for axis in points.T.copy())
    return np.asarray(np.maximum(across, down))
