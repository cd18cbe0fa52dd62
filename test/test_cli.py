"""The command line, on folders and videos."""

import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from scenes import read_csv, repainted, restamped, write_folder

from vpr_ros import RouteMap
from vpr_ros.cli.main import VERBS
from vpr_ros.settings import SourceSettings
from vpr_ros.sources.opening import open_source


@pytest.fixture(scope="module")
def day(town, tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("drives") / "day", town.teach_run[:80])


def test_map_then_localize(vpr, day, town, tmp_path):
    night = write_folder(tmp_path / "night", town.night[:40])
    (night / "30.png").write_bytes(b"half a file")
    assert vpr("map", day, "-o", tmp_path / "a.vprmap")[0] == 0
    code, said, warned = vpr("localize", tmp_path / "a.vprmap", night, "-o", tmp_path / "out.csv", "--fps", 5)
    rows = read_csv(tmp_path / "out.csv")
    assert (code, "40 frames (1 bad)" in said, "30.png" in warned) == (0, True, True)
    assert list(rows[0])[:6] == ["frame", "stamp", "index", "ref_frame", "confidence", "state"]
    assert list(rows[30].values())[:7] == ["30", "6.000000", "", "", "0.000000", "lost", "bad_frame"]
    assert (rows[-1]["state"], int(rows[-1]["ref_frame"])) == (
        "tracking",
        pytest.approx(town.night[39].along / 0.2, abs=3),
    )


def test_a_folder_is_read_in_natural_order_without_its_strays(tmp_path):
    names = ["Frame1.JPG", "frame2.png", "frame9.Bmp", "frame10.tiff", "frame100.webp"]
    for level, name in enumerate(names):
        (tmp_path / name).write_bytes(cv2.imencode(name.lower(), np.full((8, 8), 50 * level, np.uint8))[1].tobytes())
    for stray in ("._frame3.png", ".DS_Store", "notes.txt", "Thumbs.db"):
        (tmp_path / stray).write_text("stray")
    (tmp_path / "old.png").mkdir()
    assert [round(frame.images[0].mean() / 50) for frame in open_source(tmp_path, SourceSettings())] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("name", "codec"), [("a.AVI", "MJPG"), ("a.mp4", "mp4v")])
def test_a_video_has_its_own_times(vpr, map_path, town, tmp_path, name, codec):
    video = cv2.VideoWriter(str(tmp_path / name), cv2.VideoWriter_fourcc(*codec), 25, (320, 240))
    for shot in town.teach_run[:30]:
        video.write(shot.image)
    video.release()
    assert vpr("localize", map_path, tmp_path / name, "-o", tmp_path / "out.csv")[0] == 0
    rows = read_csv(tmp_path / "out.csv")
    assert [float(row["stamp"]) for row in rows] == pytest.approx(np.arange(30) / 25)
    assert int(rows[-1]["ref_frame"]) == pytest.approx(29, abs=2)


def test_a_map_is_replaced_or_continued_only_when_asked(vpr, day, tmp_path):
    path = tmp_path / "a.vprmap"
    vpr("map", day, "-o", path)
    keyframes = len(RouteMap.open(path))
    assert "--force" in vpr("map", day, "-o", path)[2]
    vpr("map", day, "-o", path, "--append", "--route", "back way")
    assert [route.name for route in RouteMap.open(path).routes] == ["route", "back way"]
    vpr("map", day, "-o", path, "--force")
    assert len(RouteMap.open(path)) == keyframes


def test_poses_from_a_file(vpr, day, town, tmp_path):
    lines = [f"{frame},{shot.pose.x},{shot.pose.y},{shot.pose.yaw}" for frame, shot in enumerate(town.teach_run[:80])]
    (tmp_path / "poses.csv").write_text("\n".join(["frame,x,y,yaw", *lines]))
    vpr("map", day, "-o", tmp_path / "a.vprmap", "--poses", tmp_path / "poses.csv", "--pose-frame", "site")
    route_map = RouteMap.open(tmp_path / "a.vprmap")
    assert route_map.trajectory.distances == pytest.approx(0.2 * route_map.ref_frames, abs=0.01)
    assert route_map.trajectory.frame_id(0, "map") == "site"

    (tmp_path / "tum.txt").write_text("1700000000 0 0 0 0 0 0 1\n")
    assert "same clock" in vpr("map", day, "-o", tmp_path / "b.vprmap", "--poses", tmp_path / "tum.txt")[2]
    assert not (tmp_path / "b.vprmap").exists()


