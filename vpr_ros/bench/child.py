"""Measure in a new process, so that its memory is its own."""

from __future__ import annotations

import multiprocessing
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from vpr_ros import images
from vpr_ros.localizer import Localizer
from vpr_ros.route.route_map import RouteMap


def measured(work: Callable[..., float], *arguments: Any) -> tuple[float, float]:
    """What the work returns, and the most megabytes that were resident."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_with_memory, work, *arguments).result()


def open_and_localize(path: Path, files: list[bytes]) -> float:
    """The seconds until the localizer was ready."""
    started = time.perf_counter()
    localizer, seconds = Localizer(RouteMap.open(path)), time.perf_counter() - started
    for number, file in enumerate(files):
        localizer.update(images.decode(file), number / 10)
    return seconds


def _with_memory(work: Callable[..., float], *arguments: Any) -> tuple[float, float]:
    result = work(*arguments)
    # getrusage would count the parent's memory too.
    return result, int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6
