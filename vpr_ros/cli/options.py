"""Arguments that several verbs share, and flags made from settings."""

from __future__ import annotations

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import Any

from vpr_ros.errors import VprError
from vpr_ros.paths import expanded
from vpr_ros.settings import Settings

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
    if not output.is_file():
        return
    if any(each.exists() and output.samefile(each) for each in inputs):
        raise VprError(f"will not write over {output}: it is an input")
    if output.suffix and output.suffix.lower() not in suffixes:
        raise VprError(f"will not write over {output}: it is not a {' or '.join(suffixes)} file")
