"""From a camera's images to what a matcher is given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from vpr_ros import images
from vpr_ros.arrays import Image
from vpr_ros.descriptors.contract import Grids
from vpr_ros.descriptors.describer import Describer, Glance
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import DescriberSettings
from vpr_ros.tracking.framing import Framing


class Sight(NamedTuple):
    """A frame at a glance. Studying it gives all of its grids, and perhaps a glance that is framed better."""

    stamp: float
    glance: Glance
    study: Callable[[], tuple[Glance, Grids]]


class Eye:
    """Masks, frames and describes images as the map's were."""

    def __init__(self, route_map: RouteMap, settings: DescriberSettings) -> None:
        self._describer, self._cameras = Describer(route_map.header.recipe, settings), len(route_map.header.sizes)
        self.framing = Framing(route_map, self._describer)

    def look(self, image: Image | Sequence[Image], stamp: float) -> Sight:
        frame = self._describer.masked(images.checked_frame(image, stamp, self._cameras))
        first = self.framing.glance(frame)

        def study() -> tuple[Glance, Grids]:
            glance = self.framing.reconsider(frame, first)
            return glance, glance.as_seen(self._describer.describe(glance))

        return Sight(stamp, first, study)
