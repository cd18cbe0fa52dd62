"""The launch files, wherever launch_ros is installed and the package has been built with colcon."""

import shutil

import pytest

pytest.importorskip("launch_ros")
pytest.importorskip("ros2launch")
from ament_index_python.packages import get_packages_with_prefixes
from bags import BagWriter
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters
from robot import image_message

from vpr_ros import RouteMap

pytestmark = pytest.mark.skipif(
    not shutil.which("ros2") or "vpr_ros" not in get_packages_with_prefixes(), reason="vpr_ros is not in a workspace"
)


def launch(robot, mode, **arguments):
    words = [f"{name}:={value}" for name, value in arguments.items()]
    return robot.run("ros2", "launch", "vpr_ros", f"{mode}.launch.py", f"namespace:={robot.namespace[1:]}", *words)


def test_mapping(robot, town, tmp_path):
    launched = launch(robot, "mapping", map=tmp_path / "a: b.vprmap", image="front/image_raw", route="1")
    camera = robot.publisher("front/image_raw")
    for shot in town.teach_run[:20]:
        camera.publish(image_message(shot))
        robot.wait(0.05)
    assert launched.stop() == 0
    assert "finished cleanly" in launched.said
    assert RouteMap.open(tmp_path / "a: b.vprmap").routes[0].name == "1"


@pytest.mark.parametrize("key", ["/**", "/**/vpr_localization"])
def test_localization_with_arguments_that_beat_the_file(robot, map_path, town, tmp_path, key):
    (tmp_path / "own.yaml").write_text(
        f"{key}:\n  ros__parameters: {{map: {map_path}, timeout: 7.0, coast_distance: 8.0}}"
    )
    launch(robot, "localization", params_file=tmp_path / "own.yaml", timeout=9, log_level="warn")
    robot.listen("vpr_localization/match", DiagnosticArray)
    assert robot.show(robot.publisher("image"), town.teach_run[:5])[-1]["state"] == "tracking"
    found = robot.call("vpr_localization/get_parameters", GetParameters, names=["timeout", "coast_distance"]).values
    assert [each.double_value for each in found] == [9, 8]


def test_replay(robot, map_path, town, tmp_path):
    pytest.importorskip("ros2bag")
    with BagWriter(tmp_path / "drive", "sqlite3") as bag:
        for shot in town.teach_run[:50]:
            bag.image(f"{robot.namespace}/image", shot.stamp, shot.image)
    launch(robot, "replay", map=map_path, bag=bag.path, loop=True)
    robot.listen("vpr_localization/match", DiagnosticArray)
    robot.until(lambda: any(row["state"] == "tracking" for row in robot.rows))
