"""What the localization node gives a robot and RViz."""

import math
import re
import shutil
import signal
import sqlite3
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy")
from geometry_msgs.msg import PoseWithCovarianceStamped, Transform, TransformStamped, Vector3
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from robot import header, image_message, odometry_message
from scenes import repainted, restamped
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Float32, String
from visualization_msgs.msg import MarkerArray

from vpr_ros import Pose, PoseFrame, RouteMap
from vpr_ros.ros import conversions
from vpr_ros.ros.wiring import latched
from vpr_ros.simulation.outing import Outing
from vpr_ros.sources import messages

NODE = "vpr_localization"


def pose_of(position, rotation):
    return Pose(position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w)


def test_pose_route_distance_heading_and_events(robot, map_path, route_map, town):
    robot.localizer(map_path, "-r", "image:=front/image_raw")
    heard = {
        name: robot.listen(f"{NODE}/{name}", Float32) for name in ("distance", "progress", "heading", "heading_angle")
    }
    poses = robot.listen(f"{NODE}/pose", PoseWithCovarianceStamped)
    waypoints, ends = robot.listen(f"{NODE}/waypoint", String), robot.listen(f"{NODE}/route_end", String)
    camera, info = robot.publisher("front/image_raw"), robot.publisher("front/camera_info", CameraInfo)
    info.publish(CameraInfo(width=320, height=240, k=[town.world.focal_length] + [0.0] * 8))

    shots = town.drive(np.arange(15, 25, 0.4), yaw=math.radians(-6))
    robot.show(camera, shots)
    last, truth = poses[-1], shots[-1]
    assert [heard[name][-1].data for name in ("distance", "progress")] == pytest.approx(
        [truth.along, truth.along / 40], rel=0.03
    )
    assert heard["heading"][-1].data > 0.05
    assert math.degrees(heard["heading_angle"][-1].data) == pytest.approx(6, abs=1.5)
    assert (last.header.frame_id, messages.stamp_of(last)) == ("map", pytest.approx(truth.stamp))
    found = pose_of(last.pose.pose.position, last.pose.pose.orientation)
    assert (found.distance_to(truth.pose), found.yaw - truth.pose.yaw) == (
        pytest.approx(0, abs=0.6),
        pytest.approx(0, abs=0.04),
    )
    ahead, matrix = (
        np.array([math.cos(found.yaw), math.sin(found.yaw)]),
        np.reshape(last.pose.covariance, (6, 6))[:2, :2],
    )
    assert ahead @ matrix @ ahead < np.trace(matrix) / 5

    robot.show(camera, town.drive([*np.arange(25, 40, 0.5), 39.8, 39.8, 39.8], start=4))
    assert ([each.data for each in waypoints], [each.data for each in ends]) == (["kiosk"], ["route"])
    route = robot.listen(f"{NODE}/route", PathMessage, latched())
    robot.until(lambda: route)
    assert [each.pose.position.x for each in route[-1].poses] == pytest.approx(route_map.trajectory.poses[:, 0])


def test_it_coasts_on_odometry(robot, map_path, town):
    robot.localizer(map_path)
    camera, wheels = robot.publisher("image"), robot.publisher("odom", Odometry)
    shots = [*town.teach_run[:15], *repainted(town.teach_run[15:40], np.zeros_like)]
    rows = robot.show(camera, shots, before=lambda shot: wheels.publish(odometry_message(shot)))
    assert (rows[24]["state"], rows[24]["reason"]) == ("tracking", "coasting")
    assert float(rows[24]["distance"]) == pytest.approx(shots[24].along, abs=0.4)
    assert (rows[-1]["state"], rows[-1]["reason"]) == ("lost", "blind")


def test_tf_is_sent_only_while_tracking_in_the_fixed_frame(robot, town, tmp_path):
    tf_type = pytest.importorskip("tf2_msgs.msg").TFMessage
    path = town.record(tmp_path / "a.vprmap", town.teach_run[:100])
    town.record(path, town.elsewhere, PoseFrame("odom"), append=True, route="unrelated")
    node = robot.localizer(path, tf_broadcast=True, odometry="tf")
    heard, camera, tf = robot.listen("tf", tf_type), robot.publisher("image"), robot.publisher("tf", tf_type)
    origin = Pose.planar(3, -2, 0.7)

    def send_odometry(shot):
        pose = conversions.pose(origin.inverse() @ shot.pose)
        step = Transform(translation=Vector3(x=pose.position.x, y=pose.position.y), rotation=pose.orientation)
        tf.publish(
            tf_type(
                transforms=[
                    TransformStamped(header=header(shot.stamp, "odom"), child_frame_id="base_link", transform=step)
                ]
            )
        )
        robot.wait(0.02)

    shots = restamped([*town.teach_run[:20], *town.teach_run[170:180], *town.elsewhere[:20]])
    rows = robot.show(camera, shots, send_odometry)
    sent = [link for each in heard for link in each.transforms if link.child_frame_id == "odom"]
    assert (rows[25]["state"], rows[-1]["state"], rows[-1]["route"]) == ("lost", "tracking", "unrelated")
    assert (sent[-1].header.frame_id, messages.stamp_of(sent[-1])) == ("map", pytest.approx(shots[19].stamp + 0.5))
    assert pose_of(sent[-1].transform.translation, sent[-1].transform.rotation) == pytest.approx(origin, abs=0.3)
    assert "unrelated to map" in node.said


