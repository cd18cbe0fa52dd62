"""Fit the images of a camera with another aspect ratio to the map's."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from vpr_ros.arrays import Image

SAME_SHAPE = 0.04  # Logarithmic.
# Image widths and heights kept, as powers of the ratio of the aspects: stretched, as wide, or as high as the map's.
WAYS = ((0, 0), (0, 1), (-1, 0))
CLEAR_LEAD = 15.0
EAGER_TRIALS, TRIAL_PERIOD = 16, 8


class Framing:
    """Nothing says whether the other camera sees more, less or the same, so each way is tried until one leads."""

    def __init__(self, sizes: list[list[int]]) -> None:
        self._aspects = [width / height for width, height in sizes]
        self._ratios = [1.0] * len(sizes)
        self._votes, self._views = np.zeros(len(WAYS)), 0

    @property
    def width(self) -> float:
        """Of the first camera's fitted image, in that camera's own widths."""
        return float(self._ratios[0] ** WAYS[self._votes.argmax()][0])

    def fitted(self, frame: Sequence[Image], way: int | None = None) -> list[Image]:
        ratios = [image.shape[1] / image.shape[0] / aspect for image, aspect in zip(frame, self._aspects, strict=True)]
        ratios = [ratio if abs(np.log(ratio)) > SAME_SHAPE else 1.0 for ratio in ratios]
        if ratios != self._ratios:
            self._ratios, self._votes, self._views = ratios, np.zeros(len(WAYS)), 0
        across, down = WAYS[self._votes.argmax() if way is None else way]
        return [_window(image, ratio**across, ratio**down) for image, ratio in zip(frame, ratios, strict=True)]

    def vote(self, frame: Sequence[Image], best_score: Callable[[list[Image]], float]) -> bool:
        """Try each way on a new view, while that is needed. Returns whether the choice has changed."""
        self._views += 1
        second, first = np.sort(self._votes)[-2:]
        is_due = self._views <= EAGER_TRIALS or self._views % TRIAL_PERIOD == 0
        if set(self._ratios) == {1.0} or first - second > CLEAR_LEAD or not is_due:
            return False
        before = self._votes.argmax()
        self._votes += [best_score(self.fitted(frame, way)) for way in range(len(WAYS))]
        return bool(self._votes.argmax() != before)


def _window(image: Image, widths: float, heights: float) -> Image:
    """Crop or pad around the centre."""
    if widths == heights == 1:
        return image
    height, width = image.shape[:2]
    x, y = (round(size * (min(share, 4) - 1) / 2) for size, share in ((width, widths), (height, heights)))
    x, y = max(x, (1 - width) // 2 + 1), max(y, (1 - height) // 2 + 1)
    cropped = image[max(0, -y) : height + min(0, y), max(0, -x) : width + min(0, x)]
    x, y = max(0, x), max(0, y)
    return cv2.copyMakeBorder(cropped, y, y, x, x, cv2.BORDER_CONSTANT, value=cv2.mean(cropped))
