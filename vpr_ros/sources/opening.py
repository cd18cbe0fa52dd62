"""Work out what kind of recording a path is, and read it ahead."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from vpr_ros.errors import SourceError
from vpr_ros.settings import SourceSettings
from vpr_ros.sources import bag_reader, folder, video
from vpr_ros.sources.bag import Bag
from vpr_ros.sources.source import Frame, Source

AHEAD = 4


def open_source(path: Path, settings: SourceSettings) -> Source:
    try:
        path.stat()
        path = path.parent if path.name == "metadata.yaml" else path
        if bag_reader.parts_of(path):
            return Bag(path, settings.topic, settings.slop)
        if settings.topic:
            raise SourceError(f"{path} is not a bag, so it has no topics")
        if path.is_dir():
            return folder.Folder(path, settings.fps)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error
    if path.suffix.lower() in video.SUFFIXES:
        return video.Video(path, settings.fps)
    if path.suffix.lower() == ".vprmap":
        raise SourceError(f"{path} is a map, where a recording is expected; the map comes first")
    if path.suffix.lower() in folder.SUFFIXES:
        raise SourceError(f"{path} is a single image; name its folder")
    raise SourceError(f"{path} is not a folder of images, a bag ({' '.join(bag_reader.SUFFIXES)}) or a video")


def read_ahead(source: Iterable[Frame]) -> Generator[Frame, None, None]:
    """Decode on another thread, while the caller works on the frame before."""
    frames = iter(source)
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, frames, None) for _ in range(AHEAD))
        try:
            while frame := coming.popleft().result():
                coming.append(thread.submit(next, frames, None))
                yield frame
        finally:
            # SQLite lets only the thread that opened a bag close it.
            thread.submit(getattr(frames, "close", lambda: None))
