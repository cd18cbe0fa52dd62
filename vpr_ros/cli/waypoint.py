"""Name a keyframe, so that the localizer announces it when it is reached.

examples:
  vpr waypoint route.vprmap "loading bay" 120
  vpr waypoint route.vprmap "loading bay" --remove
"""

from __future__ import annotations

import argparse

from vpr_ros.cli import console, options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_map(parser)
    parser.add_argument("name", metavar="NAME")
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("index", metavar="INDEX", nargs="?", type=int, help="The keyframe, as `vpr localize` gives it.")
    where.add_argument("--remove", action="store_true", help="Remove the waypoint.")


def run(arguments: argparse.Namespace) -> None:
    from vpr_ros.storage.editing import edit_waypoint

    edit_waypoint(arguments.map, arguments.name, arguments.index)
    console.say(f"{arguments.name}: {'removed' if arguments.remove else f'keyframe {arguments.index}'}")
