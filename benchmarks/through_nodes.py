"""Record and localize through the real nodes, each in a process of its own, on loopback."""

from functools import partial

import numpy as np
from trials import new_map

from vpr_ros.ros.main import keep_to_loopback, localization_node, mapping_node, ros_context
from vpr_ros.sources.source import Frame


def matches_of(taught, driven):
    """For each driven image, the frame of the teach run that it is tracked at, or NaN."""
    keep_to_loopback()
    with ros_context([]):
        from vpr_ros.evaluation.harness import NAMESPACE, Answers, running
        from vpr_ros.ros.player import Player

        path, player = str(new_map()), Player([f"{NAMESPACE}/image"])
        with running(mapping_node, player, map=path):
            player.play(_frames(taught), rate=1)
        answers = Answers(player := Player([f"{NAMESPACE}/image"]))
        with running(localization_node, player, map=path):
            reports = [answers.to(frame.stamp, partial(player.send, frame)) for frame in _frames(driven)]
    rows = ({pair.key: pair.value for pair in report.status[0].values} for report in reports)
    return np.array([float(row["ref_frame"]) if row["state"] == "tracking" else np.nan for row in rows])


def _frames(images):
    return (Frame(number, 1 + number / 10, (image,)) for number, image in enumerate(images))
