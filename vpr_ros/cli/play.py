"""Publish a recording as a ROS 2 camera, with /clock.

examples:
  vpr play images/ --fps 15
  vpr play tuesday.mp4 --as /front/image_raw --rate 2 --loop
"""

from __future__ import annotations

import argparse
from contextlib import closing

from vpr_ros.cli import console, options
from vpr_ros.errors import VprError
from vpr_ros.settings import SourceSettings

WAIT = 5.0


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser)
    where = "Where to publish, for each camera. Default: image."
    parser.add_argument("--as", dest="names", metavar="TOPIC", action="append", help=where)
    parser.add_argument("--rate", type=float, default=1.0, help="The speed, as a multiple of the recording's.")
    parser.add_argument("--loop", action="store_true", help="Start again at the end.")
    options.add_settings(parser, SourceSettings)


def run(arguments: argparse.Namespace) -> None:
    from vpr_ros.ros.main import ros_context
    from vpr_ros.sources import opening

    if not arguments.rate > 0:
        raise VprError(f"rate must be above 0, not {arguments.rate}")
    source = options.open_source(arguments.source, arguments)
    names = arguments.names or (arguments.topic if len(arguments.topic or ()) > 1 else ["image"])
    if len(names) != len(arguments.topic or [""]):
        raise VprError("give --as once for each camera")
    with ros_context([]):
        from vpr_ros.ros.player import Player

        player = Player(names)
        if not player.wait_for_listeners(WAIT):
            console.warn(f"nobody listens to {', '.join(names)} yet")
        while True:
            tally = console.Tally(source.length)
            with closing(opening.read_ahead(source)) as frames:
                player.play(filter(tally.is_good, console.progress(frames, "Playing", source.length)), arguments.rate)
            console.say(f"Played {tally.summary()}")
            if not arguments.loop:
                return
