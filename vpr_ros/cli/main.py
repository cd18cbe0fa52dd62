"""The command `vpr`."""

from __future__ import annotations

import argparse
import signal
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from vpr_ros import process
from vpr_ros.cli import bench, check, console, demo, evaluate, info, learn, localize, loops, map, play, waypoint
from vpr_ros.errors import VprError
from vpr_ros.paths import expanded

VERBS = (demo, map, localize, evaluate, learn, loops, check, info, waypoint, play, bench)
EXAMPLES = """examples:
  vpr demo
  vpr map monday/ -o route.vprmap
  vpr localize route.vprmap tuesday.mp4 -o matches.csv"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def parser() -> argparse.ArgumentParser:
    as_typed = argparse.RawDescriptionHelpFormatter
    about = "Record a route with one camera, then know where on it the robot is."
    whole = _Parser(prog="vpr", description=about, epilog=EXAMPLES, formatter_class=as_typed)
    whole.add_argument("--version", action="version", version=version("vpr_ros"))
    verbs = whole.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for verb in VERBS:
        summary, _, examples = (verb.__doc__ or "").partition("\n\n")
        name = verb.__name__.rpartition(".")[2]
        own = verbs.add_parser(name, help=summary, description=summary, epilog=examples, formatter_class=as_typed)
        verb.configure(own)
        own.set_defaults(run=verb.run)
    return whole


def _parsed(arguments: Sequence[str] | None) -> argparse.Namespace:
    parsed, rest = parser().parse_known_args(arguments)
    # Before Python 3.13, argparse gives up on an optional SOURCE at the first flag.
    if rest and not rest[0].startswith("-") and getattr(parsed, "source", "") is None:
        parsed.source = expanded(rest.pop(0))
    if rest:
        parser().error(f"unrecognized arguments: {' '.join(rest)}")
    return parsed


def main(arguments: Sequence[str] | None = None) -> int:
    process.prepare()
    parsed = _parsed(arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        parsed.run(parsed)
    except BrokenPipeError:
        return 141
    except (VprError, OSError) as error:
        console.note(f"vpr: error: {' '.join(str(error).splitlines())}")
        return 1
    except KeyboardInterrupt:
        console.note("vpr: interrupted")
        return 130
    return 0
