"""Our matcher against the published online ones, under stress, on the five pairs of docs/accuracy.md.

usage: python benchmarks/matchers.py DATA OUTPUT

DATA holds gardens_point/{day_left,day_right,night_right}, nordland/{summer,winter} and corridor/{ref,query}.
"""

import sys
from pathlib import Path

from reports import evaluate, print_table

PAIRS = {
    "day": ("gardens_point/day_right", "gardens_point/day_left", 3, 8),
    "night": ("gardens_point/day_right", "gardens_point/night_right", 3, 8),
    "cross": ("gardens_point/day_left", "gardens_point/night_right", 3, 8),
    "seasons": ("nordland/summer", "nordland/winter", 1, 5),
    "corridor": ("corridor/ref", "corridor/query", 2, 8),
}
BASELINES = ("nearest", "able", "svm", "seqslam", "bayes")
MATCHERS = ",".join(["dtw", *BASELINES, *(f"{name}:centred" for name in BASELINES)])


def main(data, output):
    output.mkdir(parents=True, exist_ok=True)
    results = {
        name: evaluate(
            *(output / f"{name}.html", data / first, data / second, "--truth", "aligned"),
            *("--tolerance", near, "--false-beyond", far, "--descriptor", "hog,dino", "--matcher", MATCHERS),
        )["stress"]
        for name, (first, second, near, far) in PAIRS.items()
    }
    print("\nRecall at 1% false, under stress:")
    print_table(results, "recall_at_99", with_mean=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
