"""Add to a map what another drive of its route has seen, or list or undo such drives.

examples:
  vpr learn route.vprmap dusk/
  vpr learn route.vprmap --list
  vpr learn route.vprmap --undo
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterable
from contextlib import closing
from typing import TYPE_CHECKING

from vpr_ros.cli import console, options
from vpr_ros.errors import VprError
from vpr_ros.paths import expanded

if TYPE_CHECKING:
    from vpr_ros.storage.file import LearnedDrive

NEWEST = -1


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_map(parser)
    parser.add_argument(
        "source", metavar="SOURCE", type=expanded, nargs="?", help="A folder of images, a video or a bag."
    )
    parser.add_argument("--list", action="store_true", help="List the drives that the map has learned.")
    parser.add_argument("--undo", metavar="DRIVE", type=int, nargs="?", const=NEWEST, help="By default the newest.")
    options.add_localizer(parser)


def run(arguments: argparse.Namespace) -> None:
    from vpr_ros.learning.updater import undo
    from vpr_ros.storage.file import MapFile

    if sum(map(bool, (arguments.source, arguments.list, arguments.undo is not None))) != 1:
        raise VprError("give one of SOURCE, --list and --undo")
    if arguments.source:
        _learn(arguments)
    elif arguments.list:
        console.say("\n".join(map(_line, MapFile.open(arguments.map).drives())) or "No drive has been learned")
    else:
        console.say(f"Undid {_line(undo(arguments.map, None if arguments.undo == NEWEST else arguments.undo))}")


def _learn(arguments: argparse.Namespace) -> None:
    from vpr_ros import RouteMap
    from vpr_ros.learning.selection import MapUpdate, UpdateSelector
    from vpr_ros.learning.updater import MapUpdater
    from vpr_ros.sources import opening, pose_source
    from vpr_ros.sources.source import processed

    route_map = RouteMap.open(arguments.map)
    source = options.open_source(arguments.source, arguments)
    options.check_cameras(route_map, arguments)
    localizer, readings = options.localizer_for(route_map, source, arguments)
    selector, tally, tracked = UpdateSelector(route_map), console.Tally(source.length), 0
    updater = MapUpdater(arguments.map, route_map.file.identity(), arguments.source.resolve().name)

    def teach(chosen: Iterable[MapUpdate]) -> None:
        for drive in filter(None, map(updater.add, chosen)):
            console.say(f"Learned {_line(drive)}")
            route_map.catch_up()

    with closing(updater), closing(opening.read_ahead(source)) as frames:
        posed = pose_source.with_poses(frames, readings, localizer.add_odometry)
        shown = console.progress(posed, "Learning", source.length)
        for frame, result in processed(
            shown, lambda each: localizer.localize(localizer.frontend.query(each.images, each.stamp))
        ):
            if tally.is_good(frame) and result:
                tracked += result.match.is_tracking
                teach(selector.after(result.new_view))
        summary = tally.summary()
        teach(selector.rest())
        last = updater.save()
    console.say(f"Learned {_line(last)}" if last else "Learned nothing")
    console.say(f"{tracked} of {summary} were tracking; only stretches that are tracked surely teach")


def _line(drive: LearnedDrive) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(drive.time))
    return f"drive {drive.number}: {drive.keyframes} keyframes from {drive.name!r}, {when}"
