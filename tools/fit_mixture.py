"""Fit the Gaussian mixture of the descriptor `fisher`, on rendered streets and on heaps of random discs.

usage: python tools/fit_mixture.py OUTPUT.npz

Heaps of discs of all sizes ("dead leaves") have nearly the statistics of photographs, and nobody's copyright.
"""

import sys

import cv2
import numpy as np
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from vpr_ros.descriptors import fisher, keypoints
from vpr_ros.simulation.street import Street
from vpr_ros.simulation.world import World

COMPONENTS, GAUSSIANS = 31, 64


def streets():
    for seed in range(100, 106):
        street = Street.winding(100, seed)
        world = World([street], seed)
        yield from (world.render(street.spot(at), night=at % 8 == 0) for at in range(0, 80, 4))


def dead_leaves(rng):
    image = np.full((480, 640), 128, np.uint8)
    for size in 4 / np.sqrt(rng.uniform(0.001, 1, 6000)):
        box = rng.uniform(0, (640, 480)).tolist(), (size * rng.lognormal(0.5, 0.7, 2)).tolist(), rng.uniform(0, 180)
        cv2.ellipse(image, box, rng.normal(128, 45), cv2.FILLED)
    return image


def main(output):
    rng = np.random.default_rng(0)
    pictures = [*streets(), *(dead_leaves(rng) for _ in range(80))]
    found = [keypoints.detect(picture, fisher.KEYPOINTS) for picture in pictures]
    pca = PCA(COMPONENTS, random_state=0).fit(np.vstack([keypoints.rooted(each.descriptors) for each in found]))
    samples = np.vstack([fisher.points(each, pca.mean_, pca.components_) for each in found])
    fit = GaussianMixture(GAUSSIANS, covariance_type="diag", random_state=0).fit(samples)
    mixture = fisher.Mixture(pca.mean_, pca.components_, fit.weights_, fit.means_, np.sqrt(fit.covariances_))
    np.savez(output, **{name: part.astype(np.float32) for name, part in mixture._asdict().items()})


if __name__ == "__main__":
    main(*sys.argv[1:])
