"""Measure how well a recording is localized, and write a report.

examples:
  vpr evaluate route.vprmap tuesday/ --truth truth.csv -o report.html
  vpr evaluate monday/ tuesday/ --truth aligned --tolerance 3 --stress --descriptor hog,fused --matcher dtw,bayes
  vpr evaluate monday_bag/ tuesday_bag/ --truth /gps/fix --tolerance 15m
"""

from __future__ import annotations

import argparse
import json
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vpr_ros.cli import console, options
from vpr_ros.descriptors.registry import DESCRIPTORS
from vpr_ros.errors import VprError
from vpr_ros.paths import expanded
from vpr_ros.settings import MATCHERS, LocalizerSettings, SourceSettings, TfSettings

if TYPE_CHECKING:
    from vpr_ros.evaluation.evaluator import Evaluator
    from vpr_ros.evaluation.map_set import MapSet
    from vpr_ros.sources.source import Frame, Source


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP", type=expanded, help="A map file, or the recording to make one of.")
    options.add_source(parser)
    parser.add_argument(
        "-o", "--output", metavar="HTML", type=expanded, default=Path("report.html"),
        help="Default: report.html. The figures go into a .json file beside it.",
    )  # fmt: skip
    parser.add_argument("--truth", help="A table of frames or positions, a topic of the bag, tf, or the word aligned.")
    parser.add_argument("--poses", help="Positions for a MAP that is a recording. By default the topic of --truth.")
    parser.add_argument("--tolerance", default="", help="Right within so many frames (3f) or metres (15m).")
    parser.add_argument("--false-beyond", default="", help="False only beyond this. By default the tolerance.")
    several: dict[str, Any] = {"action": "extend", "type": _names, "default": [], "metavar": "NAME,..."}
    parser.add_argument("--descriptor", help=f"{DESCRIPTORS}. By default the map's.", **several)
    parser.add_argument("--matcher", help=f"{MATCHERS}. Default: dtw.", **several)
    parser.add_argument("--stress", action="store_true", help="Also replay with starts, stops, jumps and detours.")
    parser.add_argument("--seed", type=int, default=0, choices=range(1000), metavar="0..999", help="Other replays.")
    options.add_settings(
        parser, LocalizerSettings, SourceSettings, TfSettings, without=["odom_frame_id", "coast_distance"]
    )


def run(arguments: argparse.Namespace) -> None:
    from vpr_ros.evaluation import report, summary

    html = arguments.output
    if html.suffix.lower() not in (".html", ".htm"):
        raise VprError(f"the report must be an .html file, not {html}")
    for output in (html, data := html.with_suffix(".json")):
        options.check_output(
            output, [output.suffix.lower()], *(expanded(each or "") for each in (arguments.truth, arguments.poses))
        )
    with tempfile.TemporaryDirectory() as folder:
        evaluator = _evaluated(arguments, Path(folder))
        names = {key: getattr(arguments, key).resolve().name for key in ("map", "source")}
        figures = {**names, **summary.summarize(evaluator)}
        data.write_text(json.dumps(figures, indent=1), "utf-8")
        report.page(evaluator, figures).save(html)

    basis = evaluator.truth.tolerance if evaluator.truth else "no ground truth"
    console.say(f"{figures['frames']} frames, {figures['keyframes']} keyframes; {basis}")
    for scenario, results in figures["results"].items():
        console.say(f"\n{report.HEADINGS[scenario]}:")
        console.table(summary.table(results), texts=2)
    console.say(f"\nReport: {html}\nFigures: {data}")
    for warning in figures["warnings"]:
        console.warn(warning)


def _evaluated(arguments: argparse.Namespace, folder: Path) -> Evaluator:
    import numpy as np

    from vpr_ros.evaluation.baselines import registry
    from vpr_ros.evaluation.evaluator import Evaluator
    from vpr_ros.evaluation.truth_source import TruthSource

    values, tolerances = vars(arguments), (arguments.tolerance, arguments.false_beyond)
    matchers = [registry.checked(each) for each in arguments.matcher or ["dtw"]]
    settings = LocalizerSettings.picked_from(values)
    if any(tolerances) and not arguments.truth:
        raise VprError("a tolerance needs --truth")
    source = options.open_source(arguments.source, arguments)
    map_set = _map_set(arguments, settings, folder)
    options.check_cameras(map_set.base, arguments)
    truth = arguments.truth and TruthSource(
        arguments.truth, source, map_set.base, tolerances, TfSettings.picked_from(values)
    )
    evaluator = Evaluator(map_set, matchers, settings, arguments.stress)
    evaluator.run(_frames(source, "Localizing"), source.length or 0)
    if truth:
        evaluator.judge(truth.of(np.array(evaluator.cache.stamps)))
    if arguments.stress:
        evaluator.stress(arguments.seed, lambda frames, name: console.progress(frames, f"Stress: {name}", len(frames)))
    return evaluator


def _map_set(arguments: argparse.Namespace, settings: LocalizerSettings, folder: Path) -> MapSet:
    from vpr_ros import RouteMap
    from vpr_ros.evaluation.map_set import MapSet
    from vpr_ros.evaluation.truth_source import is_topic, read_positions

    if arguments.map.suffix.lower() == ".vprmap":
        if arguments.poses:
            raise VprError("--poses is for a MAP that is a recording; a map file has its own")
        return MapSet.of_map(RouteMap.open(arguments.map), arguments.descriptor, settings, folder)
    source = options.open_source(arguments.map, arguments)
    poses = arguments.poses or (arguments.truth if is_topic(arguments.truth, source) else None)
    readings = read_positions(poses, source, TfSettings.picked_from(vars(arguments)))
    return MapSet.of_recording(_frames(source, "Mapping"), readings, arguments.descriptor, settings, folder)


def _frames(source: Source, doing: str) -> Iterator[Frame]:
    from vpr_ros.sources import opening

    tally = console.Tally(source.length)
    with closing(opening.read_ahead(source)) as frames:
        for frame in console.progress(frames, doing, source.length):
            tally.is_good(frame)
            yield frame
    tally.summary()


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
