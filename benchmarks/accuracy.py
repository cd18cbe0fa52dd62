"""Every figure of docs/accuracy.md, as Markdown tables.

DATA holds gardens_point/{day_left,day_right,night_right}, nordland/{summer,winter}, corridor/{ref,query},
lip6_outdoor/frames, indoor_loop/frames, aisles and hall. DINOv2's tokens are cached in ~/.cache/vpr_ros/benchmarks.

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
import hazards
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
LEAST_RECALL, MOST_FALSE, MOST_FALSE_UNMAPPED = {"hog": 0.65, "fused": 0.75}, 0.02, 0
PARKED_MINUTES = 10

# Each part is switched off by replacing these names in vpr_ros.
ABLATIONS = {
    "shifts": {"descriptors.grids._corners": lambda most: tuple(0 * shifts_within(most).T + np.c_[list(most)])},
    "PCA whitening": {"route.appearance_model.DAMPED": 0},
    "the drive's running mean": {f"tracking.tuning.{name}": 1e9 for name in ("MAP_MEAN_WEIGHT", "LONGEST_MEMORY")},
    "shorter steps for views that overlap": {"tracking.tuning.STAY_GROWTH": 0},
    "the pace": {"tracking.tuning.PACE_SHARE": 0},
    "weighting a view by its novelty": {"tracking.tuning.ALL_NEW": 1e-9},
    "the cost of crossing a gap": {"tracking.tuning.CROSS_GAP": 1},
    "a candidate's history": {"tracking.dtw.PROMISING": np.inf},
    "the cost of a jump without a cause": {"tracking.tuning.TELEPORT": 1},
    "the search near a lost lock": {"tracking.tuning.NEARBY_SHARE": 0},
    "keeping a lock through doubt": {"tracking.tuning.LONGEST_DOUBT": 1e-9},
    "holding by geometry alone": {"tracking.tuning.LEAST_INLIERS": 1},
    "points": {"route.structure.Structure._read": lambda *_: None},
    "the rarity of patches": {"tracking.verification.rarity_of": lambda *_: {}},
    "masking what stays put": {"frontend.static_mask.STATIC": 0},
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
    is_inexact = ~whole.is_false & (whole.errors > pair.tolerance[0])
    return {
        **metrics.figures(whole, period=0.1),
        "worst_drive": max(np.mean(each.is_false & each.is_tracking) for each in drives),
        "inexact": np.sum(is_inexact & whole.is_tracking) / max(1, whole.is_tracking.sum()),
    }


def hazard_counts(data, descriptor, seed):
    """For each scene, the frames that are tracked rightly, are on the route, and are false."""
    return [hazards.counts(scene(descriptor, seed, data)) for scene, _ in hazards.SCENES.values()]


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
        found = {}
        for descriptor in self._descriptors:
            for label, pairs in {"": PAIRS.values(), ", swapped": [each.swapped() for each in PAIRS.values()]}.items():
                each = found[name := f"`{descriptor}`{label}"] = self._pairs(descriptor, pairs)
                yield f"{name}: recall", each["recall"].mean(axis=0) >= LEAST_RECALL.get(descriptor, 0)
                yield f"{name}: false locks", each["false_share"].max(axis=0) <= MOST_FALSE
        route_tables(found)

    def hazards(self):
        scenes, cells = hazards.SCENES, []
        for descriptor in self._descriptors:
            found = self._each_seed(partial(hazard_counts, self._data, descriptor))
            right, on_route, false = np.transpose(found)
            recalls = np.divide(right, on_route, out=np.ones(right.shape), where=on_route > 0)
            for (name, (_, least)), recall, is_scored, wrong in zip(
                scenes.items(), recalls, on_route, false, strict=True
            ):
                yield f"`{descriptor}`: {name}", (recall >= least) & (wrong == 0)
                cells.append(f"{recall.mean():.2f} ({recall.min():.2f})" if is_scored.any() else "")
                cells.append(f"{wrong.sum()} on {np.count_nonzero(wrong)}" if wrong.any() else "0")
        columns = np.reshape(cells, (-1, len(scenes), 2)).swapaxes(0, 1)
        headings = (f"`{each}`: {what}" for each in self._descriptors for what in ("recall", "false frames on seeds"))
        table(["scene", *headings], ([name, *row.ravel()] for name, row in zip(scenes, columns, strict=True)))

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
        found = self._each_seed(*(partial(pair_figures, self._data, descriptor, pair, **options) for pair in pairs))
        return by_pair(found, len(self._seeds))

    def _each_seed(self, *jobs):
        # New processes each time, since they keep their maps, which an ablation changes.
        with ProcessPoolExecutor(None, multiprocessing.get_context("spawn"), trials.cache_descriptors) as pool:
            return [each.result() for each in [pool.submit(job, seed) for job in jobs for seed in self._seeds]]


PARTS = [name for name in vars(Benchmark) if not name.startswith("_")]


def by_pair(found, seeds):
    """For each figure, an array of pairs x seeds."""
    values = {key: [np.inf if each[key] is None else each[key] for each in found] for key in found[0]}
    return {key: np.reshape(each, (-1, seeds)) for key, each in values.items()}


def route_tables(found):
    rows, worst = [], []
    for name, each in found.items():
        recalls = np.vstack([each["recall"], each["recall"].mean(axis=0)])
        rows.append([name, *(f"{pair.mean():.2f} ({pair.min():.2f})" for pair in recalls)])
        shares = (f"{each[key].max():.3f}" for key in ("false_share", "worst_drive", "inexact", "calibration"))
        worst.append([name, *shares, f"{each['lock_frames'].max():g}", f"{each['false_locks'].sum():.0f}"])
    table(["recall: mean (worst seed)", *PAIRS, "mean"], rows)
    headings = "false", "false in one drive", "inexact", "calibration", "lock", "false frames in all"
    table(["the worst pair and seed", *headings], worst)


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
