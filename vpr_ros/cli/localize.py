"""Say where on a map each frame of a recording was taken.

examples:
  vpr localize route.vprmap images/ -o matches.csv
  vpr localize site.vprmap tuesday_bag/ -o matches.csv --topic /front/image_raw --odometry /odom
"""

from __future__ import annotations

import argparse
import csv
import sys
from collections import Counter
from contextlib import closing, nullcontext

from vpr_ros.cli import console, options
from vpr_ros.errors import SourceError
from vpr_ros.match import COLUMNS, Match, Reason, State
from vpr_ros.paths import expanded
from vpr_ros.settings import LocalizerSettings, SourceSettings, TfSettings


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_map(parser)
    options.add_source(parser)
    parser.add_argument("-o", "--output", metavar="CSV", type=expanded, help="By default, standard output.")
    parser.add_argument("--odometry", help="Where odometry comes from: a topic of the bag, tf, or a TUM or CSV file.")
    options.add_settings(parser, LocalizerSettings, SourceSettings, TfSettings, without=["global_frame_id"])


def run(arguments: argparse.Namespace) -> None:
    from vpr_ros import Localizer, PoseFrame, RouteMap
    from vpr_ros.sources import opening, pose_source
    from vpr_ros.sources.bag import Bag

    output, values = None if str(arguments.output) == "-" else arguments.output, vars(arguments)
    if output:
        options.check_output(
            output, [".csv", ".txt"], arguments.map, arguments.source, expanded(arguments.odometry or "")
        )
    localizer = Localizer(RouteMap.open(arguments.map), LocalizerSettings.picked_from(values))
    source, tf = (
        opening.open_source(arguments.source, SourceSettings.picked_from(values)),
        TfSettings.picked_from(values),
    )
    if (cameras := len(localizer.map.header.sizes)) != len(arguments.topic or [""]):
        raise SourceError(f"{arguments.map} was recorded with {cameras} camera(s); name as many, each with --topic")
    localizer.focal_length = source.focal_length() if isinstance(source, Bag) else None
    readings = pose_source.open_poses(arguments.odometry, source, (tf.odom_frame_id, tf.base_frame_id), PoseFrame())

    if arguments.odometry and not localizer.map.course.spacing:
        console.warn("odometry is of no use here, since the map has no poses")

    tally, states = console.Tally(source.length), Counter[State]()
    reasons = Counter[Reason]()
    file = output.open("w", newline="", encoding="utf-8") if output else nullcontext(sys.stdout)
    with file as text, closing(opening.read_ahead(source)) as frames:
        rows = csv.DictWriter(text, COLUMNS, lineterminator="\n")
        rows.writeheader()
        posed = pose_source.with_poses(frames, readings, localizer.add_odometry)
        for frame in console.progress(posed, "Localizing", source.length) if output else posed:
            is_good = tally.is_good(frame)
            match = localizer.update(frame.images, frame.stamp) if is_good else Match(State.LOST, Reason.BAD_FRAME)
            rows.writerow(match.row(frame.number, frame.stamp))
            states[match.state] += 1
            reasons[match.reason] += not match.is_tracking
    summary = f"{tally.summary()}: " + ", ".join(f"{states[state]} {state}" for state in State)
    if states[State.TRACKING] < tally.frames:
        summary += f" (mostly {reasons.most_common(1)[0][0]})"
    (console.say if output else console.note)(summary)
