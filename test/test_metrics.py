"""The metrics against scikit-learn's, and on cases that can be counted by frontend."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve
from sklearn.metrics import average_precision_score, precision_recall_curve

from vpr_ros.evaluation import metrics, replay
from vpr_ros.route.graph import NOWHERE, Graph

guesses = st.lists(st.tuples(st.integers(0, 37), st.sampled_from(["right", "wrong", "off"])), min_size=1, max_size=300)


def outcomes(confidence, is_right, is_on_route=True, is_tracking=True, starts=(0,)):
    steps = np.arange(len(confidence))
    every, is_right = steps >= 0, np.array(is_right, bool)
    return metrics.Outcomes(
        *(steps, steps, np.array(confidence), every & is_tracking, 9.0 * ~is_right, every & is_on_route),
        *(is_right, ~is_right, np.isin(steps, starts)),
    )


@given(guesses)
def test_the_metrics_agree_with_scikit_learn(rows):
    confidence, kinds = np.array([row[0] / 37 for row in rows]), np.array([row[1] for row in rows])
    is_right = kinds == "right"
    assume(is_right.any())
    ours = outcomes(confidence, is_right, kinds != "off")
    # Its recall is a share of the right guesses, and ours of all frames on the route.
    share, figures = is_right.sum() / np.sum(kinds != "off"), metrics.figures(ours, 0.1)
    precision, recall = (each[-2::-1] for each in precision_recall_curve(is_right, confidence)[:2])
    assert metrics.precision_recall(ours)[0][: len(precision)] == pytest.approx(precision)
    assert metrics.precision_recall(ours)[1][: len(recall)] == pytest.approx(recall * share)
    assert figures["area"] == pytest.approx(average_precision_score(is_right, confidence) * share)
    assert figures["recall_at_100"] == pytest.approx(recall[precision == 1].max(initial=0) * share)
    if not is_right.all():  # scikit-learn 1.0 takes a lone class for the negative one.
        held, said = calibration_curve(is_right, confidence, n_bins=10, strategy="uniform")
        assert np.array(metrics.reliability(ours)[:2]) == pytest.approx(np.array([said, held]))


def test_one_false_guess_in_a_hundred_is_within_99_percent():
    figures = metrics.figures(outcomes(np.linspace(1, 0, 100), np.arange(100) != 10), 0.1)
    assert (figures["recall_at_100"], figures["recall_at_99"], figures["false_locks"]) == (0.1, 0.99, 1)


def test_frames_without_a_guess_do_not_improve_the_calibration():
    rows = outcomes([0.9] * 4 + [0] * 96, [1, 1] + [0] * 98)
    rows = rows._replace(keyframes=np.where(rows.confidence > 0, rows.keyframes, NOWHERE))
    assert metrics.figures(rows, 0.1)["calibration"] == pytest.approx(0.4)
    assert metrics.figures(rows._replace(keyframes=np.full(100, NOWHERE)), 0.1)["calibration"] is None


def test_the_lock_is_counted_from_each_start_and_may_never_come():
    rows = outcomes([1] * 9, [0, 0, 1, 1, 1, 1, 0, 0, 0], starts=(0, 3, 6))
    assert metrics.waits(rows).tolist() == [3, 1, np.inf]
    assert metrics.figures(rows, 0.5)["lock_seconds"] == 1.5
    assert metrics.figures(outcomes([1], [0]), 0.5)["lock_frames"] is None


def test_lost_stretches():
    assert metrics.lost_stretches(np.array([0, 1, 1, 0, 0, 1, 0], bool)) == [(0, 0), (3, 4), (6, 6)]


@given(st.integers(0, 999), st.integers(40, 900), st.integers(1, 6))
def test_stress_has_starts_stops_jumps_and_detours_at_any_frame_rate(seed, views, rate):
    true = np.arange(views * rate) // rate
    graph = Graph(np.zeros(views, np.intp), np.zeros(views, bool))
    start, stops, jumps, detours = replay.drives(np.arange(len(true)) % rate == 0, true, graph, seed)
    assert start.frames[0] > 0
    assert np.bincount(stops.frames).max() >= 10 * rate
    assert np.diff(jumps.frames)[np.setdiff1d(np.arange(1, len(jumps.frames)), jumps.starts) - 1].max() == 1
    assert 0.35 < np.mean(~np.isin(true[detours.frames], detours.kept)) < 0.7
