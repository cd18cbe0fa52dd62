"""Bags, through the command line."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from bags import BagWriter
from scenes import read_csv

from vpr_ros import Pose, RouteMap
from vpr_ros.settings import SourceSettings
from vpr_ros.sources.bag_reader import BagReader
from vpr_ros.sources.opening import open_source

KINDS = {"mcap": "drive", "sqlite3": "drive", "ros1": "drive.bag"}


@pytest.mark.parametrize("kind", KINDS)
def test_the_only_camera_is_taken_and_a_bad_frame_keeps_its_row(vpr, map_path, town, tmp_path, kind):
    with BagWriter(tmp_path / KINDS[kind], kind) as bag:
        for frame, shot in enumerate(town.night[:30]):
            bag.image("/cam/image", shot.stamp, shot.image, "h264" if frame == 20 else "bgr8")
            bag.image("/cam/depth", shot.stamp, np.zeros((4, 4), np.uint16), "16UC1")
    code, said, warned = vpr("localize", map_path, bag.path, "-o", tmp_path / "out.csv")
    rows = read_csv(tmp_path / "out.csv")
    assert (code, "30 frames (1 bad)" in said, "frame 20" in warned and "h264" in warned) == (0, True, True)
    assert [float(row["stamp"]) for row in rows] == pytest.approx([shot.stamp for shot in town.night[:30]])
    assert [row["state"] for row in rows[19:22]] == ["tracking", "lost", "tracking"]
    assert "holds depth images" in vpr("localize", map_path, bag.path, "--topic", "cam/depth")[2]


@pytest.mark.parametrize("kind", ["mcap", "sqlite3"])
def test_a_bag_without_its_metadata_or_named_by_one_file_is_read(town, tmp_path, kind):
    with BagWriter(tmp_path / "drive", kind) as bag:
        bag.image("/image", 1.0, town.teach_run[0].image)
    (bag.path / "metadata.yaml").unlink()
    for path in (bag.path, *bag.path.iterdir()):
        (frame,) = open_source(path, SourceSettings())
        assert np.array_equal(frame.images[0], town.teach_run[0].image)


@pytest.mark.parametrize("name", ["a.bag", "a.mcap", "a.db3"])
def test_a_damaged_bag_is_one_line(vpr, tmp_path, name):
    (tmp_path / name).write_bytes(b"not a bag" * 30)
    code, _, error = vpr("map", tmp_path / name, "-o", tmp_path / "a.vprmap")
    assert (code, error.count("\n"), "cannot read the bag" in error) == (1, 1, True)


@pytest.mark.parametrize("ending", [b"", bytes(5000)])
@pytest.mark.parametrize("kind", ["mcap", "mcap:zstd", "sqlite3", "ros1", "ros1:lz4"])
def test_a_bag_cut_off_by_a_power_loss_gives_the_frames_that_it_has(vpr, map_path, town, tmp_path, kind, ending):
    with BagWriter(tmp_path / ("a.bag" if "ros1" in kind else "a"), *kind.split(":")) as bag:
        for shot in town.teach_run[:40]:
            bag.image("/image", shot.stamp, shot.image)
    file = bag.path if bag.path.is_file() else max(bag.path.iterdir(), key=lambda each: each.stat().st_size)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4] + ending)
    code, _, error = vpr("localize", map_path, bag.path, "-o", tmp_path / "out.csv")
    rows = read_csv(tmp_path / "out.csv")
    assert (code, "cut off" in error) == (0, True)
    assert 24 <= len(rows) <= 30
    assert [float(row["stamp"]) for row in rows] == pytest.approx([shot.stamp for shot in town.teach_run[: len(rows)]])
    assert rows[-2]["state"] == "tracking"


def test_what_a_killed_recorder_left_in_its_write_ahead_log_is_read(vpr, town, tmp_path):
    with BagWriter(tmp_path / "a", "sqlite3") as bag:
        bag.image("/image", 1.0, town.teach_run[0].image)
    (bag.path / "metadata.yaml").unlink()
    more = "INSERT INTO messages (topic_id, timestamp, data) SELECT topic_id, timestamp + 1, data FROM messages"
    script = f"db = sqlite3.connect(sys.argv[1]); db.executescript('PRAGMA journal_mode = WAL; {more}'); os._exit(0)"
    subprocess.run([sys.executable, "-c", f"import os, sqlite3, sys; {script}", *bag.path.glob("*.db3")], check=True)
    assert "from 2 frames" in vpr("map", bag.path, "-o", tmp_path / "a.vprmap")[1]


def test_the_good_parts_of_a_split_bag_are_read_and_the_others_are_named(vpr, town, tmp_path):
    with BagWriter(tmp_path / "a") as bag:
        bag.image("/image", 1.0, town.teach_run[0].image)
    next(bag.path.glob("*.mcap")).rename(bag.path / "a_2.mcap")
    for name in ("a_0.mcap", "a_1.mcap.zstd"):
        (bag.path / name).touch()
    code, said, error = vpr("map", bag.path, "-o", tmp_path / "a.vprmap")
    assert (code, "from 1 frames" in said, error.count("warning"), "a_1.mcap.zstd" in error) == (0, True, 3, True)


def test_a_real_ros_1_bag_without_its_index(data, tmp_path):
    whole = data / "bags" / "kapture_t265" / "trimmed_locoffice.bag"
    (cut := tmp_path / "a.bag.active").write_bytes(whole.read_bytes()[:-2000])
    assert BagReader(cut).topics == BagReader(whole).topics


def test_several_cameras_are_listed_and_can_be_used_together(vpr, town, tmp_path):
    with BagWriter(tmp_path / "drive") as bag:
        for frame, shot in enumerate(town.teach_run[:60]):
            bag.image("/front", shot.stamp, shot.image)
            if not 30 <= frame < 33:
                bag.image("/rear", shot.stamp + 0.02, town.teach_run[-1 - frame].image)
    path, both = tmp_path / "two.vprmap", ("--topic", "/front", "--topic", "/rear")
    assert "/front, /rear" in vpr("map", bag.path, "-o", path)[2]
    assert vpr("map", bag.path, "-o", path, *both)[0] == 0
    assert "2 camera(s)" in vpr("localize", path, bag.path, "--topic", "/front")[2]
    assert vpr("localize", path, bag.path, "-o", tmp_path / "out.csv", *both, "--slop", 0.05)[0] == 0
    rows = read_csv(tmp_path / "out.csv")
    assert [int(row["frame"]) for row in rows if row["reason"] == "bad_frame"] == [30, 31, 32]
    assert sum(row["state"] == "tracking" and abs(int(row["ref_frame"]) - int(row["frame"])) < 3 for row in rows) > 50


@pytest.mark.parametrize("bag_kind", ["mcap", "ros1"])
@pytest.mark.parametrize(
    ("kind", "frame"),
    [
        ("nav_msgs/Odometry", "odom (of one recording)"),
        ("geometry_msgs/PoseStamped", "map"),
        ("geometry_msgs/PoseWithCovarianceStamped", "map"),
        ("sensor_msgs/NavSatFix", "GPS, datum 45."),
        ("tf2_msgs/TFMessage", "map"),
    ],
)
def test_poses_of_every_kind(vpr, town, tmp_path, bag_kind, kind, frame):
    topic = "/tf" if "TF" in kind else "/where"
    with BagWriter(tmp_path / KINDS[bag_kind], bag_kind) as bag:
        for shot in town.teach_run[:30]:
            bag.image("/image", shot.stamp, shot.image)
            if "TF" in kind:
                bag.pose(topic, shot.stamp - 0.04, Pose(), kind, "map")
            at = shot.stamp - 0.03
            bag.pose(topic, at, Pose(x=2 * (at - 0.97)), kind, "odom" if "TF" in kind or "Odom" in kind else "map")
    assert vpr("map", bag.path, "-o", tmp_path / "a.vprmap", "--poses", topic)[::2] == (0, "")
    route_map = RouteMap.open(tmp_path / "a.vprmap")
    assert route_map.trajectory.poses[:, 0] == pytest.approx(2 * (route_map.stamps - 0.97), abs=0.01)
    assert f"poses in {frame}" in vpr("info", tmp_path / "a.vprmap")[1]


def test_odometry_from_the_bag_coasts(vpr, map_path, town, tmp_path):
    with BagWriter(tmp_path / "drive") as bag:
        for frame, shot in enumerate(town.teach_run[:30]):
            bag.image("/image", shot.stamp, shot.image * (frame < 25))
            bag.pose("/odom", shot.stamp, shot.pose, "nav_msgs/Odometry", "odom")
    vpr("localize", map_path, bag.path, "-o", tmp_path / "out.csv", "--odometry", "/odom")
    last = read_csv(tmp_path / "out.csv")[-1]
    assert (last["reason"], float(last["distance"])) == ("coasting", pytest.approx(5.8, abs=0.3))
    assert "which has: /odom" in vpr("localize", map_path, bag.path, "--odometry", "/wheels")[2]


@pytest.mark.parametrize(
    ("path", "topic", "frames", "size"),
    [
        ("kapture_t265/trimmed_locoffice.bag", "/camera/fisheye1/image_raw", 3, (800, 848)),
        ("ctu_image_transport/raw.bag", "/spot/camera/frontleft/image", 1, (480, 640)),
        ("ctu_image_transport/compressed.bag", "/spot/camera/frontleft/image/compressed", 1, (480, 640)),
        ("ros2bag_tools_images", "/image", 3, (2, 2)),
    ],
)
def test_real_bags(data, path, topic, frames, size):
    source = open_source(data / "bags" / path, SourceSettings(topic=(topic,)))
    assert [frame.images[0].shape[:2] for frame in source] == [size] * frames


def test_a_real_camera_reads_the_same_raw_and_compressed(data):
    for topic in ("/spot/camera/hand_color/image", "/spot/camera/hand_mono/image"):
        raw, packed = (
            next(iter(open_source(data / "bags/ctu_image_transport" / name, SourceSettings(topic=(each,))))).images[0]
            for name, each in (("raw.bag", topic), ("compressed.bag", f"{topic}/compressed"))
        )
        # JPEG's grain averages out, and swapped colours would not.
        assert np.abs(cv2.blur(raw.astype(float) - packed, (16, 16))).mean() < 1.5
