"""Fit the images of a camera with another aspect ratio to the map's."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.descriptors.contract import Grids
from vpr_ros.frontend.describer import Describer, PreprocessedFrame, preprocess

SAME_SHAPE, ODDEST = 0.04, 3.0  # The logarithm of a ratio of aspects, and such a ratio.
# Image heights and widths kept, as powers of the ratio of the aspects: stretched, as wide, or as high as the map's.
WAYS = ((0, 0), (1, 0), (0, -1))
CLEAR_LEAD = 15.0
EAGER_TRIALS, TRIAL_PERIOD = 32, 8

# For the views of a drive in turn, the best z-score that each reaches in the map.
Scorer = Callable[[Grids], float]


class AspectRatioFitter:
    """Nothing says whether the other camera sees more, less or the same, so each way is tried until one leads."""

    def __init__(self, sizes: list[list[int]], describer: Describer, new_scorer: Callable[[], Scorer]) -> None:
        self._describer, self._new_scorer = describer, new_scorer
        self._aspects = [width / height for width, height in sizes]
        self._start([1.0] * len(self._aspects))

    def preprocess(self, images: Sequence[Image], way: int | None = None) -> PreprocessedFrame:
        ratios = [image.shape[1] / image.shape[0] / aspect for image, aspect in zip(images, self._aspects, strict=True)]
        ratios = [min(max(each, 1 / ODDEST), ODDEST) if abs(math.log(each)) > SAME_SHAPE else 1.0 for each in ratios]
        if ratios != self._ratios:
            self._start(ratios)
        if not self._scorers:
            return preprocess(images)
        windows = np.power.outer(ratios, WAYS[self._votes.argmax() if way is None else way])
        fitted = [_window(image, *window) for image, window in zip(images, windows.tolist(), strict=True)]
        return preprocess(fitted, 1 / windows)._replace(width=float(windows[0, 1]))

    def reconsider(self, images: Sequence[Image], frame: PreprocessedFrame) -> PreprocessedFrame:
        """Try each way on a new view, while that is needed, and return the leader's frame."""
        if not self._scorers:
            return frame
        self._views += 1
        second, first = np.sort(self._votes)[-2:]
        is_due = self._views <= EAGER_TRIALS or self._views % TRIAL_PERIOD == 0
        if first - second > CLEAR_LEAD or not is_due:
            return frame
        frames = [self.preprocess(images, way) for way in range(len(WAYS))]
        for way, (each, best_score) in enumerate(zip(frames, self._scorers, strict=True)):
            score = best_score(each.only_visible(self._describer.describe(each)))
            self._votes[way] += score / each.visible.clip(0.1, 1).prod() ** 0.25  # Padding lowers a true match's too.
        return frames[int(self._votes.argmax())]._replace(is_provisional=self._views <= EAGER_TRIALS)

    def _start(self, ratios: list[float]) -> None:
        self._ratios, self._votes, self._views = ratios, np.zeros(len(WAYS)), 0
        # Each way has a running mean of its own, or the one in use would always look best.
        self._scorers = [self._new_scorer() for _ in WAYS if set(ratios) != {1.0}]


def _window(image: Image, heights: float, widths: float) -> Image:
    """Crop or pad around the centre."""
    if heights == widths == 1:
        return image
    height, width = image.shape[:2]
    y, x = int(height * (heights - 1) / 2), int(width * (widths - 1) / 2)
    cropped = image[max(0, -y) : height + min(0, y), max(0, -x) : width + min(0, x)]
    y, x = max(0, y), max(0, x)
    return cv2.copyMakeBorder(cropped, y, y, x, x, cv2.BORDER_REFLECT)
