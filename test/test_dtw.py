"""The sparse DTW against the plain dense recurrence."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vpr_ros.route.graph import Graph
from vpr_ros.tracking import dtw, tuning

NO_HINT = np.empty(0, np.intp)


def dense(routes, gaps, offsets, chances, table):
    """Every cell of every column, by loops."""
    count, beliefs = len(routes), []
    probabilities, off_route = np.zeros(count), 1.0
    for view, ratios in enumerate(table):
        returning = off_route * (tuning.RETURN if view else tuning.START_ON_ROUTE)
        arriving = np.full(count, (returning + tuning.JUMP * probabilities.sum()) / count)
        for keyframe in range(count):
            own = [other for other in range(count) if routes[other] == routes[keyframe]]
            here = own.index(keyframe)
            for offset, chance in zip(offsets, chances, strict=True):
                if 0 <= here + offset < len(own):
                    first, last = sorted((here, here + offset))
                    toll = tuning.CROSS_GAP if any(gaps[each] for each in own[first + 1 : last + 1]) else 1
                    arriving[own[here + offset]] += (
                        probabilities[keyframe] * (1 - tuning.JUMP - tuning.LEAVE) * chance * toll
                    )
        off_route, probabilities = 1 - arriving.sum(), arriving * ratios
        total = probabilities.sum() + off_route
        probabilities, off_route = probabilities / total, off_route / total
        beliefs.append(probabilities)
    return np.array(beliefs)


def sparse(routes, gaps, offsets, chances, table, candidates):
    online, beliefs = dtw.OnlineDtw(Graph(routes, gaps), NO_HINT), np.zeros(table.shape)
    for view, ratios in enumerate(table):
        belief = online.extend(dtw.Transitions(offsets, lambda *_: chances), ratios.__getitem__, candidates(ratios))
        beliefs[view, belief.keyframes] = belief.probabilities
        assert belief.probabilities.sum() + belief.off_route == pytest.approx(1)
    return beliefs, online


@given(st.integers(0, 2**32 - 1), st.integers(1, tuning.BEAM), st.integers(1, 3), st.integers(-3, 0))
def test_with_every_keyframe_as_a_candidate_it_is_the_dense_recurrence(seed, count, route_count, backwards):
    rng = np.random.default_rng(seed)
    routes = np.unique(rng.integers(0, route_count, count), return_inverse=True)[1]
    offsets = np.arange(backwards, 4)
    problem = routes, rng.random(count) < 0.1, offsets, rng.dirichlet(np.ones(len(offsets)))
    table = np.exp(rng.normal(0, 1, (12, count)))
    beliefs, _ = sparse(*problem, table, lambda _: np.arange(count))
    assert beliefs == pytest.approx(dense(*problem, table), abs=1e-3)


@given(st.integers(0, 2**32 - 1))
def test_with_few_candidates_it_finds_the_same_place_as_the_dense_recurrence(seed):
    rng, count = np.random.default_rng(seed), 120
    truth = np.concatenate([rng.integers(0, 80) + np.cumsum(rng.integers(0, 3, 10)) for _ in range(2)])
    table = np.exp(rng.normal(-3, 1.5, (len(truth), count)))
    table[np.arange(len(truth)), truth] = np.exp(rng.uniform(3, 6, len(truth)))
    problem = np.zeros(count, int), np.zeros(count, bool), np.arange(4), np.array([0.3, 0.35, 0.3, 0.05])
    beliefs, _ = sparse(*problem, table, lambda ratios: np.argsort(ratios)[-6:])
    assert beliefs == pytest.approx(dense(*problem, table), abs=0.05)


def test_a_late_candidate_enters_with_its_history_and_the_path_is_traced_back():
    truth, count = [10, 11, 13, 13, 14, 16], 60
    table = np.full((len(truth), count), 0.01)
    table[np.arange(len(truth)), truth] = 20
    problem = np.zeros(count, int), np.zeros(count, bool), np.arange(3), np.full(3, 1 / 3)
    offered = iter([[50]] * 5 + [[16]])
    late, _ = sparse(*problem, table, lambda _: np.array(next(offered)))
    without_history = tuning.RETURN / count * 20
    assert late[-1, 16] > 50 * without_history

    _, online = sparse(*problem, table, lambda ratios: np.array([ratios.argmax()]))
    assert dtw.best_path(Graph(*problem[:2]), online.window) == truth


def test_the_work_for_a_column_does_not_follow_the_size_of_the_map():
    asked = []
    for count in (1_000, 200_000):
        online, sizes = dtw.OnlineDtw(Graph(np.zeros(count, int), np.zeros(count, bool)), NO_HINT), []

        def likelihood_ratios(keyframes, sizes=sizes):
            sizes.append(len(keyframes))
            return np.full(len(keyframes), 3.0)

        for view in range(40):
            online.extend(
                dtw.Transitions(np.arange(6), lambda *_: np.full(6, 1 / 6)), likelihood_ratios, np.arange(view, 900, 30)
            )
        asked.append(max(sizes))
    assert max(asked) <= 6 * tuning.BEAM + 30
