"""The DTW paper's descriptors, each against a plain version or another library's."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import assert_follows, errors, run
from sklearn.mixture import GaussianMixture

from vpr_ros import BadFrameError, Localizer, RouteMap
from vpr_ros.descriptors import fisher, invariant_ldb, keypoints, ldb, plain_hog, sift
from vpr_ros.descriptors.grids import unit

seeds = st.integers(0, 10_000)


def blotches(seed, side=ldb.SIDE):
    return cv2.resize(np.random.default_rng(seed).integers(30, 200, (9, 11, 3), np.uint8), (side, side))


@given(seeds, seeds)
def test_the_cosine_of_ldb_is_its_hamming_distance(first, second):
    one, other = (ldb.describe(blotches(seed)).ravel() for seed in (first, second))
    hamming = cv2.norm(np.packbits(one > 0), np.packbits(other > 0), cv2.NORM_HAMMING)
    assert unit(one) @ unit(other) == pytest.approx(1 - 2 * hamming / 1386, abs=1e-5)


def test_ldb_agrees_with_a_plain_loop():
    def rise(cell):
        left, right = np.hsplit(cell, 2)
        return right.sum() - left.sum()

    image, expected = blotches(1)[..., 0], []
    for count in (2, 3, 4, 5):
        cells = [cell for row in np.vsplit(image.astype(float), count) for cell in np.hsplit(row, count)]
        for measure in (np.mean, rise, lambda cell: rise(cell.T)):
            expected += [measure(cell) > measure(other) for at, cell in enumerate(cells) for other in cells[at + 1 :]]
    assert (ldb.describe(image).ravel() > 0).tolist() == expected


def test_a_shadow_changes_ldb_but_hardly_the_invariant_one():
    lit = blotches(2)
    shaded = (lit * np.where(np.arange(ldb.SIDE) < 55, 0.5, 1)[:, None]).round().astype(np.uint8)
    changed = [np.mean(describe(lit) != describe(shaded)) for describe in (ldb.describe, invariant_ldb.describe)]
    assert changed[0] > 0.15
    assert changed[1] < 0.02
    with pytest.raises(BadFrameError, match="needs colour"):
        invariant_ldb.describe(lit[..., 0])


@pytest.mark.skipif(not hasattr(cv2, "HOGDescriptor"), reason="OpenCV 5 has no HOGDescriptor")
def test_plain_hog_is_opencvs(town):
    theirs = cv2.HOGDescriptor((640, 480), (64, 64), (32, 32), (32, 32), 9)
    for shot in town.teach_run[::70]:
        image = cv2.resize(shot.image[..., 1], (640, 480))
        expected = theirs.compute(image).reshape(19, 14, 36).transpose(1, 0, 2)
        assert unit(plain_hog.describe(image).ravel()) @ unit(expected.ravel()) > 0.95


def test_fisher_vectors_are_the_gradient_of_the_likelihood():
    rng = np.random.default_rng(0)
    samples, fit = rng.normal(size=(30, 2)), GaussianMixture(3, covariance_type="diag", random_state=0)
    fit.fit(rng.normal(size=(200, 2)))
    spreads = np.sqrt(fit.covariances_)
    found = fisher.gradients(samples, fisher.Mixture(None, None, fit.weights_, fit.means_.copy(), spreads))
    scale, before = spreads[1, 0] / np.sqrt(fit.weights_[1]), fit.score_samples(samples).sum()
    fit.means_[1, 0] += 1e-6
    between = fit.score_samples(samples).sum()
    fit.precisions_cholesky_[1, 0] = 1 / (spreads[1, 0] + 1e-6)
    slopes = np.diff([before, between, fit.score_samples(samples).sum()]) / 1e-6
    assert found[:, 1, 0] == pytest.approx(slopes * scale / [1, 2**0.5], rel=1e-3)


def test_the_mixture_that_saved_maps_depend_on_is_unchanged():
    assert sum(np.abs(part).sum(dtype=float) for part in np.load(fisher.MIXTURE).values()) == pytest.approx(554.5458)


def test_sift_takes_forty_keypoints_and_survives_none(town):
    assert len(keypoints.detect(town.teach_run[0].image, sift.KEYPOINTS).descriptors) == 40
    for describe in (sift.describe, fisher.describe):
        assert not describe(np.zeros((48, 64), np.uint8)).any()


@pytest.mark.parametrize("descriptor", ["hog:plain", "ldb", "LDB:invariant", "sift", "fisher"])
def test_each_localizes_and_never_locks_elsewhere(town, tmp_path, descriptor):
    route_map = RouteMap.open(town.record(tmp_path / "a.vprmap", town.teach_run[::2], descriptor=descriptor))
    again = town.drive(np.arange(5.1, 25, 0.4), left=0.1)
    assert_follows(run(Localizer(route_map), again), again, share=0.4)
    assert np.isnan(errors(run(Localizer(route_map), town.elsewhere[:40]), town.elsewhere[:40])).all()
