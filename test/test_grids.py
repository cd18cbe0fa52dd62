"""The fast comparisons against plain ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vpr_ros.descriptors import grids, hog
from vpr_ros.tracking.pose_estimation import peak

SEEDS = st.integers(0, 2**32 - 1)


@given(SEEDS, st.integers(1, 2), st.integers(0, 1), st.integers(0, 3))
def test_similarity_is_the_best_overlap_of_any_shift(seed, cameras, up, across):
    rng = np.random.default_rng(seed)
    view, stack = rng.normal(size=(cameras, 4, 6, 3)), rng.normal(size=(5, cameras, 4, 6, 3))

    def overlap(one, other, down, right):
        cells = [(y, x) for y in range(4) for x in range(6) if 0 <= y + down < 4 and 0 <= x + right < 6]
        return sum(one[y + down, x + right] @ other[y, x] for y, x in cells)

    shifts = grids.shifts_within((up, across))
    plain = [sum(max(overlap(view[c], each[c], *s) for s in shifts) for c in range(cameras)) for each in stack]
    assert grids.similarities(grids.shifted(view, (up, across)), stack) == pytest.approx(plain, abs=1e-4)


@given(st.floats(1, 7))
def test_the_peak_of_a_parabola_is_found_between_its_samples(top):
    assert peak(-np.square(np.arange(9) - top)) == pytest.approx(top, abs=1e-6)


@pytest.mark.parametrize("level", [0, 6, 128, 255])
@pytest.mark.parametrize("noise", [0, 2, 12])
def test_a_blank_image_is_blind_however_noisy(level, noise):
    image = np.clip(np.random.default_rng(0).normal(level, noise, (480, 640)), 0, 255).astype(np.uint8)
    assert hog.is_blind(hog.thumbnail(image))


def test_a_dark_street_is_not_blind(town):
    assert not any(hog.is_blind(hog.thumbnail(shot.image // 2)) for shot in town.night)
