"""Fit the images of a camera with another aspect ratio to the map's."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.descriptors.describer import Describer, Glance
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.search import Search
from vpr_ros.tracking.similarity import Conditions

SAME_SHAPE, ODDEST = 0.04, 3.0  # The logarithm of a ratio of aspects, and such a ratio.
# Image heights and widths kept, as powers of the ratio of the aspects: stretched, as wide, or as high as the map's.
WAYS = ((0, 0), (1, 0), (0, -1))
CLEAR_LEAD = 15.0
EAGER_TRIALS, TRIAL_PERIOD = 16, 8


class Framing:
    """Nothing says whether the other camera sees more, less or the same, so each way is tried until one leads."""

    def __init__(self, route_map: RouteMap, describer: Describer) -> None:
        self._map, self._describer = route_map, describer
        self._aspects = [width / height for width, height in route_map.header.sizes]
        self._start([1.0] * len(self._aspects))

    @property
    def width(self) -> float:
        """Of the first camera's fitted image, in that camera's own widths."""
        return float(self._ratios[0] ** WAYS[self._votes.argmax()][1])

    def glance(self, frame: Sequence[Image], way: int | None = None) -> Glance:
        ratios = [image.shape[1] / image.shape[0] / aspect for image, aspect in zip(frame, self._aspects, strict=True)]
        ratios = [min(max(each, 1 / ODDEST), ODDEST) if abs(math.log(each)) > SAME_SHAPE else 1.0 for each in ratios]
        if ratios != self._ratios:
            self._start(ratios)
        if not self._trials:
            return self._describer.glance(frame)
        windows = np.power.outer(ratios, WAYS[self._votes.argmax() if way is None else way])
        fitted = [_window(image, *window) for image, window in zip(frame, windows.tolist(), strict=True)]
        return self._describer.glance(fitted, 1 / windows)

    def reconsider(self, frame: Sequence[Image], glance: Glance) -> Glance:
        """Try each way on a new view, while that is needed, and return the leader's glance."""
        if not self._trials:
            return glance
        self._views += 1
        second, first = np.sort(self._votes)[-2:]
        is_due = self._views <= EAGER_TRIALS or self._views % TRIAL_PERIOD == 0
        if first - second > CLEAR_LEAD or not is_due:
            return glance
        glances = [self.glance(frame, way) for way in range(len(WAYS))]
        for way, (each, (conditions, search)) in enumerate(zip(glances, self._trials, strict=True)):
            view = conditions.remove(each.as_seen(self._describer.describe(each)))
            # Padding lowers the score of a true match too.
            self._votes[way] += view.scores(search.candidates(view)).max() / each.shown.clip(0.1, 1).prod() ** 0.25
        return glances[int(self._votes.argmax())]

    def _start(self, ratios: list[float]) -> None:
        self._ratios, self._votes, self._views = ratios, np.zeros(len(WAYS)), 0
        # Each way learns the drive's conditions for itself, or the one in use would always look best.
        self._trials = [(Conditions(self._map), Search(self._map)) for _ in WAYS if set(ratios) != {1.0}]


def _window(image: Image, heights: float, widths: float) -> Image:
    """Crop or pad around the centre."""
    if heights == widths == 1:
        return image
    height, width = image.shape[:2]
    y, x = int(height * (heights - 1) / 2), int(width * (widths - 1) / 2)
    cropped = image[max(0, -y) : height + min(0, y), max(0, -x) : width + min(0, x)]
    y, x = max(0, y), max(0, x)
    return cv2.copyMakeBorder(cropped, y, y, x, x, cv2.BORDER_REFLECT)
