"""A quick share of benchmarks/accuracy.py, on real images, and the rule by which that benchmark passes."""

import accuracy
import numpy as np
import pytest
from real_routes import PAIRS


@pytest.mark.parametrize(
    ("pair", "least_recall"), [("day", 0.85), ("night", 0.88), ("cross", 0.65), ("seasons", 0.55), ("corridor", 0.6)]
)
def test_real_routes_are_followed_with_few_false_locks(data, pair, least_recall):
    found = accuracy.pair_figures(data, "hog", PAIRS[pair], seed=0)
    assert found["recall"] > least_recall
    assert found["false_share"] <= accuracy.MOST_FALSE


def test_the_check_cannot_be_passed_by_a_few_lucky_seeds():
    assert not any(accuracy.is_reliably_met([True] * count) for count in range(19))
    assert accuracy.is_reliably_met([True] * 19)
    assert not accuracy.is_reliably_met([True] * 19 + [False])
    rng = np.random.default_rng(0)
    passes = [accuracy.is_reliably_met(rng.random(20) > accuracy.MOST_FAILING) for _ in range(2000)]
    assert np.mean(passes) < 1 - accuracy.CONFIDENCE
