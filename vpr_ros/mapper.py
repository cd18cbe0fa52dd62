"""Frames in, keyframes out."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import cv2

from vpr_ros import images
from vpr_ros.arrays import Image
from vpr_ros.descriptors.change import ChangeGate
from vpr_ros.descriptors.contract import preset_of
from vpr_ros.descriptors.describer import Describer, Recipe
from vpr_ros.route.file import Header
from vpr_ros.route.writer import MapWriter
from vpr_ros.settings import MapperSettings

PICTURE_WIDTH = 256


class Mapper:
    """Records a route. Use it in a `with` block, or call `close`."""

    def __init__(self, path: str | PathLike[str], settings: MapperSettings | None = None) -> None:
        self.settings = settings = settings or MapperSettings()
        preset = preset_of(settings.descriptor)
        self._writer = MapWriter(Path(path).expanduser().resolve(), settings.overwrite)
        self._describer = Describer(Recipe(preset, settings.descriptor if preset == "onnx" else ""), settings)
        self._gate = ChangeGate()
        self._next_frame = 0

    def add(self, image: Image | Sequence[Image], stamp: float, frame: int | None = None) -> int | None:
        """Offer a BGR or grey image, taken at `stamp` seconds. Returns its index if it became a keyframe.

        `frame` is its number in the recording, by default one more than the last.
        """
        frame = self._next_frame if frame is None else frame
        self._next_frame = frame + 1
        header = self._writer.header
        seen = images.checked_frame(image, stamp, len(header.sizes) if header else None)
        glance = self._describer.glance(self._describer.masked(seen))
        if glance is None or not self._gate.is_new(glance.cells):
            return None
        grids = self._describer.describe(glance)
        shapes = {kind: list(grid.shape) for kind, grid in grids.items()}
        header = Header(self._describer.recipe, shapes, [list(each.shape[1::-1]) for each in seen])
        jpegs = [_picture(each) for each in seen] if self.settings.pictures else []
        return self._writer.add(header, int(frame), float(stamp), grids, jpegs)

    @property
    def keyframes(self) -> int:
        return self._writer.count

    def close(self) -> None:
        """Complete the map. Without a keyframe there is none."""
        self._writer.close()

    def __enter__(self) -> Mapper:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _picture(image: Image) -> bytes:
    height, width = image.shape[:2]
    scale = min(1, PICTURE_WIDTH / max(width, height))
    small = images.resized(image, max(1, round(width * scale)), max(1, round(height * scale)))
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
