"""The localization node with `learn`."""

import os
import shutil
import signal
from pathlib import Path

import pytest

pytest.importorskip("rclpy")
from vpr_ros import Mapper, MapperSettings, RouteMap


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_drive_is_saved_when_the_node_is_interrupted_or_dies(robot, map_path, town, tmp_path, number):
    path = Path(shutil.copy(map_path, tmp_path))
    node = robot.localizer(path, learn=True)
    assert robot.show(robot.publisher("image"), town.teach_run[:180:2])[-1]["state"] == "tracking"
    robot.until(lambda: list(tmp_path.glob(".*.draft")))
    (os.killpg if number == signal.SIGINT else os.kill)(node.popen.pid, number)  # A terminal signals the whole group.
    robot.until(lambda: RouteMap.open(path).file.drives())
    assert len(RouteMap.open(path).learned) >= (50 if number == signal.SIGINT else 1)


def test_it_localizes_on_when_another_program_writes_the_map(robot, map_path, town, tmp_path):
    with Mapper(path := shutil.copy(map_path, tmp_path), MapperSettings(append=True)):
        node = robot.localizer(path, learn=True)
        robot.until(lambda: "Not learning" in node.said and "another program" in node.said)
        assert robot.show(robot.publisher("image"), town.night[:30])[-1]["state"] == "tracking"
    assert node.stop() == 0
