"""A video file as a recording."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import cv2

from vpr_ros.errors import SourceError
from vpr_ros.sources.source import Frame

SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts"),
    *(".wmv", ".flv", ".ogv", ".3gp", ".gif", ".h264", ".h265", ".hevc", ".mjpg", ".mjpeg"),
)
LONGEST_DAMAGE = 100  # Unreadable frames in a row after which the video is taken to have ended.


class Video:
    def __init__(self, path: Path, fps: float) -> None:
        self._path = path
        capture = self._open()
        self.fps = max(0.0, capture.get(cv2.CAP_PROP_FPS)) or fps
        self.length = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT))) or None
        if not capture.grab():
            raise SourceError(f"{path} is not a video that can be played: it is empty, damaged or of an unknown codec")

    def __iter__(self) -> Iterator[Frame]:
        capture, unread, stamp = self._open(), 0, 0.0
        for number in count():
            succeeded, image = capture.read()
            if not succeeded:
                # Damage and the end look the same, until a later frame can be read.
                unread += 1
                if unread > LONGEST_DAMAGE:
                    return
                continue
            for lost in range(number - unread, number):
                stamp += 1 / self.fps
                yield Frame(lost, stamp, problem=f"{self._path.name}: the frame is damaged")
            # A raw stream has no times.
            unread, stamp = 0, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 or number / self.fps
            yield Frame(number, stamp, (image,))

    def _open(self) -> cv2.VideoCapture:
        # Absolute, or a name with a colon would be taken for a URL.
        return cv2.VideoCapture(str(self._path.resolve()), cv2.CAP_FFMPEG)
