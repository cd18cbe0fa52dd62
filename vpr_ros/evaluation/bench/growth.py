"""How recording, opening and localizing grow with the map, beside the DTW paper's pipeline and a dense filter."""

from __future__ import annotations

import multiprocessing
import shutil
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from vpr_ros import images
from vpr_ros.arrays import Image
from vpr_ros.errors import VprError
from vpr_ros.evaluation.baselines import registry
from vpr_ros.evaluation.bench import filler, workload
from vpr_ros.evaluation.bench.workload import Row, Workload, milliseconds, peak_megabytes, settled_milliseconds
from vpr_ros.localizer import Localizer
from vpr_ros.route.route_map import RouteMap
from vpr_ros.storage.file import MapFile

PAPERS_KEYFRAMES, DENSE_FRAMES = 1000, 10
# For each size: how many times as fast as the paper's pipeline, while tracking and while searching.
TARGETS = {1000: ("4", ""), 100_000: ("3", ""), 1_000_000: ("2", "1")}


def rows(setup: Workload, sizes: Sequence[int]) -> Iterator[Row]:
    path = Path(shutil.copy(setup.small_map, setup.folder / "large.vprmap"))
    elsewhere = list(workload.street(workload.ELSEWHERE))
    for size in sorted(sizes):
        if (count := MapFile.open(path).count()) < size - PAPERS_KEYFRAMES / 10:
            yield _filled(setup, path, size - count)._replace(what=f"{size:,} keyframes: record")
        route_map, targets = RouteMap.open(path), TARGETS.get(size, ("", ""))
        drives = {"tracking": (setup.drive, workload.SETTLING), "searching": (2 * elsewhere, len(elsewhere))}
        for (state, drive), target in zip(drives.items(), targets, strict=True):
            yield Row(f"{size:,} keyframes: {state}", _against_the_paper(path, *drive), target and f"{target} times")
        yield Row(
            f"{size:,} keyframes: dense Bayes filter", _against_bayes(route_map, setup), "20 times" * (size == 100_000)
        )
        yield Row(f"{size:,} keyframes: first lock", _locking(route_map, setup))
        yield Row(f"{size:,} keyframes: open", _opening(path, setup), "2 s, 400 MB" * (size == 1_000_000))


def _filled(setup: Workload, path: Path, count: int) -> Row:
    donor_path = setup.folder / "donor.vprmap"
    if not donor_path.exists():
        workload.record(
            donor_path, (image for seed in workload.OTHERS for image in workload.street(seed, workload.SMALL))
        )
    donor, started = MapFile.open(donor_path), time.perf_counter()
    filler.append(path, donor, filler.spliced(donor, seed=count), count)
    return Row("", f"{1000 * (time.perf_counter() - started) / count:.2f} ms a keyframe, once described", "flat")


def _against_the_paper(path: Path, frames: Sequence[Image], settling: int) -> str:
    """The paper's is OpenCV's HOG with 32-pixel cells on the full frame, then the cosine with every keyframe."""
    if not hasattr(cv2, "HOGDescriptor"):
        ours = settled_milliseconds(Localizer(RouteMap.open(path)), frames, settling)
        return f"{ours:.2f} ms; OpenCV {cv2.__version__} has no HOGDescriptor for the paper's pipeline"
    hog = cv2.HOGDescriptor(workload.SIZE, (64, 64), (32, 32), (32, 32), 9)
    keyframes = np.random.default_rng(0).random((PAPERS_KEYFRAMES, hog.getDescriptorSize()), np.float32)

    def papers(image: Image, _stamp: float) -> object:
        vector = np.ravel(hog.compute(image))
        return (keyframes @ (vector / np.linalg.norm(vector))).argmax()

    rounds = [
        (settled_milliseconds(Localizer(RouteMap.open(path)), frames, settling), milliseconds(papers, frames[:100]))
        for _ in range(workload.ROUNDS)
    ]
    ours, theirs = np.min(rounds, axis=0)
    localizer = Localizer(RouteMap.open(path))
    locked = np.mean([localizer.update(image, at / 10).is_tracking for at, image in enumerate(frames)][settling:])
    return f"{ours:.2f} ms, {theirs / ours:.1f} times as fast as the paper's {theirs:.2f} ms; {locked:.0%} locked"


def _against_bayes(route_map: RouteMap, setup: Workload) -> str:
    localizer = Localizer(route_map)
    try:
        bayes = registry.build(["bayes"], route_map, localizer.settings)["bayes"]
    except VprError as error:
        return f"missing: {error}"
    theirs = milliseconds(lambda *frame: bayes.match(localizer.frontend.query(*frame)), setup.drive[:DENSE_FRAMES])
    return f"{theirs:.1f} ms, {theirs / workload.update_milliseconds(route_map, setup.drive):.1f} times ours"


def _locking(route_map: RouteMap, setup: Workload) -> str:
    localizer, times = Localizer(route_map), []
    for number, image in enumerate(setup.drive):
        started, match = time.perf_counter(), localizer.update(image, number / 10)
        times.append(1000 * (time.perf_counter() - started))
        if match.is_tracking and match.route == route_map.routes[0].name:
            return f"after {len(times)} frame(s), of which the slowest took {max(times):.0f} ms"
    return "never"


def _opening(path: Path, setup: Workload) -> str:
    files = [cv2.imencode(".jpg", image)[1].tobytes() for image in setup.drive]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:  # So that its memory is its own.
        seconds, megabytes = process.submit(_open_and_localize, path, files).result()
    return f"{seconds:.2f} s; {megabytes:.0f} MB resident after a drive"


def _open_and_localize(path: Path, files: list[bytes]) -> tuple[float, float]:
    started = time.perf_counter()
    localizer, seconds = Localizer(RouteMap.open(path)), time.perf_counter() - started
    for number, file in enumerate(files):
        localizer.update(images.decode(file), number / 10)
    return seconds, peak_megabytes(Path("/proc/self/status").read_text())
