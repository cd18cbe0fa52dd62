"""Fit vpr_ros/tracking/calibration.json on the real routes and the hazards of benchmarks/accuracy.py.

usage: python tools/fit_confidence.py DATA [DESCRIPTOR ...]

It writes the weights that all scenes give. Then it replays each real route, on other seeds, with a fit that has seen
nothing of that route, and prints the figures.
"""

import json
import math
import multiprocessing
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from pathlib import Path
from typing import NamedTuple
from unittest import mock

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
import accuracy
import hazards
import numpy as np
import real_routes
import trials
from scipy.optimize import minimize
from scipy.special import expit

from vpr_ros import RouteMap
from vpr_ros.tracking.calibration import WEIGHTS, Calibration, Features
from vpr_ros.tracking.state import StateMachine
from vpr_ros.tracking.tuning import CLEAR_SHORTFALL, HINT_TRUST

PAIRS = [each for pair in real_routes.PAIRS.values() for each in (pair, pair.swapped())]
SAME_ROUTE = {"one_aisle": "aisles"}
FIRST_SEED, REPORTED_SEEDS = 100, range(3)
PAIR_SEEDS, RENDERED_SEEDS = 3, 3
# Scenes in which a convincing false run is rare take more seeds. The other real ones take one.
SEEDS = {"corridor": 6, "into_the_dark": 6, "another_floor": 16} | dict.fromkeys(
    ("other_aisles", "wrong_way", "alike_pallets", "carried", "half_stuck", "past_the_end", "missed_corner", "lift"), 10
)

# The sign of each weight is fixed, so that a route unlike the fitted ones cannot turn evidence around.
LOCKING = {
    "chance": "odds score fit advantage recent_advantage run -is_isolated",
    "alias": "inliers mean_advantage -mean_rival_fit -least_rival_fit mean_rarity run -stall -searched is_told",
}
# Fitted together with those, it would make them refuse weak true routes too. So it sees only what they let through.
REPLICA = {
    "replica": "-mean_rival_fit -least_rival_fit -mean_outliers mean_rarity -shortfall run -searched is_continuous"
}
REPLICAS, LET_THROUGH = ("another_floor", "told_on_another_floor", "lift"), 0.98
HOLDING = {
    "jump": "odds score advantage sudden_drop recent_drop is_continuous",
    "departure": "odds advantage mean_advantage run recent_drop -stall -overrun -doubt",
}
# What a view costs beside a right one, which costs 1. False views are rare and matter most, so they are weighted up,
# and the bias takes that back: the confidence stays a probability.
FALSE_LOCK, FALSE_HOLD, INEXACT_LOCK, UNHELD = 300, 15, 3, 0.2
RIDGE, FEWEST_VIEWS = 3e-6, 300

# The oracle.
PROOF = 6, 18, 39  # Novel views that it waits before a lock. Drives take turns, so that all lengths of run are seen.
# Real drives are also played without any lock. Otherwise only a false hypothesis would ever follow a long search.
NEVER_LOCKED = "aisles", "one_aisle", "hall"
OBVIOUS = 0.6  # A share of inliers with which it does not wait.
LONGEST_FALSE_HOLD = 6  # Views for which it goes on with a hypothesis that has drifted off, as a fit might.
DROPOUT, LASTING_DROPOUT = 0.025, 0.8  # Probabilities at each view.


class Example(NamedTuple):
    route: str
    features: Features
    is_held: bool
    is_right: bool
    is_inexact: bool  # Neither right nor false.


class Oracle:
    """Decides from the truth, so that the examples do not depend on an earlier fit.

    Like a fit, it drops a good lock now and then.
    """

    def __init__(self, trial, route, proof):
        self._trial, self._route, self._proof, self._rng = trial, route, proof, np.random.default_rng(0)
        self._frames, self.examples = RouteMap.open(trial.map_path).ref_frames, []
        self._step = self._streak = self._astray = 0

    def play(self):
        with mock.patch.object(StateMachine, "confidence", self.confidence):
            for _ in self._trial.localizations():
                self._step += 1
        return self.examples

    def confidence(self, evidence):
        trial, features = self._trial, evidence.features
        frames = np.full(len(trial.is_on_route), self._frames[evidence.hypothesis.keyframe])
        is_close, is_near = np.broadcast_to(trial.errors(frames), frames.shape)[self._step] <= np.array(trial.tolerance)
        is_right = is_close and trial.is_on_route[self._step]
        self._streak, self._astray = (self._streak + 1) * is_right, (self._astray + 1) * (not is_near)
        if not evidence.is_eligible:
            return 0.0
        if is_right or not is_close:
            self.examples.append(Example(self._route, features, evidence.is_held, is_right, is_near and not is_right))
        if not evidence.is_held:
            is_proven = self._streak > self._proof * (1 if features.run > math.log1p(self._proof) else 5)
            return float(self._streak >= 3 and (is_proven or features.inliers > OBVIOUS))
        is_kept = self._astray <= LONGEST_FALSE_HOLD * features.is_continuous
        return float(is_kept and self._rng.random() > (LASTING_DROPOUT if features.doubt else DROPOUT))


def examples(route, drives, first, proofs):
    oracles = (
        Oracle(trial, SAME_ROUTE.get(route, route), proofs[at % len(proofs)]) for at, trial in zip(count(first), drives)
    )
    return [example for oracle in oracles for example in oracle.play()]


def pair_examples(data, descriptor, pair, seed, proofs=PROOF):
    return examples(pair.route, real_routes.trials(data, pair, descriptor, seed), seed, proofs)


def hazard_examples(data, descriptor, scene, seed, proofs=PROOF):
    return examples(scene, hazards.SCENES[scene][0](descriptor, seed, data), seed + 1, proofs)


