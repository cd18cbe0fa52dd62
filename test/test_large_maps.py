"""Maps beyond one submap, and streets that resemble each other."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import assert_follows, new_views, restamped, run

from vpr_ros import Localizer, RouteMap
from vpr_ros.evaluation.bench import filler, workload
from vpr_ros.route import weakness
from vpr_ros.storage import editing
from vpr_ros.storage.file import MapFile
from vpr_ros.tracking import retrieval


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    images = (image for seed in range(20, 24) for image in workload.street(seed, (192, 144)))
    return workload.record(tmp_path_factory.mktemp("streets") / "a.vprmap", images)


@pytest.fixture(scope="module")
def large(streets, town, tmp_path_factory):
    """The town's street and another, with 6,000 keyframes between them."""
    path, donor = (
        town.record(tmp_path_factory.mktemp("large") / "a.vprmap", town.elsewhere, route="far"),
        MapFile.open(streets),
    )
    filler.append(path, donor, filler.spliced(donor, 0), 6000)
    return RouteMap.open(town.record(path, town.teach_run, append=True, route="main"))


def test_a_route_is_found_among_thousands_of_keyframes_and_again_after_a_jump_to_another(large, town, monkeypatch):
    monkeypatch.setattr(retrieval, "SCANNED", 2048)
    matches = run(Localizer(large), restamped([*town.night, *town.elsewhere]))
    assert_follows(matches[: len(town.night)], town.night, 0.75)
    assert_follows(matches[len(town.night) + 2 :], town.elsewhere[2:], 0.6)
    assert {match.route for match in matches[len(town.night) + 2 :] if match.is_tracking} == {"far"}


def test_the_lock_holds_from_submap_to_submap(large, town, monkeypatch):
    monkeypatch.setattr("vpr_ros.route.derived.SUBMAP", 40)
    monkeypatch.setattr("vpr_ros.route.derived.SMALLEST_SUBMAP", 20)
    large = RouteMap.open(large.path)
    assert_follows(run(Localizer(large), town.night), town.night, 0.8)
    submaps = [view.tracked.scores.view.submap.keyframes for view in new_views(Localizer(large), town.night)]
    assert (len(set(submaps)) > 2, submaps[-1].stop) == (True, len(large))


def test_an_alias_in_another_submap_is_ambiguous_until_it_is_linked(large, town, tmp_path, monkeypatch):
    monkeypatch.setattr(retrieval, "SCANNED", 1024)
    path = town.record(Path(shutil.copy(large.path, tmp_path)), town.teach_run, append=True, route="again")
    route_map = RouteMap.open(path)
    assert not any(m.is_tracking for start in (0, 40, 80) for m in run(Localizer(route_map), town.night[start:][:15]))
    first, again = (route_map.graph.order[route_map.graph.span(route)].tolist() for route in (2, 3))
    with editing.edited(path) as file:
        editing.replace_links(file, [(later, earlier, 3.0) for later, earlier in zip(again, first, strict=True)])
    assert_follows(run(Localizer(RouteMap.open(path)), town.night), town.night, 0.75)


def test_a_link_leads_into_another_submap(large, town, tmp_path):
    path, shots = Path(shutil.copy(large.path, tmp_path)), town.drive(np.arange(34, 58, 0.3))
    route_map = RouteMap.open(town.record(path, shots, append=True, route="onward"))
    main, onward = (route_map.graph.order[route_map.graph.span(route)] for route in (2, 3))
    gaps = np.abs(route_map.trajectory.poses[onward, None, 0] - route_map.trajectory.poses[main, 0])
    with editing.edited(path) as file:
        editing.replace_links(
            file,
            [(int(k), int(main[row.argmin()]), 3.0) for k, row in zip(onward, gaps, strict=True) if row.min() < 0.2],
        )
    matches = run(Localizer(RouteMap.open(path)), town.drive(np.arange(22, 54, 0.3), left=0.1))
    assert (all(match.is_tracking for match in matches[8:]), matches[-1].route) == (True, "onward")


def test_unmapped_streets_of_the_same_style_are_not_taken_for_mapped_ones(streets):
    shares = []
    for seed in range(8):
        localizer, images = Localizer(RouteMap.open(streets)), workload.street(seed, (192, 144))
        shares.append(np.mean([localizer.update(image, at / 10).is_tracking for at, image in enumerate(images)]))
    assert not any(shares), shares


@given(st.integers(0, 10_000), st.integers(2, 1500))
def test_the_chunked_scan_agrees_with_one_product(seed, count):
    rng = np.random.default_rng(seed)
    codes, queries = rng.integers(-127, 127, (count, 16), np.int8), rng.normal(size=(16, 9)).astype(np.float32)
    best = (codes @ queries).max(axis=1)
    assert retrieval.similarity({"hog": queries}, {"hog": codes}) == pytest.approx(
        best / best.std(), rel=1e-3, abs=1e-3
    )


def test_the_check_follows_a_look_alike_that_its_sample_meets(streets, town, tmp_path, monkeypatch):
    monkeypatch.setattr(weakness, "COMPARED", 200)
    path = town.record(tmp_path / "a.vprmap", town.teach_run[:120], frame=None)
    filler.append(path, donor := MapFile.open(streets), filler.spliced(donor, 0), 600)
    route_map = RouteMap.open(
        town.record(path, town.drive(np.arange(0, 24, 0.2), left=0.05), None, append=True, route="b")
    )
    found = weakness.weak_stretches(route_map, weakness.measure(route_map, range(0, len(route_map), weakness.BLOCK)))
    assert sum(each.last - each.first for each in found if each.kind == "look-alike" and each.last < 70) > 40


def test_the_benchmark_measures_a_small_map(vpr, monkeypatch):
    for name, value in {"ROUNDS": 1, "DRIVE_FRAMES": 60, "STREET_FRAMES": 60}.items():
        monkeypatch.setattr(workload, name, value)
    code, said, _ = vpr("bench", "growth", "--keyframes", 1000)
    assert (code, "1,000 keyframes: tracking" in said, "first lock" in said and "never" not in said) == (
        0,
        True,
        True,
    ), said


def test_the_help_needs_no_heavy_library():
    script = "import sys; from vpr_ros.cli.main import parser; parser().format_help(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"cv2", "scipy", "numpy"} & set(loaded)
