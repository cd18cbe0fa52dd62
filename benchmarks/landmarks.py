"""Johns and Yang's experiment: landmarks against retrieval with one image a scene (A) and with a growing pool (B).

usage: python benchmarks/landmarks.py PICTURE [SEED ...]

Twelve tours of a rendered street, whose furniture is rearranged after the 3rd and the 8th. The first two train.
"""

import sys

from vpr_ros import process

process.prepare()
import numpy as np
from matplotlib.figure import Figure
from tours import Tours

from vpr_ros.descriptors import keypoints
from vpr_ros.landmarks import words
from vpr_ros.landmarks.observation import observation_of
from vpr_ros.landmarks.recognizers import LandmarkRecognizer, Retrieval
from vpr_ros.landmarks.scene import Scene

SCENES, SPACING, JITTER = 100, 2.0, 0.3
TOURS, TRAINING, REARRANGED_AFTER = 12, 2, (3, 8)
RIGHT_WITHIN, SAME_PLACE = 1, 3  # Scenes.


def observed_tours(seed):
    world, rng, found = Tours(SCENES * SPACING, seed), np.random.default_rng(seed), []
    for number in range(TOURS):
        if number in REARRANGED_AFTER:
            world.rearrange()
        images = world.tour(SPACING * (0.5 + np.arange(SCENES)) + rng.uniform(-JITTER, JITTER, SCENES))
        found.append([keypoints.detect(image, words.KEYPOINTS) for image in images])
    vocabulary = words.Vocabulary.fit(found[0])
    return [[observation_of(each, vocabulary) for each in tour] for tour in found]


class Landmarks:
    def __init__(self, first):
        self._scenes = [Scene([image]) for image in first]

    def learn(self, scene, image):
        self._scenes[scene] = self._scenes[scene].with_observation(image)

    def recognizer(self):
        return LandmarkRecognizer(self._scenes.__getitem__, SCENES)


class Pools:
    def __init__(self, first):
        self._pools = [[image] for image in first]

    def learn(self, scene, image):
        self._pools[scene].append(image)

    def recognizer(self):
        return Retrieval(self._pools)


def never(_rankings):
    return []


def every_match(rankings):
    return [(ranking.best, image) for image, ranking in enumerate(rankings)]


def clear_matches(rankings):
    """For each scene the best image, of those that clearly show it."""
    rising = sorted(enumerate(rankings), key=lambda each: each[1].scores.max())
    return {ranking.best: image for image, ranking in rising if ranking.is_clear(SAME_PLACE)}.items()


def the_truth(_rankings):
    return enumerate(range(SCENES))


METHODS = {
    "landmarks": (Landmarks, clear_matches),
    "A": (Pools, never),
    "B": (Pools, every_match),
    "B, from clear matches": (Pools, clear_matches),
    "landmarks, told the truth": (Landmarks, the_truth),
    "B, told the truth": (Pools, the_truth),
}


def precisions(tours, memory, update_policy):
    for scene, image in enumerate(tours[1] if update_policy is not never else ()):
        memory.learn(scene, image)
    for tour in tours[TRAINING:]:
        rankings = list(map(memory.recognizer().rank, tour))
        yield np.mean([abs(ranking.best - scene) <= RIGHT_WITHIN for scene, ranking in enumerate(rankings)])
        for scene, image in update_policy(rankings):
            memory.learn(scene, tour[image])


def main(picture, *seeds):
    worlds, numbers = [observed_tours(int(seed)) for seed in seeds or (0, 1, 2)], range(TRAINING + 1, TOURS + 1)
    figure = Figure(figsize=(9, 4), constrained_layout=True)
    axes = figure.add_subplot(xlabel="tour (grey: the furniture is rearranged)", ylabel="precision", xticks=numbers)
    print(f"| errors in 100, at tour | {' | '.join(map(str, numbers))} |\n|{'---|' * (1 + len(numbers))}")
    for name, (memory, update_policy) in METHODS.items():
        means = np.mean([list(precisions(tours, memory(tours[0]), update_policy)) for tours in worlds], axis=0)
        print(f"| {name} | {' | '.join(f'{100 * (1 - each):.1f}' for each in means)} |", flush=True)
        axes.plot(numbers, means, "o-" if name in ("landmarks", "A", "B") else ":", label=name)
    for tour in REARRANGED_AFTER:
        axes.axvline(tour + 0.5, color="0.8", zorder=0)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
