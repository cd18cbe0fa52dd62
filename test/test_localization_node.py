"""The localization node: its cameras, and how it is operated."""

import signal
import sys
import time
from contextlib import closing

import numpy as np
import pytest

pytest.importorskip("rclpy")
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters
from rclpy.qos import qos_profile_sensor_data
from robot import Robot, header, image_message, values
from scenes import restamped, write_folder
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Float32, Int32
from std_srvs.srv import Empty

from vpr_ros.match import COLUMNS, Reason
from vpr_ros.ros.watchdog import Watchdog

NODE = "vpr_localization"


def is_right(row, shot):
    return row["state"] == "tracking" and abs(float(row["distance"]) - shot.along) < 1


@pytest.mark.parametrize(
    ("topic", "kind", "is_reliable", "is_first"),
    [
        ("image", Image, True, False),
        ("image", Image, False, False),
        ("image", Image, False, True),
        ("image", CompressedImage, True, False),
        ("image/compressed", CompressedImage, False, False),
        ("image/compressed", CompressedImage, True, True),
    ],
)
def test_it_hears_any_camera_whichever_starts_first(robot, map_path, town, topic, kind, is_reliable, is_first):
    if is_first:
        robot.node.create_publisher(kind, topic, 10 if is_reliable else qos_profile_sensor_data)
    robot.localizer(map_path)
    indices, confidences = robot.listen(f"{NODE}/index", Int32), robot.listen(f"{NODE}/confidence", Float32)
    shots = restamped([*town.elsewhere[:2], *town.teach_run[50:60]])
    rows = robot.show(robot.publisher(topic, kind, is_reliable), shots)
    assert tuple(rows[-1]) == COLUMNS
    assert is_right(rows[-1], shots[-1])
    assert (indices[0].data, indices[-1].data) == (-1, int(rows[-1]["index"]))
    assert confidences[-1].data == pytest.approx(float(rows[-1]["confidence"]), abs=1e-5)


def test_silence_is_explained_with_the_topics_that_exist(robot, map_path):
    robot.node.create_publisher(Image, "front/image_raw", 1)
    node = robot.localizer(map_path)
    robot.until(lambda: "nothing publishes it" in node.said)
    assert f"{robot.namespace}/front/image_raw" in node.said
    assert f"{robot.namespace}/{NODE}/comparison" not in node.said


def test_a_camera_that_stops_or_freezes_is_lost_until_it_returns(robot, map_path, town):
    robot.localizer(map_path, timeout=0.5)
    indices, camera = robot.listen(f"{NODE}/index", Int32), robot.publisher("image")
    robot.show(camera, town.teach_run[:10])
    robot.until(lambda: robot.rows[-1]["reason"] == "camera_silent" and indices[-1].data == -1, seconds=3)
    assert robot.show(camera, town.teach_run[10:15])[-1]["state"] == "tracking"

    frozen = robot.show(camera, restamped([town.teach_run[15]] * 20, start=2.5), before=lambda _: robot.wait(0.05))
    assert (frozen[0]["state"], frozen[-1]["reason"], indices[-1].data) == ("tracking", "camera_frozen", -1)


@pytest.mark.parametrize(("buffers", "complaint"), [(2, Reason.CAMERA_FROZEN), (8, Reason.CAMERA_FROZEN), (99, None)])
def test_a_camera_that_cycles_through_stale_buffers_is_frozen(buffers, complaint):
    watchdog = Watchdog()
    for frame in range(30):
        watchdog.hear(bytes([frame % buffers]), frame / 10)
    assert watchdog.complaint(3.0, 1.0, detect_freeze=True) is complaint


def test_a_slow_camera_gets_more_time_but_one_outage_does_not():
    slow, interrupted = Watchdog(), Watchdog()
    for frame, now in enumerate((0, 0.1, 0.2, 0.3, 60)):
        slow.hear(bytes(frame), 2.0 * frame)
        interrupted.hear(bytes(frame), now)
    assert [slow.complaint(now, 1.0, True) for now in (13, 15)] == [None, Reason.CAMERA_SILENT]
    assert interrupted.complaint(61.5, 1.0, True) is Reason.CAMERA_SILENT


def test_a_slow_localizer_takes_the_newest_frame_and_counts_the_dropped_and_the_bad(robot, map_path, town):
    node = robot.localizer(map_path, timeout=30)
    reports, camera = robot.listen("/diagnostics", DiagnosticArray), robot.publisher("image")
    robot.show(camera, town.teach_run[:10])
    node.popen.send_signal(signal.SIGSTOP)
    for shot in town.teach_run[10:25]:
        small = shot._replace(image=np.ascontiguousarray(shot.image[::4, ::4]))
        camera.publish(image_message(small))
    node.popen.send_signal(signal.SIGCONT)
    robot.until(lambda: robot.rows[-1]["stamp"] == f"{town.teach_run[24].stamp:.6f}")
    handled = len(robot.rows)

    camera.publish(Image(header=header(3.5), encoding="bgr8", width=9, height=9))
    robot.until(lambda: robot.rows[-1]["reason"] == "bad_frame")
    assert is_right(robot.show(camera, town.teach_run[26:30])[-1], town.teach_run[29])
    robot.wait(1.2)
    health = [values(each) for each in reports if robot.namespace[1:] in each.status[0].name]
    assert {key: health[-1][key] for key in ("state", "bad_frames", "dropped_frames")} == {
        "state": "tracking",
        "bad_frames": "1",
        "dropped_frames": str(25 - handled),
    }
    assert handled < 25
    assert any(float(each["rate_hz"]) and float(each["latency_ms"]) for each in health)


