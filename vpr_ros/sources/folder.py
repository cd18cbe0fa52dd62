"""A folder of images as a recording."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from vpr_ros import images
from vpr_ros.errors import SourceError
from vpr_ros.sources.source import Frame, visible_files

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pnm", ".jp2")


class Folder:
    def __init__(self, path: Path, fps: float) -> None:
        self._paths = [file for file in visible_files(path) if file.suffix.lower() in SUFFIXES]
        self.fps = fps
        self.length = len(self._paths)
        if not self._paths:
            inner = sorted(
                each.name
                for each in path.iterdir()
                if (each.is_dir() or each.suffix.lower() == ".bag") and not each.name.startswith(".")
            )
            hint = f"; name one of these in it: {', '.join(inner[:8])}" if inner else ""
            raise SourceError(f"{path} is no ROS 2 bag and holds no images ({' '.join(SUFFIXES)}){hint}")

    def __iter__(self) -> Iterator[Frame]:
        return map(self._frame, range(self.length))

    def _frame(self, number: int) -> Frame:
        path = self._paths[number]
        return Frame.read(
            number, number / self.fps, lambda: [images.checked(images.decode(path.read_bytes()))], path.name
        )
