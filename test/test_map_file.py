"""Recording, and what a map file survives."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from scenes import assert_follows, blocked, noisy, repainted, restamped, run

from vpr_ros import Localizer, MapError, Mapper, MapperSettings, RouteMap
from vpr_ros.descriptors import hog
from vpr_ros.geometry import dense
from vpr_ros.geometry.pose_fit import fit_pose
from vpr_ros.landmarks.map_scenes import MapScenes
from vpr_ros.route import derived

RECORDER = """
import sys, time, cv2, numpy as np
from vpr_ros import Mapper
mapper, rng = Mapper(sys.argv[1]), np.random.default_rng(0)
for frame in range(10**6):
    mapper.add(cv2.resize(rng.integers(0, 255, (12, 16), np.uint8), (160, 120)), frame / 100)
    print(mapper.keyframes, time.time(), flush=True)
    time.sleep(0.01)
"""


def test_standing_and_blind_frames_add_no_keyframes(town, tmp_path):
    rng, scene = np.random.default_rng(0), town.teach_run[60].image
    with Mapper(tmp_path / "a.vprmap") as mapper:
        for shot in town.teach_run[:61]:
            mapper.add(shot.image, shot.stamp)
        standing = [scene] * 30 + [blocked(scene, at, 0.25) for at in np.arange(-0.25, 1, 0.02)]
        blind = [np.full_like(scene, level) for level in (0, 8, 255)]
        assert {mapper.add(noisy(image, rng), 8.0) for image in standing + blind} == {None}
        assert mapper.keyframes > 20


def test_a_robot_that_fills_most_of_the_view_still_gets_its_route(town, tmp_path):
    shots = town.drive(np.arange(0, 15, 0.05), rate=30)
    arm = blocked(shots[0].image, 0, 0.55)[:, :176]
    path = town.record(tmp_path / "a.vprmap", repainted(shots, lambda image: np.hstack([arm, image[:, 176:]])))
    assert np.diff(RouteMap.open(path).ref_frames, append=len(shots)).max() * 0.05 < 2.5


@pytest.mark.parametrize("seconds", [0.0, 0.7, 2.6])
def test_a_killed_recorder_leaves_all_but_the_last_two_seconds(tmp_path, seconds):
    with subprocess.Popen([sys.executable, "-c", RECORDER, tmp_path / "a.vprmap"], stdout=subprocess.PIPE) as recorder:
        lines = [recorder.stdout.readline()]
        time.sleep(seconds)
        recorder.kill()
        killed = time.time()
        lines += recorder.stdout.readlines()
    due = max((int(count) for count, at in map(bytes.split, lines) if float(at) < killed - 2), default=1)
    assert len(RouteMap.open(tmp_path / "a.vprmap")) >= due


def test_a_kill_in_the_middle_of_a_commit_is_rolled_back(map_path, route_map, tmp_path):
    path = Path(shutil.copy(map_path, tmp_path))
    script = (
        "db = sqlite3.connect(sys.argv[1]); db.execute('PRAGMA cache_size = 1'); db.execute('DELETE FROM appearances')"
    )
    subprocess.run([sys.executable, "-c", f"import os, sqlite3, sys; {script}; os._exit(0)", path], check=True)
    assert Path(f"{path}-journal").stat().st_size
    assert RouteMap.open(path).submap_of(0).grids(np.array([7]))["hog"] == pytest.approx(
        route_map.submap_of(0).grids(np.array([7]))["hog"], abs=1e-6
    )


def test_localizing_leaves_the_map_alone_and_needs_no_write_access(map_path, town, tmp_path):
    path = Path(shutil.copy(map_path, tmp_path))
    path.chmod(0o444)
    tmp_path.chmod(0o555)
    assert run(Localizer(RouteMap.open(path)), town.night[:20])[-1].is_tracking
    assert path.read_bytes() == map_path.read_bytes()
    assert list(tmp_path.iterdir()) == [path]
    tmp_path.chmod(0o755)


def test_a_map_is_replaced_only_when_asked_and_only_by_a_keyframe(map_path, town, tmp_path):
    path = Path(shutil.copy(map_path, tmp_path))
    with pytest.raises(MapError, match="exists"):
        Mapper(path)
    town.record(path, repainted(town.teach_run[:5], np.zeros_like), overwrite=True)
    assert path.read_bytes() == map_path.read_bytes()
    assert len(RouteMap.open(town.record(path, town.teach_run[:1], overwrite=True))) == 1


@pytest.mark.parametrize("second", [{"append": True}, {"overwrite": True}])
def test_a_second_writer_is_refused(town, tmp_path, second):
    with Mapper(tmp_path / "a.vprmap") as first:
        first.add(town.teach_run[0].image, 0)
        with pytest.raises(MapError, match="another program"):
            Mapper(tmp_path / "a.vprmap", MapperSettings(**second))
    Mapper(tmp_path / "a.vprmap", MapperSettings(**second)).close()


def test_two_recorders_that_start_on_one_new_path_do_not_destroy_each_other(town, tmp_path):
    first, second = Mapper(tmp_path / "a.vprmap"), Mapper(tmp_path / "a.vprmap")
    first.add(town.teach_run[0].image, 0)
    with pytest.raises(MapError, match="another recorder"):
        second.add(town.teach_run[9].image, 0)
    first.close()
    assert os.listdir(tmp_path) == ["a.vprmap"]


def test_appending_with_another_descriptor_is_refused(map_path, tmp_path):
    with pytest.raises(MapError, match="described with hog"):
        Mapper(shutil.copy(map_path, tmp_path), MapperSettings(append=True, descriptor="fused"))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda _: b"", "empty"),
        (lambda data: data[:50], "truncated"),
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: data[:-100], "truncated"),
        (lambda _: b"frame,index\n" * 50, "not a vpr_ros map"),
        (lambda data: data[:68] + bytes(4) + data[72:], "not a vpr_ros map"),
        (lambda data: data[:60] + (99).to_bytes(4, "big") + data[64:], "newer format 99"),
        (None, "No such file"),
    ],
)
def test_a_bad_file_gets_one_line_with_the_cause(map_path, tmp_path, spoil, cause):
    if spoil:
        (tmp_path / "bad.vprmap").write_bytes(spoil(map_path.read_bytes()))
    with pytest.raises(MapError, match=cause) as raised:
        RouteMap.open(tmp_path / "bad.vprmap")
    assert "\n" not in str(raised.value)


def test_a_map_of_format_1_opens_whole(town):
    """This file must never be written again: it stands for the maps that users have."""
    route_map = RouteMap.open(Path(__file__).parent / "maps" / "format_1.vprmap")
    assert [(route.name, str(route.frame)) for route in route_map.routes] == [("street", "map"), ("yard", "None")]
    assert (len(route_map), route_map.waypoints, route_map.pictures(0)[0].shape) == (17, {"door": 5}, (72, 96, 3))
    assert_follows(run(Localizer(route_map), town.teach_run[5:65]), town.teach_run[5:65], 0.7)


def test_a_map_of_format_2_opens_whole(town):
    """Nor must this one."""
    route_map = RouteMap.open(Path(__file__).parent / "maps" / "format_2.vprmap")
    assert (len(route_map), len(route_map.graph.links), len(route_map.learned)) == (21, 4, 13)
    assert [drive[:2] for drive in route_map.file.drives()] == [(1, "a drive")]
    scenes, shots = MapScenes(route_map.file), town.teach_run[5:45]
    assert (len(scenes.learned(8)), scenes.at(8).score(scenes.observation(route_map.pictures(8)[0])) > 0.3) == (2, True)
    assert_follows(run(Localizer(route_map), shots), shots, 0.7)


@pytest.mark.parametrize(("name", "frames_apart"), [("format_1", 5), ("format_2", 4)])
def test_a_released_map_gains_points_from_its_pictures(town, name, frames_apart):
    route_map = RouteMap.open(Path(__file__).parent / "maps" / f"{name}.vprmap")
    points, camera = route_map.structure.points(8), route_map.structure.camera
    views = town.teach_run[8 * frames_apart + 1], town.elsewhere[30]
    here, elsewhere = (fit_pose(points, dense.describe(hog.thumbnail(each.image)), camera) for each in views)
    assert here.inliers > 0.4 > 0.1 > elsewhere.inliers
    assert here.ahead == pytest.approx(1 / frames_apart, abs=0.15)


def test_damaged_pictures_cost_only_the_points_and_the_check_reports_them(vpr, map_path, town, tmp_path):
    with sqlite3.connect(path := shutil.copy(map_path, tmp_path)) as db:
        db.execute("UPDATE pictures SET jpeg = x'00' WHERE keyframe % 3 = 0")
    assert_follows(run(Localizer(RouteMap.open(path)), town.teach_run), town.teach_run, 0.9)
    assert "damaged" in vpr("check", path)[2]


def test_what_is_derived_is_rebuilt_in_memory(map_path, route_map, town, tmp_path):
    path = shutil.copy(map_path, tmp_path)
    with sqlite3.connect(path) as db:
        db.execute("DELETE FROM derived")
    rebuilt, stored = (run(Localizer(each), town.night[:30]) for each in (RouteMap.open(path), route_map))
    assert [m.index for m in rebuilt] == [m.index for m in stored]


def test_learned_appearances_are_rebuilt_if_only_their_derived_row_is_missing(tmp_path):
    path = shutil.copyfile(Path(__file__).parent / "maps" / "format_2.vprmap", tmp_path / "a.vprmap")
    Mapper(path, MapperSettings(append=True)).close()
    with sqlite3.connect(path) as db:
        db.execute("DELETE FROM derived WHERE name = 'learned'")
    assert len(RouteMap.open(path).learned) == 13


def test_a_map_that_outgrows_its_codebook_and_one_search_still_localizes(town, tmp_path, monkeypatch):
    monkeypatch.setattr(derived, "LARGE", 50)
    monkeypatch.setattr("vpr_ros.tracking.retrieval.SCANNED", 64)
    path = town.record(tmp_path / "a.vprmap", restamped(town.elsewhere), route="other")
    town.record(path, town.teach_run, append=True, route="main")
    assert_follows(run(Localizer(RouteMap.open(path)), town.night), town.night, 0.8)