def test_a_looping_bag_restarts_the_search_and_zero_stamps_work(robot, map_path, town):
    robot.localizer(map_path)
    camera = robot.publisher("image")
    robot.show(camera, town.teach_run[40:55])
    assert robot.show(camera, town.elsewhere[:1])[0]["reason"] == "starting"
    rows = robot.show(camera, [shot._replace(stamp=0.0) for shot in town.teach_run[:15]])
    assert is_right(rows[-1], town.teach_run[14])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly_and_withdraws_the_answer(robot, map_path, town, number):
    node = robot.localizer(map_path)
    indices = robot.listen(f"{NODE}/index", Int32)
    robot.show(robot.publisher("image"), town.teach_run[:5])
    assert node.stop(number) == 0
    robot.until(lambda: indices[-1].data == -1)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({}, "map is required"),
        ({"map": "~/no.vprmap"}, "No such file"),
        ({"timeout": -1}, "timeout"),
        ({"threads": "a"}, "threads"),
    ],
)
def test_a_bad_start_names_the_cause(robot, parameters, cause):
    node = robot.start("localization_node", **parameters)
    assert node.popen.wait(20) == 1
    assert cause in node.said
    assert "~" not in node.said


def test_the_lifecycle(robot, map_path, town):
    def change(name):
        return robot.call(f"{NODE}/change_state", ChangeState, transition=Transition(label=name)).success

    robot.localizer("", autostart=False)
    assert robot.call(f"{NODE}/get_state", GetState).current_state.label == "unconfigured"
    assert not change("configure")
    assert robot.set(NODE, "map", str(map_path)).successful
    for _ in range(2):
        assert change("configure")
        assert not robot.node.count_subscribers("image")
        assert change("activate")
        assert robot.show(robot.publisher("image"), town.teach_run[:5])[-1]["state"] == "tracking"
        assert change("deactivate")
        robot.until(lambda: robot.rows[-1]["reason"] == "stopped" and not robot.node.count_subscribers("image"))
        assert change("cleanup")


def test_parameters_are_described_and_checked_and_the_map_can_be_swapped(robot, map_path, town, tmp_path):
    robot.localizer(map_path, timeout=30)
    camera = robot.publisher("image")
    (described,) = robot.call(f"{NODE}/describe_parameters", DescribeParameters, names=["coast_distance"]).descriptors
    assert (described.description[:6], described.floating_point_range[0].to_value) == ("Metres", 1000)
    robot.show(camera, town.teach_run[:5])
    for name, value, reason in [
        ("coast_distance", -1.0, "range"),
        ("timeout", "soon", "type"),
        ("odometry", "wheels", "deactivate"),
        ("map", "~typo.vprmap", "No such file"),
        ("map", __file__, "not a vpr_ros map"),
    ]:
        result = robot.set(NODE, name, value)
        assert (result.successful, reason in result.reason) == (False, True), result.reason
    assert is_right(robot.show(camera, town.teach_run[5:6])[0], town.teach_run[5])

    assert robot.set(NODE, "map", str(town.record(tmp_path / "b.vprmap", town.elsewhere, route="yard"))).successful
    robot.until(lambda: robot.rows[-1]["state"] == "searching")
    assert robot.show(camera, town.elsewhere[20:30])[-1]["route"] == "yard"
    robot.call("reinitialize_global_localization", Empty)
    robot.until(lambda: robot.rows[-1]["state"] == "searching")


def test_two_robots_do_not_collide(robot, map_path, town, tmp_path):
    with closing(Robot(tmp_path)) as other:
        robot.localizer(map_path, timeout=30)
        other.localizer(map_path, timeout=30)
        for each, shots in ((robot, town.teach_run[:8]), (other, town.teach_run[100:108])):
            assert is_right(each.show(each.publisher("image"), shots)[-1], shots[-1])
        robot.wait(0.2)
        assert (len(robot.rows), len(other.rows)) == (8, 8)


def test_several_cameras_are_synchronized_also_after_a_rewind(robot, town, tmp_path):
    pytest.importorskip("message_filters")
    rear = {shot.stamp: town.teach_run[-1 - frame].image for frame, shot in enumerate(town.teach_run)}
    path = town.record(
        tmp_path / "two.vprmap", [shot._replace(image=[shot.image, rear[shot.stamp]]) for shot in town.teach_run[:90]]
    )
    robot.localizer(path, cameras=["front", "rear"], slop=0.05)
    front, behind = robot.publisher("front"), robot.publisher("rear", CompressedImage, is_reliable=False)

    def send_rear(shot):
        behind.publish(image_message(shot._replace(stamp=shot.stamp + 0.01, image=rear[shot.stamp]), True))

    assert is_right(robot.show(front, town.teach_run[50:60], send_rear)[-1], town.teach_run[59])
    for shot in town.teach_run[60:75]:
        front.publish(image_message(shot))
        robot.wait(0.03)
    assert is_right(robot.show(front, town.teach_run[:10], send_rear)[-1], town.teach_run[9])


def test_vpr_play_is_a_camera_with_a_clock(robot, map_path, town, tmp_path):
    folder = write_folder(tmp_path / "day", town.teach_run[:20])
    robot.localizer(map_path, use_sim_time=True)
    script, started = "from vpr_ros.cli.main import main; raise SystemExit(main())", time.monotonic()
    player = robot.run(sys.executable, "-c", script, "play", folder, "--as", f"{robot.namespace}/image")
    robot.until(lambda: robot.rows and robot.rows[-1]["reason"] == "camera_silent")
    assert (player.popen.wait(10), time.monotonic() - started > 1.9) == (0, True)
    assert is_right(robot.rows[-2], town.teach_run[19])
    assert 0 < float(robot.rows[-1]["stamp"]) < 1000  # Simulated time, and not the wall's.