def regression(ways, features, is_right, weights):
    """A product of logistic ones, on standardized features, with each weight bounded by its sign."""
    mean, spread = features.mean(axis=0), np.maximum(features.std(axis=0), 0.1)
    rows, shares = np.column_stack([((features - mean) / spread)[:, :-1], features[:, -1]]), weights / weights.sum()
    ridge = np.append(np.full(len(mean) - 1, RIDGE), 0)

    def loss(flat):
        fitted = flat.reshape(len(ways), -1)
        logits = rows @ fitted.T
        log_right = -np.logaddexp(0, -logits).sum(axis=1) - 1e-12
        wrong = -np.expm1(log_right)
        slopes = (shares * np.where(is_right, -1, 1 / wrong - 1))[:, None] * expit(-logits)
        value = np.sum(ridge * fitted**2) - shares @ np.where(is_right, log_right, np.log(wrong))
        return value, (slopes.T @ rows + 2 * ridge * fitted).ravel()

    signs = [
        {each.lstrip("-"): (None, 0) if each[0] == "-" else (0, None) for each in names.split()}
        | {"bias": (None, None)}
        for names in ways.values()
    ]
    bounds = [each.get(name, (0, 0)) for each in signs for name in Features._fields]
    start = np.tile(Features(bias=2.0), len(ways))
    found = minimize(loss, start, jac=True, bounds=bounds).x.reshape(len(ways), -1)
    found[:, :-1] /= spread[:-1]
    found[:, -1] -= found[:, :-1] @ mean[:-1]
    return {
        way: {name: getattr(Features(*row), name) for name in names}
        for way, row, names in zip(ways, found, signs, strict=True)
    }


def fitted(examples):
    routes, features, is_held, is_right, is_inexact = map(np.array, zip(*examples, strict=True))
    is_false, named = ~is_right & ~is_inexact, Features(*features.T)
    is_replica = is_false & (np.isin(routes, REPLICAS) | (named.shortfall > CLEAR_SHORTFALL))

    def weights_of(ways, costs, false):
        used, sizes = costs > 0, Counter(routes[costs > 0])
        balance = np.array([max(FEWEST_VIEWS, sizes[each]) ** -0.5 for each in routes[used]])  # No route dominates.
        found = regression(ways, features[used], is_right[used], costs[used] * balance)
        return {way: each | {"bias": each["bias"] + math.log(false)} for way, each in found.items()}

    locking = np.select([is_held, is_false, is_inexact], [0, FALSE_LOCK, INEXACT_LOCK], 1)
    locking = locking * np.where(routes == "told_on_another_floor", 1 - HINT_TRUST, 1)  # Users seldom err so.
    weights = weights_of(LOCKING, locking * ~is_replica, FALSE_LOCK)
    is_let_through = np.prod([expit(features @ Features(**each)) for each in weights.values()], axis=0) > LET_THROUGH
    weights |= weights_of(REPLICA, locking * is_let_through * (is_right | is_replica), FALSE_LOCK)
    # A false run that was never locked shows what holding one would look like.
    is_false_run = is_false & (routes != REPLICAS[0]) & (named.run > 1.3)
    weights |= weights_of(HOLDING, np.select([~is_held, is_false], [UNHELD * is_false_run, FALSE_HOLD], 1), FALSE_HOLD)
    return {way: {key: round(float(value), 2) + 0 for key, value in each.items()} for way, each in weights.items()}


def seeds(count):
    return range(FIRST_SEED, FIRST_SEED + count)


def figures(data, descriptor, pair, seed, weights):
    calibration = Calibration(*(Features(**weights[each]) for each in Calibration._fields))
    with mock.patch.object(Calibration, "of", return_value=calibration):
        return accuracy.pair_figures(data, descriptor, pair, seed)


def main(data, *descriptors):
    data = Path(data)
    counts = dict.fromkeys(hazards.RENDERED, RENDERED_SEEDS) | dict.fromkeys(hazards.REAL, 1) | SEEDS
    # In order of the seed, since its scenes share their maps.
    scenes = sorted((seed, scene) for scene, count in counts.items() for seed in seeds(count))
    with ProcessPoolExecutor(None, multiprocessing.get_context("spawn"), trials.cache_descriptors) as pool:
        for descriptor in descriptors or ("hog", "fused"):
            jobs = [pool.submit(pair_examples, data, descriptor, p, s) for p in PAIRS for s in seeds(PAIR_SEEDS)]
            jobs += [pool.submit(hazard_examples, data, descriptor, scene, seed) for seed, scene in scenes]
            jobs += [pool.submit(pair_examples, data, descriptor, p, FIRST_SEED, [math.inf]) for p in PAIRS]
            jobs += [pool.submit(hazard_examples, data, descriptor, s, FIRST_SEED, [math.inf]) for s in NEVER_LOCKED]
            found = [example for job in jobs for example in job.result()]
            WEIGHTS.write_text(
                json.dumps(json.loads(WEIGHTS.read_text()) | {descriptor: fitted(found)}, indent=1) + "\n"
            )
            without = {
                route: fitted([each for each in found if each.route != route]) for route in {p.route for p in PAIRS}
            }
            runs = [
                pool.submit(figures, data, descriptor, p, s, without[p.route]) for p in PAIRS for s in REPORTED_SEEDS
            ]
            by_pair = accuracy.by_pair([each.result() for each in runs], len(REPORTED_SEEDS))
            accuracy.route_tables(
                {
                    f"`{descriptor}`{label}": {key: each[first::2] for key, each in by_pair.items()}
                    for first, label in enumerate(("", ", swapped"))
                }
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
