"""The commands on a video and a bag, beside decoding alone and the bare work alone."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.errors import VprError
from vpr_ros.evaluation.bench.workload import SIZE, Row, Workload, milliseconds, peak_megabytes
from vpr_ros.localizer import Localizer
from vpr_ros.mapper import Mapper
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import SourceSettings
from vpr_ros.sources import messages
from vpr_ros.sources.opening import open_source

SHORT, LONG = 300, 3000  # Frames. Times are of the difference, which leaves out starting up.

VPR = "from vpr_ros.cli.main import main; code = main(); print(open('/proc/self/status').read()); exit(code)"


def rows(workload: Workload) -> Iterator[Row]:
    frames, folder = list(islice(cycle(workload.drive), LONG)), workload.folder
    started = time.perf_counter()
    with Mapper(folder / "bare.vprmap") as mapper:
        milliseconds(mapper.add, frames)
    mapping = 1000 * (time.perf_counter() - started) / LONG
    updating = milliseconds(Localizer(RouteMap.open(workload.small_map)).update, frames)
    verbs: dict[str, tuple[float, list[Path], list[str | Path]]] = {
        "map": (mapping, [], ["--force", "-o", folder / "mapped.vprmap"]),
        "localize": (updating, [workload.small_map], ["-o", folder / "matches.csv"]),
        "evaluate": (updating, [workload.small_map], ["-o", folder / "report.html"]),
    }
    for kind, write in {"video": _write_video, "bag": _write_bag}.items():
        if kind == "bag" and not find_spec("rosbags"):
            raise VprError("a bag needs the package rosbags")
        sources = [write(folder / f"{kind}{count}", frames[:count]) for count in (SHORT, LONG)]
        started = time.perf_counter()
        decoding = 1000 / sum(1 for _ in open_source(sources[1], SourceSettings())) * (time.perf_counter() - started)
        for verb, (bare, before, after) in verbs.items():
            (short, least), (long, most) = (_measured(verb, *before, source, *after) for source in sources)
            each = 1000 * (long - short) / (LONG - SHORT)
            yield Row(
                f"vpr {verb}, {kind}",
                f"{each:.1f} ms, {each / max(decoding, bare):.2f} times the slower of decoding ({decoding:.1f}) and "
                f"the work ({bare:.1f}); {least:.0f} MB, at ten times the length {most:.0f}",
                "1.3 times; flat",
            )


def _measured(*arguments: str | Path) -> tuple[float, float]:
    """The seconds and the megabytes of `vpr`, in a process of its own as users run it."""
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", VPR, *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise VprError(done.stderr)
    return time.perf_counter() - started, peak_megabytes(done.stdout)


def _write_video(path: Path, frames: Iterable[Image]) -> Path:
    video = cv2.VideoWriter(str(path := path.with_suffix(".mp4")), cv2.VideoWriter.fourcc(*"mp4v"), 10, SIZE)
    for image in frames:
        video.write(image)
    video.release()
    return path


def _write_bag(path: Path, frames: Iterable[Image]) -> Path:
    from rosbags import rosbag2
    from rosbags.typesys import Stores, get_typestore

    store = get_typestore(Stores.ROS2_HUMBLE)
    image, header, stamp = (
        store.types[name] for name in (messages.COMPRESSED, "std_msgs/msg/Header", "builtin_interfaces/msg/Time")
    )
    with rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP) as bag:
        camera = bag.add_connection("/image/compressed", messages.COMPRESSED, typestore=store)
        for number, frame in enumerate(frames, 10):
            message = image(
                header(stamp(number // 10, number % 10 * 10**8), ""), "jpeg", np.ravel(cv2.imencode(".jpg", frame)[1])
            )
            bag.write(camera, number * 10**8, store.serialize_cdr(message, messages.COMPRESSED))
    return path
