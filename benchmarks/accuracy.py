"""Every figure of docs/accuracy.md, as Markdown tables.

DATA holds gardens_point/{day_left,day_right,night_right}, nordland/{summer,winter}, corridor/{ref,query},
lip6_outdoor/frames and indoor_loop/frames. DINOv2's tokens are cached in ~/.cache/vpr_ros/benchmarks.

With --check, the exit code is 1 unless the seeds show, with 95% confidence, that fewer than 15% of all seeds would
break a limit. That takes at least 19 seeds without a failure, so a few lucky ones cannot pass.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest import mock

from vpr_ros import process

process.prepare()
import numpy as np
import real_routes
import rendered_routes
import trials
from real_routes import PAIRS
from scipy.stats import beta

from vpr_ros.descriptors.grids import shifts_within
from vpr_ros.evaluation import metrics
from vpr_ros.evaluation.metrics import Outcomes

CONFIDENCE, MOST_FAILING = 0.95, 0.15
# What no seed may break: the mean recall over the pairs, the false share on any pair, and that of an unmapped street.
LEAST_RECALL, MOST_FALSE, MOST_FALSE_UNMAPPED = {"hog": 0.7, "fused": 0.85}, 0.05, 0.25
PARKED_MINUTES = 10

# Each part is switched off by replacing these names in vpr_ros.
ABLATIONS = {
    "shifts": {"descriptors.grids._corners": lambda most: tuple(0 * shifts_within(most).T + np.c_[list(most)])},
    "PCA whitening": {"route.appearance_model.DAMPED": 0},
    "the drive's running mean": {
        f"tracking.normalization.{name}": 1e9 for name in ("MAP_MEAN_WEIGHT", "LONGEST_MEMORY")
    },
    "shorter steps for views that overlap": {"tracking.motion_model.STAY_GROWTH": 0},
    "the pace": {"tracking.motion_model.PACE_SHARE": 0},
    "weighting a view by its novelty": {"tracking.observation_model.ALL_NEW": 1e-9},
    "the cost of crossing a gap": {"tracking.dtw.CROSS_GAP": 1},
    "a candidate's history": {"tracking.dtw.PROMISING": np.inf},
}


def is_reliably_met(is_met):
    """By the Clopper-Pearson bound on the share of all seeds that would fail."""
    passed = int(np.sum(is_met))
    return bool(passed and beta.ppf(CONFIDENCE, len(is_met) - passed + 1, passed) < MOST_FAILING)


def pair_figures(data, descriptor, pair, seed, without="", is_large=False):
    with ExitStack() as patches:
        for name, value in ABLATIONS.get(without, {}).items():
            patches.enter_context(mock.patch(f"vpr_ros.{name}", value))
        among = rendered_routes.large_map(data) if is_large else None
        drives = [trial.outcomes() for trial in real_routes.trials(data, pair, descriptor, seed, among)]
    whole = Outcomes.joined(drives)
    return {
        **metrics.figures(whole, period=0.1),
        "worst_drive": max(np.mean(each.is_false & each.is_tracking) for each in drives),
        "inexact": np.mean((~whole.is_false & (whole.errors > pair.tolerance[0]))[whole.is_tracking]),
    }


def unmapped_share(data, descriptor, towns, night, seed):
    among = None if towns else rendered_routes.large_map(data)
    return np.mean(rendered_routes.unmapped_street(descriptor, towns, seed, night, among).outcomes().is_tracking)


def parked_answers(data, descriptor, is_mapped, seed):
    """The different values of ~/index during the stop."""
    pair, stop = PAIRS["night"], 120 + np.random.default_rng(seed).integers(60)
    taught, driven = (real_routes.read(data / pair.route / each) for each in (pair.taught, pair.driven))
    path = trials.record(descriptor, enumerate(taught if is_mapped else taught[:80]))
    images = rendered_routes.parked(driven[stop - 20 : stop], seed, PARKED_MINUTES)
    trial = trials.Trial("parked", path, images, None, None, (0, 0), rate=30)
    return len(
        {each.match.index if each.match.is_tracking else -1 for each in list(trial.localizations())[20:]}
        - {-1 if not is_mapped else None}
    )


class Benchmark:
    """Each part prints its tables, and yields for each of its limits whether each seed met it."""

    def __init__(self, data, descriptors, seeds):
        self._data, self._descriptors, self._seeds = data, descriptors, seeds

    def routes(self):
        rows, worst = [], []
        for descriptor in self._descriptors:
            for label, pairs in {"": PAIRS.values(), ", swapped": [each.swapped() for each in PAIRS.values()]}.items():
                found, name = self._pairs(descriptor, pairs), f"`{descriptor}`{label}"
                recalls = np.vstack([found["recall"], found["recall"].mean(axis=0)])
                rows.append([name, *(f"{each.mean():.2f} ({each.min():.2f})" for each in recalls)])
                keys = "false_share", "worst_drive", "inexact", "calibration"
                worst.append(
                    [
                        name,
                        *(f"{found[key].max():.3f}" for key in keys),
                        f"{found['lock_frames'].max():g}",
                        f"{found['false_locks'].sum():.0f}",
                    ]
                )
                yield f"{name}: recall", recalls[-1] >= LEAST_RECALL.get(descriptor, 0)
                yield f"{name}: false locks", found["false_share"].max(axis=0) <= MOST_FALSE
        table(["recall: mean (worst seed)", *PAIRS, "mean"], rows)
        table(
            [
                "the worst pair and seed",
                "false",
                "false in one drive",
                "inexact",
                "calibration",
                "lock",
                "false frames in all",
            ],
            worst,
        )

    def ablations(self):
        found = {name: self._pairs("hog", PAIRS.values(), without=name) for name in ("nothing", *ABLATIONS)}
        rows = (
            [name, f"{each['recall'].mean():.2f}", f"{each['false_locks'].sum():.0f}"] for name, each in found.items()
        )
        table(["`hog` without", "recall", "false frames"], rows)
        return ()

    def large(self):
        found = {
            name: self._pairs("hog", PAIRS.values(), is_large=bool(at))
            for at, name in enumerate(("alone", "among 100,000"))
        }
        rows = (
            [
                name,
                *(f"{value:.2f}" for value in (*each["recall"].mean(axis=1), each["recall"].mean())),
                f"{each['false_locks'].sum():.0f}",
            ]
            for name, each in found.items()
        )
        table(["the route", *PAIRS, "mean", "false frames"], rows)
        return ()

    def town(self):
        found = [self._each_seed(partial(rendered_routes.town_figures, each)) for each in self._descriptors]
        rows = ([key, *(_range([seed[key] for seed in each]) for each in found)] for key in found[0][0])
        table(["", *(f"`{each}`" for each in self._descriptors)], rows)
        return ()

    def unmapped(self):
        sizes, rows = {"250": 1, "500": 2, "1,000": 4, "100,000": 0}, []
        for light, night in {"by day": False, "at night": True}.items():
            shares = np.array(
                [self._each_seed(partial(unmapped_share, self._data, "hog", each, night)) for each in sizes.values()]
            )
            rows.append([light, *(f"{each.mean():.1%} ({each.max():.1%})" for each in shares)])
            yield f"unmapped streets {light}", shares.max(axis=0) <= MOST_FALSE_UNMAPPED
        table(["false frames: mean (worst seed)", *sizes], rows)

    def parked(self):
        places = {"on the route": True, "off the map": False}
        counts = {
            name: self._each_seed(partial(parked_answers, self._data, "hog", each)) for name, each in places.items()
        }
        table(["parked", "answers, on the worst seed"], ([name, str(max(each))] for name, each in counts.items()))
        return ()

    def nodes(self):
        from through_nodes import matches_of

        pair = PAIRS["night"]
        taught, driven = (real_routes.read(self._data / pair.route / each) for each in (pair.taught, pair.driven))
        errors = np.abs(matches_of(taught, driven) - np.arange(len(driven)))
        table(
            ["the night pair", "right", "false"],
            [["through the nodes", f"{np.mean(errors <= 3):.1%}", f"{np.mean(errors > 8):.1%}"]],
        )
        return ()

    def _pairs(self, descriptor, pairs, **options):
        """For each figure, an array of pairs x seeds."""
        found = self._each_seed(*(partial(pair_figures, self._data, descriptor, pair, **options) for pair in pairs))
        values = {key: [np.inf if each[key] is None else each[key] for each in found] for key in found[0]}
        return {key: np.reshape(each, (-1, len(self._seeds))) for key, each in values.items()}

    def _each_seed(self, *jobs):
        # New processes each time, since they keep their maps, which an ablation changes.
        with ProcessPoolExecutor(None, multiprocessing.get_context("spawn"), trials.cache_descriptors) as pool:
            return [each.result() for each in [pool.submit(job, seed) for job in jobs for seed in self._seeds]]


PARTS = [name for name in vars(Benchmark) if not name.startswith("_")]


def table(headings, rows):
    lines = (f"| {' | '.join(row)} |" for row in rows)
    print(f"| {' | '.join(headings)} |", "|" + "---|" * len(headings), *lines, "", sep="\n", flush=True)


def _range(values):
    return f"{min(values):.3f} to {max(values):.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--descriptors", nargs="+", default=["hog", "fused"])
    parser.add_argument("--seeds", type=int, default=20, help="How many. Default: 20.")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    if missing := [each.route for each in PAIRS.values() if not (arguments.data / each.route).is_dir()]:
        parser.error(f"{arguments.data} has no folder {missing[0]}")
    if arguments.seeds < 1:
        parser.error("it takes at least one seed")
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    benchmark = Benchmark(arguments.data, arguments.descriptors, seeds)
    limits = dict(limit for part in arguments.parts for limit in getattr(benchmark, part)())
    if arguments.check:
        for name, is_met in limits.items():
            print(f"{'holds' if is_reliably_met(is_met) else 'FAILS'}: {name}, on {is_met.sum()} of {len(seeds)} seeds")
        raise SystemExit(not limits or not all(map(is_reliably_met, limits.values())))


if __name__ == "__main__":
    main()
