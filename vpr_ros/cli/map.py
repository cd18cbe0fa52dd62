"""Record a route from a folder of images, a video or a bag.

examples:
  vpr map images/ -o route.vprmap
  vpr map monday_bag/ -o site.vprmap --topic /front/image_raw --poses /odom
  vpr map dock.mp4 -o site.vprmap --append --route dock
  vpr map route.vprmap -o night.vprmap --descriptor fused
"""

from __future__ import annotations

import argparse
from contextlib import closing

from vpr_ros.cli import console, options
from vpr_ros.errors import MapError, SourceError
from vpr_ros.paths import expanded
from vpr_ros.settings import MapperSettings, SourceSettings, TfSettings


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_source(parser, ", or a map to describe anew")
    parser.add_argument("-o", "--output", metavar="MAP", type=expanded, required=True, help="The map to write.")
    parser.add_argument("--poses", help="Where poses come from: a topic of the bag, tf, or a TUM or CSV file.")
    parser.add_argument("--pose-frame", default="", help="The fixed frame that a pose file is in, if routes share one.")
    options.add_settings(parser, MapperSettings, SourceSettings, TfSettings, without=["odom_frame_id"])


def run(arguments: argparse.Namespace) -> None:
    settings = MapperSettings.picked_from(vars(arguments))
    if settings.overwrite:
        options.check_output(arguments.output, [".vprmap"], arguments.source)
    if arguments.source.suffix.lower() == ".vprmap":
        _describe_anew(arguments, settings)
    else:
        _record(arguments, settings)


def _record(arguments: argparse.Namespace, settings: MapperSettings) -> None:
    from vpr_ros import Mapper, PoseFrame
    from vpr_ros.sources import opening, pose_source

    source = options.open_source(arguments.source, arguments)
    tf, tally = TfSettings.picked_from(vars(arguments)), console.Tally(source.length)
    file_frame = PoseFrame(arguments.pose_frame, is_fixed=bool(arguments.pose_frame))
    readings = pose_source.open_poses(arguments.poses, source, (tf.global_frame_id, tf.base_frame_id), file_frame)
    with Mapper(arguments.output, settings) as mapper, closing(opening.read_ahead(source)) as frames:
        posed_frames = pose_source.with_poses(frames, readings, mapper.add_pose)
        try:
            for frame in console.progress(posed_frames, "Mapping", source.length):
                if tally.is_good(frame):
                    mapper.add(frame.images, frame.stamp, frame.number)
        except (KeyboardInterrupt, SourceError):
            if mapper.recording.added:
                console.warn(f"{arguments.output} now holds only the first {tally.frames} frames")
            raise

    recording, summary, added = mapper.recording, tally.summary(), mapper.recording.added
    if not added:
        raise MapError(f"no keyframes were recorded: all {summary} are black, covered or blank")
    total = f", {mapper.keyframes} in all" if mapper.keyframes > added else ""
    console.say(f"{arguments.output}: {added} keyframes from {summary} on the route {recording.name!r}{total}")
    if mapper.loops_remark:
        console.note(mapper.loops_remark)
    if (arguments.poses or recording.has_poses) and len(recording.poses) < added:
        console.warn(f"{added - len(recording.poses)} of these keyframes have no pose near their stamps")
    elif not arguments.poses and (topics := pose_source.pose_topics(source)):
        console.note(f"The map has no poses. For metres, record it with --poses {' or '.join(topics)}")


def _describe_anew(arguments: argparse.Namespace, settings: MapperSettings) -> None:
    from vpr_ros.route.recording import redescribe
    from vpr_ros.storage.file import MapFile

    if arguments.poses or settings.route:
        raise MapError("a map that is described anew keeps its routes and poses; leave out --route and --poses")
    old = MapFile.open(arguments.source)
    done = sum(1 for _ in console.progress(redescribe(old, arguments.output, settings), "Describing", old.count()))
    console.say(f"{arguments.output}: {done} keyframes described anew with {settings.descriptor or 'hog'}")
    if old.drives() and MapFile.open(arguments.output).header.descriptor != old.header.descriptor:
        console.warn("learned appearances have no pictures, so only the old map has them; learn those drives again")
