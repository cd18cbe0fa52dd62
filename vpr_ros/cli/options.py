"""Arguments that several verbs share, and flags made from settings."""

from __future__ import annotations

import argparse
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vpr_ros.cli import console
from vpr_ros.errors import VprError
from vpr_ros.paths import expanded
from vpr_ros.settings import LocalizerSettings, Settings, SourceSettings, TfSettings

if TYPE_CHECKING:
    from vpr_ros import Localizer, Reading, RouteMap
    from vpr_ros.sources.source import Source

_ALIASES = {"overwrite": ["--force"]}


def add_map(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP", type=expanded, help="A map file, NAME.vprmap.")


def add_source(parser: argparse.ArgumentParser, more: str = "") -> None:
    parser.add_argument("source", metavar="SOURCE", type=expanded, help=f"A folder of images, a video or a bag{more}.")


def add_settings(parser: argparse.ArgumentParser, *groups: type[Settings], without: Collection[str] = ()) -> None:
    for name, default, text, _ in (option for group in groups for option in group.options()):
        if name in without:
            continue
        details: dict[str, Any] = {"help": text}
        if isinstance(default, bool):
            details["action"] = argparse.BooleanOptionalAction if default else "store_true"
        elif isinstance(default, tuple):
            details["action"] = "append"
        else:
            details.update(type=type(default), help=f"{text} Default: {default}." if default else text)
        parser.add_argument(*_ALIASES.get(name, []), f"--{name.replace('_', '-')}", dest=name, default=None, **details)


def check_output(output: Path, suffixes: Collection[str], *inputs: Path) -> None:
    """A slip of the shell's completion must not destroy a map or a recording."""
    if not output.parent.is_dir() or output.is_dir():
        raise VprError(f"cannot write {output}: {'it is a folder' if output.is_dir() else 'its folder is missing'}")
    if not output.is_file():
        return
    if any(each.exists() and output.samefile(each) for each in inputs):
        raise VprError(f"will not write over {output}: it is an input")
    if output.suffix and output.suffix.lower() not in suffixes:
        raise VprError(f"will not write over {output}: it is not a {' or '.join(suffixes)} file")


def open_source(path: Path, arguments: argparse.Namespace) -> Source:
    from vpr_ros.sources import opening
    from vpr_ros.sources.bag import Bag

    source = opening.open_source(path, SourceSettings.picked_from(vars(arguments)))
    for remark in source.reader.remarks if isinstance(source, Bag) else ():
        console.warn(remark)
    return source


def check_cameras(route_map: RouteMap, arguments: argparse.Namespace) -> None:
    if (cameras := len(route_map.header.sizes)) != len(arguments.topic or [""]):
        raise VprError(f"{arguments.map} was recorded with {cameras} camera(s); name as many, each with --topic")


def add_localizer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--odometry", help="Where odometry comes from: a topic of the bag, tf, or a TUM or CSV file.")
    add_settings(parser, LocalizerSettings, SourceSettings, TfSettings, without=["global_frame_id"])


def localizer_for(
    route_map: RouteMap, source: Source, arguments: argparse.Namespace
) -> tuple[Localizer, Iterable[Reading]]:
    """The localizer that those arguments ask for, and its odometry."""
    from vpr_ros import Localizer, PoseFrame
    from vpr_ros.sources import pose_source
    from vpr_ros.sources.bag import Bag

    localizer = Localizer(route_map, LocalizerSettings.picked_from(vars(arguments)))
    tf = TfSettings.picked_from(vars(arguments))
    localizer.focal_length = source.focal_length() if isinstance(source, Bag) else None
    readings = pose_source.open_poses(arguments.odometry, source, (tf.odom_frame_id, tf.base_frame_id), PoseFrame())
    if arguments.odometry and not route_map.trajectory.spacing:
        console.warn("odometry is of no use here, since the map has no poses")
    return localizer, readings
