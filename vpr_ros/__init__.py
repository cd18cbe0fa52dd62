"""Visual route localization: record a route with one camera, then know where on it the robot is."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from vpr_ros.errors import BadFrameError, MapError, PoseError, VprError
from vpr_ros.match import Match, Reason, State
from vpr_ros.poses.pose import Pose
from vpr_ros.poses.reading import Fix, PoseFrame, Reading
from vpr_ros.settings import LocalizerSettings, MapperSettings

if TYPE_CHECKING:
    from vpr_ros.localizer import Localizer
    from vpr_ros.mapper import Mapper
    from vpr_ros.route.route_map import RouteMap

__all__ = [
    "BadFrameError",
    "Fix",
    "Localizer",
    "LocalizerSettings",
    "MapError",
    "Mapper",
    "MapperSettings",
    "Match",
    "Pose",
    "PoseError",
    "PoseFrame",
    "Reading",
    "Reason",
    "RouteMap",
    "State",
    "VprError",
]

# These need OpenCV, which `vpr --help` should not wait for.
_LAZY = {"Localizer": "localizer", "Mapper": "mapper", "RouteMap": "route.route_map"}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
