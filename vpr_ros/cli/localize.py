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
from typing import TYPE_CHECKING

from vpr_ros.cli import console, options
from vpr_ros.match import COLUMNS, Reason, State
from vpr_ros.paths import expanded
from vpr_ros.settings import MATCHERS

if TYPE_CHECKING:
    from vpr_ros import Localizer
    from vpr_ros.evaluation.baselines.contract import Matcher


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_map(parser)
    options.add_source(parser)
    parser.add_argument("-o", "--output", metavar="CSV", type=expanded, help="By default, standard output.")
    parser.add_argument("--matcher", default="dtw", metavar="NAME", help=f"{MATCHERS}. Default: dtw.")
    options.add_localizer(parser)


def run(arguments: argparse.Namespace) -> None:
    from vpr_ros import RouteMap
    from vpr_ros.evaluation.baselines.contract import follow
    from vpr_ros.sources import opening, pose_source

    output = None if str(arguments.output) == "-" else arguments.output
    if output:
        options.check_output(
            output, [".csv", ".txt"], arguments.map, arguments.source, expanded(arguments.odometry or "")
        )
    route_map = RouteMap.open(arguments.map)
    source = options.open_source(arguments.source, arguments)
    options.check_cameras(route_map, arguments)
    localizer, readings = options.localizer_for(route_map, source, arguments)
    matcher = localizer if arguments.matcher.lower() == "dtw" else _baseline(arguments.matcher, localizer)

    tally, states, reasons = console.Tally(source.length), Counter[State](), Counter[Reason]()
    file = output.open("w", newline="", encoding="utf-8") if output else nullcontext(sys.stdout)
    with file as text, closing(opening.read_ahead(source)) as frames:
        rows = csv.DictWriter(text, COLUMNS, lineterminator="\n")
        rows.writeheader()
        posed = pose_source.with_poses(frames, readings, localizer.add_odometry)
        shown = console.progress(posed, "Localizing", source.length) if output else posed
        for frame, match in follow(matcher, localizer.frontend, shown):
            tally.is_good(frame)
            rows.writerow(match.row(frame.number, frame.stamp))
            states[match.state] += 1
            reasons[match.reason] += not match.is_tracking
    summary = f"{tally.summary()}: " + ", ".join(f"{states[state]} {state}" for state in State)
    if states[State.TRACKING] < tally.frames:
        summary += f" (mostly {reasons.most_common(1)[0][0]})"
    (console.say if output else console.note)(summary)


def _baseline(name: str, localizer: Localizer) -> Matcher:
    from vpr_ros.evaluation.baselines import registry
    from vpr_ros.evaluation.baselines.contract import Offline

    (matcher,) = registry.build([name], localizer.map, localizer.settings).values()
    console.warn(f"{name} is for comparison only: its confidence is no probability, and it ignores odometry")
    if isinstance(matcher, Offline):
        console.warn(f"{name} is offline: each row depends on the later frames too")
    return matcher
