"""Decode sensor_msgs images, live or from a bag, without ROS."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from vpr_ros import images
from vpr_ros.arrays import Image
from vpr_ros.errors import BadFrameError

RAW, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"

# OpenCV names a Bayer pattern by its second row, ROS by its first.
_BAYER = {
    "bayer_rggb": cv2.COLOR_BayerBG2BGR,
    "bayer_bggr": cv2.COLOR_BayerRG2BGR,
    "bayer_gbrg": cv2.COLOR_BayerGR2BGR,
    "bayer_grbg": cv2.COLOR_BayerGB2BGR,
}
_FAMILIES: dict[str, tuple[int, int | None]] = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, None),
    "rgba": (4, cv2.COLOR_RGB2BGR),
    **{name: (1, conversion) for name, conversion in _BAYER.items()},
}
# For each encoding: bytes a value, values a pixel, and the conversion to BGR.
_PACKED: dict[str, tuple[int, int, int | None]] = {
    **{f"{name}{8 * size}": (size, *layout) for name, layout in _FAMILIES.items() for size in (1, 2)},
    **{f"{8 * size}uc{channels}": (size, channels, None) for size in (1, 2) for channels in (1, 3, 4)},
    **dict.fromkeys(("yuv422", "uyvy"), (1, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (1, 2, cv2.COLOR_YUV2BGR_YUY2)),
    "8uc": (1, 1, None),
}
_PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
_DEPTH = ("16uc1", "32fc1", "64fc1")


def stamp_of(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)


def info_topic(camera: str) -> str:
    """Where image_transport's convention puts the camera_info of an image topic."""
    return f"{camera.removesuffix('/compressed').rpartition('/')[0]}/camera_info"


def focal_length(info: Any) -> float | None:
    """From a CameraInfo, in image widths. None if the camera is not calibrated."""
    pixels, width = (info.k if hasattr(info, "k") else info.K)[0], info.roi.width or info.width
    return float(pixels / width) if width and 0 < pixels < np.inf else None


def is_depth(message: Any) -> bool:
    return _encoding(message) in _DEPTH or "compresseddepth" in getattr(message, "format", "").lower()


def decode(message: Any, reduction: int = 1) -> Image:
    """The 8-bit BGR or grey pixels of an Image or a CompressedImage."""
    encoding = _encoding(message)
    if is_depth(message):
        raise BadFrameError(f"this is a depth image ({encoding.upper()}); use a colour or mono camera topic")
    try:
        if hasattr(message, "format"):
            return _compressed(message, encoding, reduction)
        return _planar(message, encoding) if encoding in _PLANAR else _packed(message, encoding)
    except cv2.error as error:
        raise BadFrameError(f"the image's size does not suit the encoding {encoding}") from error


class Reducer:
    """Decodes one camera's JPEG images no larger than is needed, going by the size of the one before."""

    def __init__(self, least: tuple[int, int]) -> None:
        self._least, self._reduction = least, 1

    def decode(self, message: Any) -> Image:
        # A mosaic must be whole to be turned into colours.
        if not hasattr(message, "format") or bytes(message.data[:2]) != b"\xff\xd8" or "bayer" in _encoding(message):
            return decode(message)
        image, used = decode(message, self._reduction), self._reduction
        room = min(size * used / least for size, least in zip(image.shape[1::-1], self._least, strict=True))
        self._reduction = max(each for each in (1, 2, 4, 8) if each <= max(1, room))
        return image if self._reduction >= used else decode(message, self._reduction)


def _encoding(message: Any) -> str:
    """A compressed image's format starts with the encoding that it had: "rgb8; jpeg compressed bgr8"."""
    name: str = message.format if hasattr(message, "format") else message.encoding
    return name.partition(";")[0].strip().lower()


def _compressed(message: Any, encoding: str, reduction: int) -> Image:
    image = images.checked(images.decode(message.data, reduction))
    if image.ndim == 3:
        return cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if "compressed rgb" in message.format else image
    mosaic = _BAYER.get(encoding.rstrip("0123456789"))
    # Newer image_transport turns a mosaic to grey first, and then says "mono8".
    return image if mosaic is None or message.format.endswith("mono8") else cv2.cvtColor(image, mosaic)


def _packed(message: Any, encoding: str) -> Image:
    if encoding not in _PACKED:
        raise BadFrameError(f"the image encoding {message.encoding!r} is not supported")
    size, channels, conversion = _PACKED[encoding]
    rows = _rows(message, message.height, message.width * channels * size, message.step)
    values = rows.view(f"{'>' if message.is_bigendian else '<'}u{size}").reshape(message.height, -1, channels)
    image = images.to_8_bits(values[..., :3])
    return images.checked(image if conversion is None else cv2.cvtColor(image, conversion))


def _planar(message: Any, encoding: str) -> Image:
    """A plane of brightness, then one of colour at half the height."""
    rows, step = message.height * 3 // 2, message.step
    if step * message.height == len(message.data):
        # Some drivers meet the rule "size = height * step" by counting the colour in one or the other.
        rows, step = (message.height, step) if 2 * step < 3 * message.width else (rows, step * 2 // 3)
    return cv2.cvtColor(_rows(message, rows, message.width, step), _PLANAR[encoding])


def _rows(message: Any, count: int, length: int, step: int) -> Image:
    """The bytes of each row, without the padding that `step` may add."""
    data, step = np.frombuffer(message.data, np.uint8), step or length
    if not count or not 0 < length <= step or len(data) < count * step:
        raise BadFrameError(
            f"{len(data)} bytes in rows of {step} do not make a "
            f"{message.width}x{message.height} {message.encoding} image"
        )
    return np.ascontiguousarray(data[: count * step].reshape(count, step)[:, :length])
