"""Drive the real nodes, each in its own process, with rendered shots."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Header

from vpr_ros.errors import VprError
from vpr_ros.match import State
from vpr_ros.poses.pose import Pose
from vpr_ros.ros import conversions
from vpr_ros.ros.player import Player
from vpr_ros.simulation.outing import Answer, Shot
from vpr_ros.sources.source import Frame

NAMESPACE = f"/vpr_demo_{os.getpid()}"
PATIENCE, RESEND = 30.0, 1.0


def record(map_path: Path, shots: Iterable[Shot]) -> None:
    player = Player([f"{NAMESPACE}/image"])
    poses = player.create_publisher(PoseStamped, f"{NAMESPACE}/pose", 100)

    def frames() -> Iterator[Frame]:
        for shot in shots:
            header = Header(stamp=conversions.time(shot.stamp), frame_id="map")
            poses.publish(PoseStamped(header=header, pose=conversions.pose(Pose.planar(*shot.spot))))
            yield Frame(0, shot.stamp, (shot.image,))

    with _running("mapping_node", player, map=str(map_path), overwrite=True, poses="pose"):
        player.play(frames(), rate=5)


def localize(map_path: Path, shots: Iterable[Shot]) -> Iterator[Answer]:
    """Each shot waits for the answer to the last, so the run is as quick as the machine and still drops none."""
    player, rows = Player([f"{NAMESPACE}/image"]), {}

    def take(message: DiagnosticArray) -> None:
        row = {pair.key: pair.value for pair in message.status[0].values}
        rows[round(float(row["stamp"]), 3)] = row

    player.create_subscription(DiagnosticArray, f"{NAMESPACE}/vpr_localization/match", take, 10)
    with _running("localization_node", player, map=str(map_path)):
        for shot in shots:
            sent, deadline = 0.0, time.monotonic() + PATIENCE
            while not (row := rows.pop(round(shot.stamp, 3), None)):
                if time.monotonic() > deadline:
                    raise VprError("localization_node does not answer")
                if time.monotonic() > sent + RESEND:
                    sent = time.monotonic()
                    player.send(Frame(0, shot.stamp, (shot.image,)))
                rclpy.spin_once(player, timeout_sec=0.1)
            yield Answer(
                shot, State(row["state"]), int(row["index"]) if row["index"] else None, float(row["distance"] or "nan")
            )


@contextmanager
def _running(name: str, player: Player, **parameters: str | bool) -> Iterator[None]:
    command = [sys.executable, "-c", f"from vpr_ros.ros.main import {name}; raise SystemExit({name}())", "--ros-args"]
    command += ["-r", f"__ns:={NAMESPACE}", "--log-level", "error"]
    command += [
        word for key, value in parameters.items() for word in ("-p", f"{key}:={json.dumps(value, ensure_ascii=False)}")
    ]
    with subprocess.Popen(command) as node:
        try:
            deadline = time.monotonic() + PATIENCE
            while not player.wait_for_listeners(0.5):
                if node.poll() is not None or time.monotonic() > deadline:
                    raise VprError(f"{name} did not start")
            yield
        finally:
            node.send_signal(signal.SIGINT)
            player.destroy_node()
    if node.returncode:
        raise VprError(f"{name} failed")
