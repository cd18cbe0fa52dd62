"""From the names that users type to matchers."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache

from vpr_ros.errors import VprError
from vpr_ros.evaluation.baselines.baseline import Baseline, DenseSimilarities, SingleImages, WholeDrive
from vpr_ros.evaluation.baselines.bayes import Bayes
from vpr_ros.evaluation.baselines.contract import Matcher
from vpr_ros.evaluation.baselines.sequences import Able, SeqSlam
from vpr_ros.landmarks.map_scenes import MapScenes
from vpr_ros.localizer import Localizer
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import MATCHERS, LocalizerSettings

_SINGLE_IMAGES = ("landmarks", "retrieval", "retrieval:pool")
_BASELINE = re.compile(r"(?:paper-dtw|nearest|svm|bayes|(?:able|seqslam)(?::[1-9][0-9]{0,2})?)(:centred)?")


def checked(name: str) -> str:
    if name.lower() not in ("dtw", *_SINGLE_IMAGES) and not _BASELINE.fullmatch(name.lower()):
        raise VprError(f"matcher must be {MATCHERS}, not {name!r}")
    return name.lower()


def build(names: Iterable[str], route_map: RouteMap, settings: LocalizerSettings) -> dict[str, Matcher]:
    similarities_of = cache(lambda is_centred: DenseSimilarities(route_map, is_centred))
    scenes = cache(lambda: MapScenes(route_map.file))

    def matcher(name: str) -> Matcher:
        if name == "dtw":
            return Localizer(route_map, settings)
        return SingleImages(name, route_map, scenes()) if name in _SINGLE_IMAGES else _baseline(name, similarities_of)

    return {name: matcher(name) for name in map(checked, names)}


def _baseline(name: str, similarities_of: Callable[[bool], DenseSimilarities]) -> Matcher:
    """scikit-learn is imported only for the method that needs it."""
    method, *options = name.split(":")
    similarities, length = similarities_of("centred" in options), [int(each) for each in options if each.isdigit()]
    if method == "paper-dtw":
        return WholeDrive(similarities)
    if method == "svm":
        from vpr_ros.evaluation.baselines.svm import Svm

        return Baseline(Svm(len(similarities.map), similarities.among_keyframes), similarities)
    if method == "seqslam":
        return Baseline(SeqSlam(*length), similarities)
    return Baseline(Bayes() if method == "bayes" else Able(*length) if method == "able" else Able(1), similarities)
