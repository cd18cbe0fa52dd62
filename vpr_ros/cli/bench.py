"""Measure the speed on this machine, on rendered 640x480 frames. All parts together take some minutes.

examples:
  vpr bench
  vpr bench stages node
  vpr bench growth --keyframes 1000 1000000
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from vpr_ros.cli import console
from vpr_ros.errors import VprError

PARTS = ("stages", "growth", "stream", "node", "commands")
SIZES = range(1000, 2_000_001)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("parts", metavar="PART", nargs="*", help=f"{', '.join(PARTS)}. By default all.")
    parser.add_argument(
        "--keyframes", metavar="N", nargs="+", type=int, default=[1000, 10_000, 100_000],
        help="The sizes for growth. Each keyframe takes 4 kB in the temporary folder. Default: 1000 10000 100000.",
    )  # fmt: skip


def run(arguments: argparse.Namespace) -> None:
    from vpr_ros.evaluation.bench import commands, growth, latency, stages, stream
    from vpr_ros.evaluation.bench.workload import Workload

    if unknown := set(arguments.parts) - set(PARTS):
        raise VprError(f"the parts are {', '.join(PARTS)}, not {', '.join(unknown)}")
    if not all(size in SIZES for size in arguments.keyframes):
        raise VprError(f"keyframes must be between {SIZES[0]:,} and {SIZES[-1]:,}")
    with tempfile.TemporaryDirectory() as folder:
        workload = Workload(Path(folder))
        rows = (
            stages.rows(workload),
            growth.rows(workload, arguments.keyframes),
            stream.rows(workload),
            latency.rows(workload),
            commands.rows(workload),
        )
        for part in arguments.parts or PARTS:
            try:
                for what, measured, target in rows[PARTS.index(part)]:
                    console.say(f"{what:40}{measured}{f'  [target: {target}]' * bool(target)}")
            except VprError as error:
                console.say(f"{part:40}missing: {error}")
