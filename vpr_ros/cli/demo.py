"""Record a rendered street by day, and localize on it at night, through the real ROS 2 nodes.

examples:
  vpr demo
  vpr demo -o /tmp/demo --seed 4
"""

from __future__ import annotations

import argparse
import math
from pathlib import Path

from vpr_ros.cli import console
from vpr_ros.paths import expanded


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FOLDER", type=expanded, default=Path("vpr_demo"), help="Default: vpr_demo."
    )
    parser.add_argument("--seed", type=int, default=0, choices=range(1000), metavar="0..999", help="Another town.")


def run(arguments: argparse.Namespace) -> None:
    from vpr_ros import RouteMap
    from vpr_ros.ros.main import keep_to_loopback, ros_context
    from vpr_ros.simulation.outing import RIGHT_WITHIN, Outing
    from vpr_ros.viz import charts

    arguments.output.mkdir(parents=True, exist_ok=True)
    map_path, picture, outing = arguments.output / "demo.vprmap", arguments.output / "demo.png", Outing(arguments.seed)
    keep_to_loopback()
    with ros_context([]):
        from vpr_ros.evaluation import demo

        console.say("Recording the route by day, through mapping_node ...")
        demo.record(map_path, console.progress(outing.teach_run(), "Recording", outing.teach_frames))
        console.say("Driving at night, to one side, with a stop and a detour, through localization_node ...")
        answers = list(demo.localize(map_path, console.progress(outing.drive(), "Localizing", outing.drive_frames)))

    tracked = [each for each in answers if not math.isnan(each.distance)]
    on_route = [each for each in answers if each.shot.is_on_route]
    right = sum(each.shot.is_right(each.distance) for each in tracked)
    false = sum(each.shot.is_false(each.distance) for each in tracked)
    score = (
        f"Tracking and within {RIGHT_WITHIN:g} m on {right / len(on_route):.0%} of the {len(on_route)} frames "
        f"on the route; {false} false locks in {len(answers)} frames"
    )
    console.say(score)
    charts.drive_chart(RouteMap.open(map_path), answers, score).savefig(picture, dpi=90)
    console.say(f"Picture: {picture}\nMap: {map_path}")
