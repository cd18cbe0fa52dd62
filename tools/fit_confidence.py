"""Fit the confidence of vpr_ros/tracking/calibration.py on the real routes of benchmarks/accuracy.py.

usage: python tools/fit_confidence.py DATA [SEEDS]

It prints the calibration that all routes give. Then it replays each route with a fit that left that route out, on other
seeds, beside the calibration in the source.
"""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
import accuracy
import numpy as np
import real_routes
import trials
from sklearn.linear_model import LogisticRegression

from vpr_ros import RouteMap
from vpr_ros.tracking import calibration

NAMES = {"hog": "WITH_HOG", "fused": "WITH_TOKENS"}
PAIRS = [each for pair in real_routes.PAIRS.values() for each in (pair, pair.swapped())]
ROUTES = sorted({pair.route for pair in PAIRS})
FIRST_FITTED_SEED = 1000


def examples(data, descriptor, pair, seed):
    """A row for each new view: its features, and whether its likeliest keyframe is not false."""
    rows = []
    for trial in real_routes.trials(data, pair, descriptor, seed):
        views = [each.new_view and each.new_view.tracked for each in trial.localizations()]
        beliefs = [view and view.window[-1].belief for view in views]
        best = [each.keyframes[each.probabilities.argmax()] if each else 0 for each in beliefs]
        holds = trial.errors(RouteMap.open(trial.map_path).ref_frames[best]) <= trial.tolerance[1]
        rows += [(*view.verification.features, each) for view, each in zip(views, holds, strict=True) if view]
    return np.array(rows)


def fitted(descriptor, rows):
    """The threshold that keeps a lock is a choice, and stays."""
    fit = LogisticRegression(C=100, max_iter=2000).fit(rows[:, :-1], rows[:, -1])
    weights = calibration.Features(*fit.coef_[0].round(2).tolist())
    return getattr(calibration, NAMES[descriptor])._replace(weights=weights, bias=round(float(fit.intercept_[0]), 2))


def figures(data, descriptor, pair, seed, tried):
    with mock.patch.object(calibration, NAMES[descriptor], tried):
        return accuracy.pair_figures(data, descriptor, pair, seed)


def main(data, seeds=3):
    data, seeds, report = Path(data), range(int(seeds)), []
    with ProcessPoolExecutor(None, multiprocessing.get_context("spawn"), trials.cache_descriptors) as pool:
        for descriptor, name in NAMES.items():
            jobs = [
                (pair.route, pool.submit(examples, data, descriptor, pair, FIRST_FITTED_SEED + seed))
                for pair in PAIRS
                for seed in seeds
            ]
            print(f"{name} = {fitted(descriptor, np.vstack([job.result() for _, job in jobs]))}", flush=True)
            for route in ROUTES:
                left_out = fitted(descriptor, np.vstack([job.result() for other, job in jobs if other != route]))
                for label, tried in {
                    "in the source": getattr(calibration, name),
                    "without this route": left_out,
                }.items():
                    runs = [
                        pool.submit(figures, data, descriptor, pair, seed, tried)
                        for pair in PAIRS
                        for seed in seeds
                        if pair.route == route
                    ]
                    recall, false, error = np.array(
                        [[run.result()[key] for key in ("recall", "false_share", "calibration")] for run in runs]
                    ).T
                    report.append(
                        [
                            f"`{descriptor}`",
                            route,
                            label,
                            f"{recall.mean():.2f} ({recall.min():.2f})",
                            f"{false.max():.3f}",
                            f"{error.max():.3f}",
                        ]
                    )
    accuracy.table(
        ["descriptor", "route", "calibration", "recall: mean (worst)", "worst false", "worst calibration error"], report
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
