"""Bring any camera's pixels to 8-bit BGR or grey, and to the size that a stage works at."""

from __future__ import annotations

import math
from numbers import Real

import cv2
import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.errors import BadFrameError
from vpr_ros.process import MOST_PIXELS

ODDEST_SHAPE = 50
PICTURE_SIDE = 256
_REDUCED = {
    1: 0,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}


def checked(image: object) -> Image:
    """An 8-bit BGR or grey image from an 8- or 16-bit array of 1, 3 or 4 channels."""
    if not isinstance(image, np.ndarray):
        raise BadFrameError(f"an image must be a numpy array, not {type(image).__name__}")
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,), (4,)) or image.size == 0:
        raise BadFrameError(f"an image must be BGR or grey, not of shape {image.shape}")
    if image.shape[0] * image.shape[1] > MOST_PIXELS:
        raise BadFrameError(f"{image.shape[1]}x{image.shape[0]} is beyond the limit of {MOST_PIXELS:,} pixels")
    if max(image.shape[:2]) > ODDEST_SHAPE * min(image.shape[:2]):
        raise BadFrameError(f"{image.shape[1]}x{image.shape[0]} is beyond the limit of {ODDEST_SHAPE} to 1 in shape")
    if image.dtype.kind != "u" or image.itemsize > 2:
        raise BadFrameError(f"pixels must be 8- or 16-bit unsigned integers, not {image.dtype}")
    if image.ndim == 3:
        image = image[..., :3] if image.shape[2] > 1 else image[..., 0]
    return np.ascontiguousarray(to_8_bits(image))


def checked_frame(image: object, stamp: float, cameras: int | None) -> list[Image]:
    """A checked image from each camera, given one image or a list of them."""
    frame = [checked(each) for each in (image if isinstance(image, (list, tuple)) else [image])]
    if not frame or len(frame) != (cameras or len(frame)):
        raise BadFrameError(f"the map is for {cameras} camera(s), and this frame has {len(frame)} image(s)")
    if not isinstance(stamp, Real) or not math.isfinite(stamp):
        raise BadFrameError(f"a stamp must be a finite number of seconds, not {stamp!r}")
    return frame


def to_8_bits(image: Image) -> Image:
    if image.itemsize == 1:
        return image
    # Sensors of 10, 12 and 14 bits often fill only the low bits, and nothing says so.
    bits = max(8, int(image.max()).bit_length())
    return (image >> (bits + bits % 2 - 8)).astype(np.uint8)


def decode(data: bytes | Image, reduction: int = 1) -> Image:
    """The pixels of a JPEG, PNG or other image file, at their own depth. A JPEG is quicker at 1/2, 1/4 or 1/8 size."""
    try:
        image = cv2.imdecode(
            np.frombuffer(data, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | _REDUCED[reduction]
        )
    except cv2.error as error:
        if "MAX_IMAGE_PIXELS" in str(error):
            raise BadFrameError(f"the image is beyond the limit of {MOST_PIXELS:,} pixels") from error
        image = None
    if image is None:
        raise BadFrameError("the image data is empty, damaged or in an unknown format")
    return image


def picture(image: Image) -> bytes:
    """A small JPEG."""
    height, width = image.shape[:2]
    scale = min(1, PICTURE_SIDE / max(width, height))
    small = resized(image, max(1, round(width * scale)), max(1, round(height * scale)))
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def grey(image: Image) -> Image:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def bgr(image: Image) -> Image:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def resized(image: Image, width: int, height: int, in_grey: bool = False) -> Image:
    """Resize without aliasing. Area averaging is quick only for exact halves, so aim for those."""
    while image.shape[1] >= 3 * width and image.shape[0] >= 3 * height:
        image = _halved(image)
    image = grey(image) if in_grey else image
    doublings = max(0, int(math.log2(max(image.shape[1] / width, image.shape[0] / height)) + 0.5))
    if image.shape[1::-1] != (size := (width << doublings, height << doublings)):
        image = cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)
    for _ in range(doublings):
        image = _halved(image)
    return image


def _halved(image: Image) -> Image:
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
