"""Hide the parts of the robot that the camera sees."""

from __future__ import annotations

import cv2
import numpy as np

from vpr_ros import images
from vpr_ros.arrays import Image
from vpr_ros.errors import BadFrameError, VprError
from vpr_ros.paths import expanded


class Mask:
    """An image of any size, white where pixels are to be ignored. Several cameras' masks stand side by side."""

    def __init__(self, file: bytes) -> None:
        self.file = file
        self._hidden = (images.grey(images.checked(images.decode(file))) > 127).astype(np.uint8) if file else None

    @classmethod
    def read(cls, path: str) -> Mask:
        try:
            mask = cls(expanded(path).read_bytes() or b"empty")
        except (OSError, BadFrameError) as error:
            raise VprError(f"cannot read the mask {path}: {error}") from error
        if mask._hidden is None or not 0 < mask._hidden.mean() < 0.75:
            raise VprError(f"the mask {path} must be white on the robot, under 3/4 of it, and black elsewhere")
        return mask

    def apply(self, image: Image, camera: int, cameras: int) -> Image:
        if self._hidden is None:
            return image
        size = image.shape[1::-1]
        hidden = cv2.resize(
            np.array_split(self._hidden, cameras, axis=1)[camera], size, interpolation=cv2.INTER_NEAREST
        )
        # The scene's own mean, so that a covered lens still looks blank.
        mean = cv2.mean(image, 1 - hidden)
        return cv2.add(cv2.bitwise_and(image, image, mask=1 - hidden), np.array(mean), image.copy(), hidden)