def test_waypoints_are_added_listed_and_removed(vpr, map_path, tmp_path):
    path = shutil.copy(map_path, tmp_path)
    assert vpr("waypoint", path, "[bold]dock", 3)[0] == vpr("waypoint", path, "=1+1", 3)[0] == 1
    assert vpr("waypoint", path, "dock [b]$1$", 3)[0] == 0
    assert "dock [b]$1$: keyframe 3" in vpr("info", path)[1]
    assert "exists already" in vpr("waypoint", path, "kiosk", 5)[2]
    assert "not 9999" in vpr("waypoint", path, "far", 9999)[2]
    assert vpr("waypoint", path, "kiosk", "--remove")[0] == 0
    assert RouteMap.open(path).waypoints == {"dock [b]$1$": 3}


def test_describing_anew_keeps_everything_else(vpr, map_path, route_map, tmp_path):
    assert vpr("map", map_path, "-o", tmp_path / "new.vprmap")[0] == 0
    new = RouteMap.open(tmp_path / "new.vprmap")
    assert (new.routes, new.waypoints) == (route_map.routes, route_map.waypoints)
    assert np.array_equal(new.ref_frames, route_map.ref_frames)
    assert np.array_equal(new.trajectory.poses, route_map.trajectory.poses)


def test_check_finds_each_kind_of_weakness_and_none_on_a_good_route(vpr, map_path, town, tmp_path):
    assert "no weak stretch" in vpr("check", map_path, "-o", tmp_path / "good.png")[1]

    def bare(image):
        return np.vstack([np.full((222, 320, 3), 140, np.uint8), cv2.resize(image[100:140], (320, 18))])

    lesson, other = town.teach_run[::2], town.elsewhere[::2]
    shots = [
        *lesson[:50],
        *repainted(lesson[50:70], lambda image: image // 5),
        *lesson[70:],
        *repainted(other[:9], bare),
        *other[9:],
        *lesson[10:30],
    ]
    path = town.record(tmp_path / "$weak$.vprmap", restamped(shots), frame=None)
    code, said, _ = vpr("check", path, "-o", tmp_path / "weak.png")
    frames = RouteMap.open(path).ref_frames
    found = [(line.split()[0], *frames[list(map(int, line.split()[2].split("-")))]) for line in said.splitlines()[1:-1]]
    for kind, *ends in [
        ("look-alike", 10, 29),
        ("dark", 50, 69),
        ("gap", 99, 100),
        ("featureless", 100, 108),
        ("look-alike", 150, 169),
    ]:
        assert any(each[0] == kind and each[1:] == pytest.approx(ends, abs=4) for each in found), (kind, found)
    assert code == 0
    assert cv2.imread(str(tmp_path / "weak.png")).std() > 10


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("map {tmp}/nothing -o {tmp}/a.vprmap", "No such file"),
        ("map {tmp} -o {tmp}/a.vprmap", "no images"),
        ("map {day}/0.png -o {tmp}/a.vprmap", "single image"),
        ("map {day} -o {tmp}/missing/a.vprmap", "folder is missing"),
        ("map {day} -o {tmp}", "is a folder"),
        ("map {day} -o {day}/0.png --force", "will not write over"),
        ("map {day} -o {tmp}/a.vprmap --descriptor surf", "descriptor must be"),
        ("map {day} -o {tmp}/a.vprmap --fps 0", "fps must be between"),
        ("map {day} -o {tmp}/a.vprmap --force --append", "both"),
        ("map {day} -o {tmp}/a.vprmap --ignore {tmp}/mask.png", "mask"),
        ("map {day} -o {tmp}/a.vprmap --topic /image", "not a bag"),
        ("map {map} -o {map} --force", "will not write over"),
        ("map {day}", "required"),
        ("localize {map} {day} -o {map}", "will not write over"),
        ("localize {day} {map}", "cannot open the map"),
        ("localize {map} {day} -o {tmp}/missing/out.csv", "folder is missing"),
        ("check {map} -o {tmp}/a.doc", "picture must be"),
        ("fly", "invalid choice"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(vpr, day, map_path, tmp_path, command, cause):
    code, said, error = vpr(*command.format(tmp=tmp_path, day=day, map=map_path).split())
    assert (bool(code), said, error.count("\n")) == (True, "", 1)
    assert cause in error
    assert not list(tmp_path.iterdir())


def test_a_recording_with_nothing_to_see_is_an_error(vpr, town, tmp_path):
    black = write_folder(tmp_path / "black", repainted(town.teach_run[:3], np.zeros_like))
    code, _, error = vpr("map", black, "-o", tmp_path / "a.vprmap")
    assert (code, "black, covered or blank" in error, (tmp_path / "a.vprmap").exists()) == (1, True, False)


@pytest.mark.parametrize("verb", [verb.__name__.rpartition(".")[2] for verb in VERBS])
def test_each_help_has_an_example(vpr, verb):
    assert f"examples:\n  vpr {verb}" in vpr(verb, "--help")[1]


def test_the_help_needs_no_opencv():
    script = "import sys; from vpr_ros.cli.main import parser; parser().format_help(); sys.exit('cv2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
