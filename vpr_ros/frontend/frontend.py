"""From a camera's images to the query that a matcher is given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from vpr_ros import images
from vpr_ros.arrays import Image
from vpr_ros.descriptors.contract import Grids
from vpr_ros.frontend.aspect_ratio import AspectRatioFitter, Scorer
from vpr_ros.frontend.describer import Describer, PreprocessedFrame
from vpr_ros.settings import DescriberSettings
from vpr_ros.storage.file import Header


class DescribedFrame(NamedTuple):
    frame: PreprocessedFrame  # Perhaps fitted to the map's aspect ratio in a better way than the query's.
    grids: Grids


class Query(NamedTuple):
    """Describing may run a network, and most frames show nothing new, so it is done only on demand."""

    stamp: float
    frame: PreprocessedFrame
    describe: Callable[[], DescribedFrame]


class Frontend:
    """Checks, masks, crops and describes images as the map's were."""

    def __init__(self, header: Header, settings: DescriberSettings, new_scorer: Callable[[], Scorer]) -> None:
        self._describer, self._cameras = Describer(header.descriptor, settings), len(header.sizes)
        self._fitter = AspectRatioFitter(header.sizes, self._describer, new_scorer)

    def query(self, image: Image | Sequence[Image], stamp: float) -> Query:
        masked = self._describer.masked(images.checked_frame(image, stamp, self._cameras))
        first = self._fitter.preprocess(masked)

        def describe() -> DescribedFrame:
            frame = self._fitter.reconsider(masked, first)
            return DescribedFrame(frame, frame.only_visible(self._describer.describe(frame)))

        return Query(stamp, first, describe)