def test_a_click_on_the_strip_tells_look_alikes_apart(robot, town, tmp_path):
    twin = town.teach_run[60:120]
    again = town.drive([shot.along for shot in twin])
    path = town.record(
        tmp_path / "twins.vprmap", restamped([*twin, *town.elsewhere, *again, *town.teach_run[160:]]), frame=None
    )
    node, route_map = robot.localizer(path), RouteMap.open(path)
    camera, clicks = robot.publisher("image"), robot.publisher("initialpose", PoseWithCovarianceStamped)
    assert robot.show(camera, twin[:10])[-1]["reason"] == "ambiguous"

    for x in (500.0, 20 * float(np.searchsorted(route_map.ref_frames, 170)) / len(route_map)):
        click = PoseWithCovarianceStamped(header=header(0, "map"))
        click.pose.pose.position.x = x
        clicks.publish(click)
        robot.wait(0.3)
    last = robot.show(camera, twin[10:20])[-1]
    assert (last["state"], int(last["ref_frame"])) == ("tracking", pytest.approx(179, abs=3))
    assert "far from every route" in node.said


@pytest.mark.parametrize("has_poses", [True, False])
def test_a_late_rviz_gets_the_route_the_robot_and_the_pictures(robot, map_path, town, tmp_path, has_poses):
    path = map_path if has_poses else town.record(tmp_path / "bare.vprmap", town.teach_run, None, {100: "kiosk"})
    robot.localizer(path, timeout=30)
    camera = robot.publisher("image")
    robot.show(camera, town.teach_run[90:95])
    routes, live = (
        robot.listen(f"{NODE}/route_markers", MarkerArray, latched()),
        robot.listen(f"{NODE}/markers", MarkerArray),
    )
    comparisons, windows = robot.listen(f"{NODE}/comparison", Image), robot.listen(f"{NODE}/dtw", Image)
    robot.show(camera, town.teach_run[95:101])
    robot.until(lambda: routes and comparisons and windows)

    drawn = {marker.ns: marker for marker in [*routes[-1].markers, *live[-1].markers]}
    assert {marker.header.frame_id for marker in drawn.values()} == {"map"}
    assert (drawn["waypoint names"].text, drawn["state"].text) == ("kiosk", "tracking\n100%")
    assert drawn["position"].pose.position.x == pytest.approx(drawn["waypoints"].pose.position.x, abs=0.5)
    assert drawn["position"].pose.position.x == pytest.approx(town.teach_run[100].pose.x if has_poses else 10, abs=1.5)
    assert drawn["position"].color.g > drawn["position"].color.r
    seen, matched = np.split(messages.decode(comparisons[-1])[:192].astype(int), 2, axis=1)
    assert np.abs(seen - matched).mean() < 15
    assert (messages.decode(windows[-1])[..., 1] > 200).any()

    robot.show(camera, restamped(town.elsewhere[:5], start=12))
    position = next(marker for marker in live[-1].markers if marker.ns == "position")
    assert position.color.r > position.color.g


def test_the_example_steers_to_the_end(robot, town, tmp_path):
    outing = Outing(seed=0)
    robot.localizer(
        town.record(tmp_path / "a.vprmap", (shot for shot in outing.teach_run() if shot.along < 35), frame=None)
    )
    example = Path(__file__).parents[1] / "examples" / "follow_route.py"
    pilot = robot.run(sys.executable, example, "--ros-args", "-r", f"__ns:={robot.namespace}")
    robot.until(lambda: pilot.popen.poll() is not None, seconds=90)
    along, aside = map(float, re.search(r"Arrived (\S+) m .* (\S+) m beside", pilot.said).groups())
    assert (along, aside) == (pytest.approx(35, abs=1.5), pytest.approx(0, abs=0.7))
    assert len(example.read_text().splitlines()) < 80


def test_the_demo(robot, tmp_path):
    script = "from vpr_ros.cli.main import main; raise SystemExit(main())"
    demo = robot.run(sys.executable, "-c", script, "demo", "-o", tmp_path / "a: demo")
    assert demo.popen.wait(180) == 0, demo.said
    assert int(re.search(r"on (\d+)% .*; 0 false locks", demo.said).group(1)) >= 85
    assert (tmp_path / "a: demo" / "demo.png").stat().st_size > 50_000


def test_odometry_that_has_piled_up_is_read_before_the_image(robot, map_path, town):
    node = robot.localizer(map_path, timeout=30)
    camera, wheels = robot.publisher("image"), robot.publisher("odom", Odometry)
    robot.show(camera, town.teach_run[:15], before=lambda shot: wheels.publish(odometry_message(shot)))
    node.popen.send_signal(signal.SIGSTOP)
    for shot in town.teach_run[15:26]:
        wheels.publish(odometry_message(shot))
    camera.publish(image_message(town.teach_run[25]._replace(image=np.zeros((24, 32, 3), np.uint8))))
    node.popen.send_signal(signal.SIGCONT)
    robot.until(lambda: robot.rows[-1]["reason"])
    assert (robot.rows[-1]["reason"], float(robot.rows[-1]["distance"] or 0)) == ("coasting", pytest.approx(5, abs=0.4))


def test_a_damaged_picture_in_the_map_does_not_stop_it(robot, map_path, town, tmp_path):
    with sqlite3.connect(path := shutil.copy(map_path, tmp_path)) as db:
        db.execute("UPDATE pictures SET jpeg = x'00'")
    node = robot.localizer(path)
    robot.listen(f"{NODE}/comparison", Image)
    assert robot.show(robot.publisher("image"), town.teach_run[:5])[-1]["state"] == "tracking"
    assert "Cannot draw" in node.said
