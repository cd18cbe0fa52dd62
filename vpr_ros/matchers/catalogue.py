"""From the names that users type to matchers."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache

from vpr_ros.errors import VprError
from vpr_ros.landmarks.scenes import Scenes
from vpr_ros.localizer import Localizer
from vpr_ros.matchers.able import Able
from vpr_ros.matchers.baseline import Baseline, WholeDrive
from vpr_ros.matchers.bayes import Bayes
from vpr_ros.matchers.columns import Columns
from vpr_ros.matchers.contract import Matcher
from vpr_ros.matchers.single_images import SingleImages
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import MATCHERS, LocalizerSettings

_SINGLE_IMAGES = ("landmarks", "retrieval", "retrieval:pool")
_BASELINE = re.compile(r"(?:paper-dtw|nearest|svm|bayes|(?:able|seqslam)(?::[1-9][0-9]{0,2})?)(:centred)?")


def checked(name: str) -> str:
    if name.lower() not in ("dtw", *_SINGLE_IMAGES) and not _BASELINE.fullmatch(name.lower()):
        raise VprError(f"matcher must be {MATCHERS}, not {name!r}")
    return name.lower()


def build(names: Iterable[str], route_map: RouteMap, settings: LocalizerSettings) -> dict[str, Matcher]:
    columns_of = cache(lambda is_centred: Columns(route_map, is_centred))
    scenes = cache(lambda: Scenes(route_map.file))

    def matcher(name: str) -> Matcher:
        if name == "dtw":
            return Localizer(route_map, settings)
        return SingleImages(name, route_map, scenes()) if name in _SINGLE_IMAGES else _baseline(name, columns_of)

    return {name: matcher(name) for name in map(checked, names)}


def _baseline(name: str, columns_of: Callable[[bool], Columns]) -> Matcher:
    """SciPy and scikit-learn are imported only for the methods that need them."""
    method, *options = name.split(":")
    columns, length = columns_of("centred" in options), [int(each) for each in options if each.isdigit()]
    if method == "paper-dtw":
        return WholeDrive(columns)
    if method == "svm":
        from vpr_ros.matchers.svm import Svm

        return Baseline(Svm(len(columns.map), columns.among_keyframes), columns)
    if method == "seqslam":
        from vpr_ros.matchers.seqslam import SeqSlam

        return Baseline(SeqSlam(*length), columns)
    return Baseline(Bayes() if method == "bayes" else Able(*length) if method == "able" else Able(1), columns)
