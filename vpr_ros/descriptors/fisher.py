"""Improved Fisher vectors (Perronnin, Sánchez and Mensink) of SIFT, which the DTW paper proposes as its next step."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Image
from vpr_ros.descriptors import keypoints
from vpr_ros.descriptors.contract import Descriptor, Extractor
from vpr_ros.descriptors.grids import unit

KEYPOINTS = 300
# Made by tools/fit_mixture.py. Saved maps depend on it, so another mixture would need another descriptor's name.
MIXTURE = Path(__file__).with_name("mixture.npz")


class Mixture(NamedTuple):
    """Gaussians with diagonal covariances, over the principal components of keypoints."""

    centre: Floats
    components: Floats
    weights: Floats
    means: Floats
    spreads: Floats


def points(found: keypoints.Keypoints, centre: Floats, components: Floats) -> Floats:
    """Each keypoint's components, and its height in the image, which a robot's camera keeps from drive to drive."""
    reduced = (keypoints.rooted(found.descriptors) - centre) @ components.T
    return np.column_stack([reduced, found.positions[:, 1] / keypoints.HEIGHT])


def gradients(samples: Floats, mixture: Mixture) -> Floats:
    """Of the samples' log-likelihood by the means and by the spreads, scaled by the Fisher information."""
    offsets = (samples[:, None] - mixture.means) / mixture.spreads
    fits = np.log(mixture.weights) - np.log(mixture.spreads).sum(axis=1) - 0.5 * np.square(offsets).sum(axis=2)
    shares = np.exp(fits - fits.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True) * np.sqrt(mixture.weights)
    return np.stack([np.einsum("sg,sgd->gd", shares, each) for each in (offsets, (np.square(offsets) - 1) / 2**0.5)])


def describe(image: Image) -> Floats:
    mixture = _mixture()
    vector = gradients(points(keypoints.detect(image, KEYPOINTS), mixture.centre, mixture.components), mixture)
    return unit(np.sign(vector).reshape(1, 1, -1) * np.sqrt(np.abs(vector)).ravel())


@cache
def _mixture() -> Mixture:
    return Mixture(**np.load(MIXTURE))


DESCRIPTOR = Descriptor(lambda _: Extractor(describe), usual_spread=0.025)
