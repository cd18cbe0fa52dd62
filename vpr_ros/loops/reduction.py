"""Remove what many scenes share from their similarity matrix, without ever building it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse.linalg import svds
from scipy.special import entr

from vpr_ros.arrays import Floats
from vpr_ros.descriptors.grids import unit

# A loop is itself a pattern that several scenes share, so only a few components may go.
MOST_RANK, SCENES_A_RANK = 16, 16
BLOCK = 1024

# For scenes and a count: at least so many singular values of their similarity matrix, largest first, and its vectors.
Decomposition = Callable[[Floats, int], tuple[Floats, Floats]]


def partial(scenes: Floats, count: int) -> tuple[Floats, Floats]:
    """By Golub-Kahan-Lanczos. The matrix is scenes @ scenes.T, so its singular values are the squares of theirs."""
    left, values, _ = svds(
        scenes,
        count,
        tol=1e-3,
        maxiter=200,
        solver="propack",
        random_state=np.random.default_rng(0),
        return_singular_vectors="u",
    )
    order = np.argsort(-values)
    return np.square(values[order], dtype=float), left[:, order]


def reduce(scenes: Floats, decompose: Decomposition = partial) -> int:
    """Take the dominant components out of the scenes, which stay of unit length, and return how many there were."""
    most = min(MOST_RANK, max(1, min(scenes.shape) // SCENES_A_RANK))
    values, vectors = decompose(scenes, most)
    rank = best_rank(with_tail(values, float(np.einsum("ij,ij", scenes, scenes)), min(scenes.shape)), most)
    dominant = vectors[:, :rank].astype(np.float32)
    parts = dominant.T @ scenes
    for start in range(0, len(scenes), BLOCK):
        block = scenes[start : start + BLOCK]
        block[:] = unit(block - dominant[start : start + BLOCK] @ parts)
    return rank


def with_tail(head: Floats, total: float, length: int) -> Floats:
    """The whole spectrum. What a partial decomposition left out is taken to be the power law that has the right sum."""
    ranks, rest = np.arange(len(head) + 1, length + 1) / len(head), total - head.sum()
    fit = minimize_scalar(lambda power: abs(head[-1] * np.sum(ranks**-power) - rest), bounds=(0, 20), method="bounded")
    return np.append(head, head[-1] * ranks**-fit.x)


def best_rank(spectrum: Floats, most: int) -> int:
    """How many components to remove so that the rest has the most entropy.

    At least one: the first is the mean scene, though in a flat spectrum the formula would keep even that.
    """
    entropies = [entr(spectrum[rank:] / (spectrum[rank:].sum() + 1e-12)).sum() for rank in range(1, most + 1)]
    return 1 + int(np.argmax(entropies))
