"""Find the weak stretches of a map: look-alike, featureless, dark or changed ones, and gaps.

examples:
  vpr check route.vprmap
  vpr check route.vprmap -o report.png
"""

from __future__ import annotations

import argparse
from pathlib import Path

from vpr_ros.cli import console, options
from vpr_ros.errors import VprError
from vpr_ros.paths import expanded

FORMATS = (".png", ".jpg", ".svg", ".pdf")


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_map(parser)
    parser.add_argument(
        "-o", "--output", metavar="PICTURE", type=expanded, help="By default NAME.check.png, in this folder."
    )


def run(arguments: argparse.Namespace) -> None:
    from vpr_ros import RouteMap
    from vpr_ros.route import weakness
    from vpr_ros.viz import charts

    output = arguments.output or Path(f"{arguments.map.stem}.check.png")
    if output.suffix.lower() not in FORMATS:
        raise VprError(f"the picture must be a {'/'.join(FORMATS)} file, not {output}")
    options.check_output(output, FORMATS, arguments.map)
    route_map = RouteMap.open(arguments.map)
    blocks = range(0, len(route_map), weakness.BLOCK)
    quality = weakness.measure(route_map, console.progress(blocks, "Checking", len(blocks)))
    stretches = weakness.weak_stretches(route_map, quality)

    console.say(f"{arguments.map}: {len(route_map)} keyframes, {len(stretches) or 'no'} weak stretch(es)")
    for kind, first, last, note, _ in stretches:
        console.say(f"  {kind:12} keyframes {f'{first}-{last}':12} {note}")
    if not route_map.is_continuous:
        console.warn("most neighbouring keyframes have little in common, so gaps cannot be told")
    if not route_map.pictures(0):
        console.warn("the map has no pictures, so dark and featureless stretches were not looked for")
    charts.check_chart(route_map, quality, stretches).savefig(output)
    console.say(f"Picture: {output}")
