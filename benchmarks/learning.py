"""What learning gains on real routes, what wrong updates cost, and how a map grows over 50 rendered tours.

usage: python benchmarks/learning.py DATA OUTPUT

DATA holds gardens_point/{day_left,day_right,night_right} and lip6_outdoor/frames.
"""

import shutil
import sys
import time
from contextlib import closing, redirect_stdout
from pathlib import Path

from vpr_ros import process

process.prepare()
import cv2
import numpy as np
from reports import evaluate
from tours import Tours

from vpr_ros import Localizer, Mapper, MapperSettings, RouteMap
from vpr_ros.learning.selection import UpdateSelector
from vpr_ros.learning.updater import MapUpdater
from vpr_ros.sources.source import visible_files

SINGLE_IMAGES = "landmarks,retrieval,retrieval:pool"
LIP6_LAPS = (460, 926)
WRONG_SHARE, SEEDS, TOURS = 0.1, 3, 50


def record(path, images):
    with Mapper(path, MapperSettings(overwrite=True)) as mapper:
        for frame, image in enumerate(images):
            mapper.add(image, frame / 10)
    return path


def learn(path, images, wrong_share=0.0):
    """Wrong updates are forced past every check: each goes to a random keyframe."""
    localizer, rng = Localizer(RouteMap.open(path)), np.random.default_rng(0)
    selector, chosen = UpdateSelector(localizer.map), {}
    for frame, image in enumerate(images):
        view = localizer.localize(localizer.frontend.query(image, frame / 10)).new_view
        chosen.update({update.keyframe: update for update in selector.after(view)})
    chosen.update({update.keyframe: update for update in selector.rest()})
    wrong = rng.permutation(list(chosen))[: round(wrong_share * len(chosen))].tolist()
    swaps = dict(zip(wrong, [*wrong[1:], *wrong[:1]], strict=True))
    with closing(MapUpdater(path, localizer.map.file.identity(), "benchmark")) as updater:
        for keyframe, update in chosen.items():
            updater.add(update._replace(keyframe=swaps.get(keyframe, keyframe)))
        updater.save()
    return path


def read(folder):
    return [cv2.imread(str(file)) for file in visible_files(folder)]


def part(folder, frames, output):
    """Some frames as a recording of their own."""
    output.mkdir(exist_ok=True)
    for file in visible_files(folder)[frames]:
        shutil.copy(file, output)
    return output


def report(title, path, drive, *options, seeds=SEEDS):
    with redirect_stdout(sys.stderr):
        runs = [evaluate(path.with_suffix(".html"), path, drive, "--seed", seed, *options) for seed in range(seeds)]
    for at, plain in enumerate(runs[0]["recording"]):
        if plain["descriptor"] != "control":
            recall, false = np.mean([[run["stress"][at][key] for key in ("recall", "false_locks")] for run in runs], 0)
            print(
                f"{title}, {plain['matcher']}: right {plain['right']:.2f}, recall {plain['recall']:.2f}, "
                f"{plain['false_locks']} false; under stress {recall:.3f}, {false:.1f} false",
                flush=True,
            )


def gardens_point(folder, output):
    day, night, aligned = read(folder / "day_right"), folder / "night_right", ("--truth", "aligned")
    bare = record(output / "bare.vprmap", read(folder / "day_left"))
    learned, spoiled, half = (Path(shutil.copy(bare, output / f"{name}.vprmap")) for name in ("all", "wrong", "half"))
    report("not learned", bare, night, *aligned)
    report("learned", learn(learned, day), night, *aligned)
    report("learned, with wrong updates", learn(spoiled, day, WRONG_SHARE), night, *aligned)
    second_half = part(night, slice(100, None), output / "second_half")
    (truth := output / "half.csv").write_text("frame,ref_frame\n" + "".join(f"{at},{100 + at}\n" for at in range(100)))
    for title, path in {"not learned": bare, "first half learned": learn(half, day[:100]), "learned": learned}.items():
        report(f"second half, {title}", path, second_half, "--truth", truth)
    report("single images", learned, night, *aligned, "--matcher", SINGLE_IMAGES, seeds=1)


def lip6(folder, output):
    images, (second, third) = read(folder), LIP6_LAPS
    path = learn(record(output / "lip6.vprmap", images[:second]), images[second:third])
    drive, options = part(folder, slice(third, None), output / "third_lap"), ("--truth", "aligned", "--tolerance", 12)
    report("lip6", path, drive, *options, "--matcher", f"dtw,{SINGLE_IMAGES}", seeds=1)


def growth(output):
    """The recording is the first tour."""
    world, distances = Tours(40, seed=0), np.arange(0, 40, 0.4)
    path = record(output / "tours.vprmap", world.tour(distances))
    for tour in range(2, TOURS + 1):
        if tour % 10 == 0:
            world.rearrange()
        learn(path, world.tour(distances + 0.1 * (tour % 4)))
        if tour == 2:
            early, drive = Path(shutil.copy(path, output / "two.vprmap")), world.tour(distances)
    maps = {early: drive, path: world.tour(distances)}
    times = np.min([[seconds(*each) for each in maps.items()] for _ in range(5)], axis=0)
    size = path.stat().st_size / early.stat().st_size
    print(f"after {TOURS} tours, against 2: {size:.2f} times the size, {times[1] / times[0]:.2f} times the time")


def seconds(path, images):
    localizer, started = Localizer(RouteMap.open(path)), time.perf_counter()
    for frame, image in enumerate(images):
        localizer.update(image, frame / 10)
    return time.perf_counter() - started


def main(data, output):
    output.mkdir(parents=True, exist_ok=True)
    gardens_point(data / "gardens_point", output)
    lip6(data / "lip6_outdoor" / "frames", output)
    growth(output)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
