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

PAIRS = [each for pair in real_routes.PAIRS.values() for each in (pair, pair.swapped())]
FITTED_SEEDS, REPORTED_SEEDS = (
    {"pairs": (100, 101, 102), "rendered": (100, 101, 102), "corridor": range(100, 106)},
    range(3),
)
SAME_ROUTE = {"one_aisle": "aisles"}
# A fit that refused these would refuse true routes too. DINOv2 sees little difference between two floors of racks.
INDISTINGUISHABLE = {"hog": ("another_floor",), "fused": ("another_floor", "lift")}

# The sign of each weight is fixed, so that a route unlike the fitted ones cannot turn evidence around.
LOCKING = {
    "chance": "odds fit recent_advantage -is_isolated",
    "alias": "inliers -mean_rival_fit mean_rarity -shortfall run -stall -searched is_told",
}
HOLDING = {
    "jump": "odds score advantage -cut",
    "departure": "recent_advantage recent_drop -stall -overrun -doubt",
}
# What a view costs beside a right one, which costs 1. False views are rare and matter most, so they are weighted up,
# and the bias takes that back: the confidence stays a probability.
FALSE_LOCK, FALSE_HOLD, INEXACT_LOCK, INEXACT_HOLD, UNHELD = 300, 15, 3, 1, 1
RIDGE, FEWEST_VIEWS = 5e-5, 300

# The oracle.
PROOF = 6, 18, 39  # Novel views that it waits before a lock. Drives take turns, so that all lengths of run are seen.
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
        self._frames, self._streak, self._step, self.examples = RouteMap.open(trial.map_path).ref_frames, 0, 0, []

    def play(self):
        with mock.patch.object(StateMachine, "confidence", self.confidence):
            for _ in self._trial.localizations():
                self._step += 1
        return self.examples

    def confidence(self, verification):
        trial, features = self._trial, verification.features
        frames = np.full(len(trial.is_on_route), self._frames[verification.hypothesis.keyframe])
        is_close, is_near = np.broadcast_to(trial.errors(frames), frames.shape)[self._step] <= np.array(trial.tolerance)
        is_right = is_close and trial.is_on_route[self._step]
        self._streak = (self._streak + 1) * is_right
        if not verification.is_eligible:
            return 0.0
        if is_right or not is_close:
            self.examples.append(
                Example(self._route, features, verification.is_held, is_right, is_near and not is_right)
            )
        if not verification.is_held:
            return float(
                self._streak >= 3 and (features.run > math.log1p(self._proof) or self._streak > 5 * self._proof)
            )
        return float(is_near and self._rng.random() > (LASTING_DROPOUT if features.doubt else DROPOUT))


def examples(route, drives, first):
    oracles = (
        Oracle(trial, SAME_ROUTE.get(route, route), PROOF[at % len(PROOF)]) for at, trial in zip(count(first), drives)
    )
    return [example for oracle in oracles for example in oracle.play()]


def pair_examples(data, descriptor, pair, seed):
    return examples(pair.route, real_routes.trials(data, pair, descriptor, seed), seed)


def hazard_examples(data, descriptor, scene, seed):
    return examples(scene, hazards.SCENES[scene][0](descriptor, seed, data), seed + 1)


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
    is_false, weights = ~is_right & ~is_inexact, {}
    # A false run that was never locked shows what holding one would look like.
    is_false_run = is_false & ~is_held & (features[:, Features._fields.index("run")] > 1.3)
    for ways, is_own, false, inexact, other in (
        (LOCKING, ~is_held, FALSE_LOCK, INEXACT_LOCK, 0),
        (HOLDING, is_held, FALSE_HOLD, INEXACT_HOLD, UNHELD * is_false_run),
    ):
        costs = np.where(is_own, np.select([is_false, is_inexact], [false, inexact], 1), other)
        used, sizes = costs > 0, Counter(routes[costs > 0])
        balance = np.array([max(FEWEST_VIEWS, sizes[each]) ** -0.5 for each in routes[used]])  # No route dominates.
        for way, found in regression(ways, features[used], is_right[used], costs[used] * balance).items():
            found["bias"] += math.log(false)
            weights[way] = {key: round(float(value), 2) + 0 for key, value in found.items()}
    return weights


def figures(data, descriptor, pair, seed, weights):
    calibration = Calibration(*(Features(**weights[each]) for each in Calibration._fields))
    with mock.patch.object(Calibration, "of", return_value=calibration):
        return accuracy.pair_figures(data, descriptor, pair, seed)


def main(data, *descriptors):
    data = Path(data)
    scenes = [(each, seed) for seed in FITTED_SEEDS["rendered"] for each in hazards.RENDERED]
    scenes += [(each, seed) for each in hazards.REAL for seed in FITTED_SEEDS.get(each, FITTED_SEEDS["pairs"][:1])]
    with ProcessPoolExecutor(None, multiprocessing.get_context("spawn"), trials.cache_descriptors) as pool:
        for descriptor in descriptors or ("hog", "fused"):
            jobs = [pool.submit(pair_examples, data, descriptor, p, s) for p in PAIRS for s in FITTED_SEEDS["pairs"]]
            jobs += [
                pool.submit(hazard_examples, data, descriptor, *each)
                for each in scenes
                if each[0] not in INDISTINGUISHABLE[descriptor]
            ]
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
