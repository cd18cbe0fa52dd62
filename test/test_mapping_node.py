"""The mapping node."""

import signal

import numpy as np
import pytest

pytest.importorskip("rclpy")
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Transform, TransformStamped, Vector3
from robot import header, image_message, odometry_message
from scenes import Circuit
from sensor_msgs.msg import CompressedImage, Image, NavSatFix, NavSatStatus
from std_msgs.msg import Int32, Int32MultiArray, String
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from vpr_ros import RouteMap
from vpr_ros.ros import conversions
from vpr_ros.ros.wiring import latched

NODE = "vpr_mapping"


def send(robot, camera, shots, before=lambda _shot: None):
    for shot in shots:
        before(shot)
        camera.publish(image_message(shot, camera.msg_type is CompressedImage))
        robot.wait(0.03)
    robot.wait(0.5)


def pose_message(kind, shot):
    pose, stamped = conversions.pose(shot.pose), header(shot.stamp, "map")
    if kind == "tf":
        step = Transform(translation=Vector3(x=pose.position.x, y=pose.position.y), rotation=pose.orientation)
        link = TransformStamped(header=stamped, child_frame_id="base_link", transform=step)
        return pytest.importorskip("tf2_msgs.msg").TFMessage(transforms=[link])
    vague = PoseWithCovarianceStamped(header=stamped)
    vague.pose.pose, fixed = pose, NavSatStatus(status=NavSatStatus.STATUS_FIX)
    return {
        "odom": odometry_message(shot),
        "pose": PoseStamped(header=stamped, pose=pose),
        "amcl_pose": vague,
        "fix": NavSatFix(
            header=stamped, status=fixed, latitude=45 + shot.pose.y / 111_132, longitude=shot.pose.x / 78_847
        ),
    }[kind]


@pytest.mark.parametrize(
    ("number", "kind", "is_reliable"), [(signal.SIGINT, Image, True), (signal.SIGTERM, CompressedImage, False)]
)
def test_a_signal_leaves_a_complete_map_that_is_not_overwritten(robot, town, tmp_path, number, kind, is_reliable):
    path = tmp_path / "a.vprmap"
    node = robot.start("mapping_node", map=path)
    counts, drawn = (
        robot.listen(f"{NODE}/keyframes", Int32, latched()),
        robot.listen(f"{NODE}/route_markers", MarkerArray, latched()),
    )
    camera = robot.publisher("image", kind, is_reliable)
    camera.publish(kind())
    send(robot, camera, town.teach_run[:40])
    robot.until(lambda: drawn)
    assert node.stop(number) == 0
    assert len(RouteMap.open(path)) == counts[-1].data > 15
    assert "(1 bad)" in node.said

    second = robot.start("mapping_node", map=path)
    assert (second.popen.wait(20), "overwrite:=true" in second.said) == (1, True)


@pytest.mark.parametrize("kind", ["odom", "pose", "amcl_pose", "fix", "tf"])
def test_poses_of_every_kind(robot, town, tmp_path, kind):
    message_type = type(pose_message(kind, town.teach_run[0]))
    node = robot.start("mapping_node", map=tmp_path / "a.vprmap", poses=kind)
    camera, poses = robot.publisher("image"), robot.publisher(kind, message_type)
    send(robot, camera, town.teach_run[:30], lambda shot: poses.publish(pose_message(kind, shot)))
    node.stop()
    route_map = RouteMap.open(tmp_path / "a.vprmap")
    assert route_map.trajectory.distances == pytest.approx(0.2 * route_map.ref_frames, abs=0.02)


def test_silent_poses_get_a_warning_and_stall_nothing(robot, town, tmp_path):
    node = robot.start("mapping_node", map=tmp_path / "a.vprmap", poses="odom")
    send(robot, robot.publisher("image"), town.teach_run[:120])
    assert "No poses from odom" in node.said
    assert RouteMap.open(tmp_path / "a.vprmap").ref_frames[-1] > 100


def test_start_save_stop_waypoints_and_a_second_route(robot, town, tmp_path):
    def call(name):
        return robot.call(f"{NODE}/{name}", Trigger).success

    path = town.record(tmp_path / "a.vprmap", town.elsewhere[:9], route="old")
    robot.start("mapping_node", map=path, autostart=False, overwrite=True)
    assert [call(name) for name in ("stop", "save", "start", "start")] == [False, False, True, False]
    names = robot.publisher(f"{NODE}/add_waypoint", String)
    send(robot, robot.publisher("image"), town.teach_run[:20])
    names.publish(String(data="door"))
    assert call("save")
    saved = RouteMap.open(path)
    assert saved.waypoints == {"door": len(saved) - 1}

    assert "stop first" in robot.set(NODE, "route", "second").reason
    assert call("stop")
    assert robot.set(NODE, "route", "second").successful
    assert call("start")
    send(robot, robot.publisher("image"), town.teach_run[100:120])
    assert call("stop")
    assert [route.name for route in RouteMap.open(path).routes] == ["route", "second"]


def test_both_nodes_take_a_descriptor_of_the_paper(robot, town, tmp_path):
    node = robot.start("mapping_node", map=tmp_path / "a.vprmap", descriptor="fisher")
    send(robot, robot.publisher("image"), town.teach_run[:100:2])
    assert (node.stop(), RouteMap.open(tmp_path / "a.vprmap").header.descriptor.preset) == (0, "fisher")
    robot.localizer(tmp_path / "a.vprmap")
    assert robot.show(robot.publisher("image"), town.teach_run[21:51:2])[-1]["state"] == "tracking"


def test_a_circuit_is_announced_drawn_and_counted(robot, tmp_path):
    circuit, path = Circuit(50), tmp_path / "a.vprmap"
    node = robot.start("mapping_node", map=path)
    closures = robot.listen(f"{NODE}/loop_closure", Int32MultiArray)
    send(robot, robot.publisher("image"), circuit.drive(np.arange(0, 54, 0.5)))
    assert (node.stop(), "saved as a circuit" in node.said) == (0, True)
    assert [closure.data[0] - closure.data[1] for closure in closures] == [pytest.approx(100, abs=3)]

    robot.localizer(path)
    drawn, laps = (
        robot.listen("vpr_localization/route_markers", MarkerArray, latched()),
        robot.listen("vpr_localization/laps", Int32),
    )
    rows = robot.show(robot.publisher("image"), circuit.drive(np.arange(44, 58, 0.4)))
    assert {row["state"] for row in rows[3:]} == {"tracking"}
    assert (laps[0].data, laps[-1].data, rows[-1]["laps"]) == (0, 1, "1")
    assert any(marker.ns == "links" and marker.points for marker in drawn[-1].markers)
