"""Find the stretches that a map holds more than once, and link them.

examples:
  vpr loops route.vprmap -o loops.csv
  vpr loops site.vprmap --save
"""

from __future__ import annotations

import argparse
import csv
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from vpr_ros.cli import console, options
from vpr_ros.descriptors.registry import DESCRIPTORS
from vpr_ros.errors import VprError
from vpr_ros.paths import expanded
from vpr_ros.settings import MapperSettings

if TYPE_CHECKING:
    from vpr_ros import RouteMap
    from vpr_ros.arrays import Ints
    from vpr_ros.loops.scenes import Scenes
    from vpr_ros.loops.trace import Pair

COLUMNS = ("frame", "earlier_frame", "score", "loop", "index", "earlier_index", "route", "earlier_route")
DRAWN = 1000


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_map(parser)
    parser.add_argument(
        "-o", "--output", metavar="CSV", type=expanded, help="By default NAME.loops.csv. A .png file goes beside it."
    )
    parser.add_argument("--descriptor", help=f"words, {DESCRIPTORS}. By default words, if the map has pictures.")
    change = parser.add_mutually_exclusive_group()
    change.add_argument("--save", action="store_true", help="Store the loops in the map, in place of its links.")
    change.add_argument("--unlink", action="store_true", help="Only remove the map's links.")


def run(arguments: argparse.Namespace) -> None:
    from vpr_ros import RouteMap
    from vpr_ros.loops.trace import links_of
    from vpr_ros.storage import editing

    with ExitStack() as stack:
        route_map = RouteMap.open(arguments.map)
        file = stack.enter_context(editing.edited(arguments.map)) if arguments.save or arguments.unlink else None
        loops = [] if arguments.unlink else _search(route_map, arguments)
        if file:
            links = [link for pairs in loops for link in links_of(pairs, route_map.graph.order.item)]
            editing.replace_links(file, links)
    if file:
        console.say(f"{arguments.map} now has {len(links) or 'no'} links")


def _search(route_map: RouteMap, arguments: argparse.Namespace) -> list[list[Pair]]:
    from vpr_ros.arrays import evenly
    from vpr_ros.loops import search
    from vpr_ros.viz import charts

    table = arguments.output or Path(f"{arguments.map.stem}.loops.csv")
    if table.suffix.lower() == ".png":
        raise VprError(f"-o names the table, such as {table.with_suffix('.csv')}; the picture goes beside it")
    options.check_output(table, [".csv", ".txt"], arguments.map)
    options.check_output(picture := table.with_suffix(".png"), [".png"], arguments.map)
    with tempfile.TemporaryDirectory() as folder:
        scenes, drawn = _scenes(route_map, arguments.descriptor, Path(folder)), evenly(len(route_map), DRAWN)
        before, found = scenes.vectors[drawn], search.find(route_map, scenes)
    _write(table, route_map, found.loops)
    after, order = scenes.vectors[drawn], route_map.graph.order
    charts.loops_chart(route_map, before @ before.T, after @ after.T, found).savefig(picture)

    console.say(f"{arguments.map}: {len(route_map)} keyframes, {len(found.loops) or 'no'} loop(s)")
    for first, last in ((pairs[0], pairs[-1]) for pairs in found.loops):
        later, earlier = (f"{order[start]}-{order[end]}" for start, end in zip(first[:2], last[:2], strict=True))
        console.say(f"  keyframes {later} repeat {earlier}{', backwards' * (last.earlier < first.earlier)}")
    console.say(f"Pairs: {table}\nPicture: {picture}")
    return found.loops


def _scenes(route_map: RouteMap, descriptor: str | None, folder: Path) -> Scenes:
    from vpr_ros import RouteMap
    from vpr_ros.descriptors.registry import DescriptorSpec
    from vpr_ros.loops import scenes
    from vpr_ros.route.recording import redescribe

    def progress(keyframes: Ints) -> Iterable[int]:
        return console.progress(keyframes, "Describing", len(keyframes))

    own = route_map.header.descriptor.name
    if (descriptor := descriptor or ("words" if route_map.pictures(0) else own)).lower() == "words":
        return scenes.of_words(route_map, progress)
    if DescriptorSpec.named(descriptor).name != own:
        anew = redescribe(route_map.file, folder / "anew.vprmap", MapperSettings(descriptor=descriptor, pictures=False))
        sum(console.progress(anew, "Describing", len(route_map)))
        route_map = RouteMap.open(folder / "anew.vprmap")
    return scenes.of_grids(route_map, progress)


def _write(path: Path, route_map: RouteMap, loops: list[list[Pair]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(COLUMNS)
        for number, pairs in enumerate(loops):
            for *places, score in pairs:
                keyframes = route_map.graph.order[places]
                names = (route_map.routes[route].name for route in route_map.graph.routes[keyframes])
                rows.writerow([*route_map.ref_frames[keyframes], f"{score:.2f}", number, *keyframes, *names])
