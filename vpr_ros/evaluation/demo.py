"""Drive the real nodes, each in its own process, with rendered shots."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Header

from vpr_ros.evaluation.harness import NAMESPACE, Answers, running
from vpr_ros.match import State
from vpr_ros.poses.pose import Pose
from vpr_ros.ros import conversions
from vpr_ros.ros.main import localization_node, mapping_node
from vpr_ros.ros.player import Player
from vpr_ros.simulation.outing import Answer, Shot
from vpr_ros.sources.source import Frame


def record(map_path: Path, shots: Iterable[Shot]) -> None:
    player = Player([f"{NAMESPACE}/image"])
    poses = player.create_publisher(PoseStamped, f"{NAMESPACE}/pose", 100)

    def frames() -> Iterator[Frame]:
        for shot in shots:
            header = Header(stamp=conversions.time(shot.stamp), frame_id="map")
            poses.publish(PoseStamped(header=header, pose=conversions.pose(Pose.planar(*shot.spot))))
            yield Frame(0, shot.stamp, (shot.image,))

    with running(mapping_node, player, map=str(map_path), overwrite=True, poses="pose"):
        player.play(frames(), rate=5)


def localize(map_path: Path, shots: Iterable[Shot]) -> Iterator[Answer]:
    """Each shot waits for the answer to the last, so the run is as quick as the machine and still drops none."""
    answers = Answers(player := Player([f"{NAMESPACE}/image"]))
    with running(localization_node, player, map=str(map_path)):
        for shot in shots:
            report = answers.to(shot.stamp, partial(player.send, Frame(0, shot.stamp, (shot.image,))))
            row = {pair.key: pair.value for pair in report.status[0].values}
            index = int(row["index"]) if row["index"] else None
            yield Answer(shot, State(row["state"]), index, float(row["distance"] or "nan"))
