"""From the names that users type to matchers."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from vpr_ros.errors import VprError
from vpr_ros.localizer import Localizer
from vpr_ros.matchers.able import Able
from vpr_ros.matchers.baseline import Baseline, WholeDrive
from vpr_ros.matchers.bayes import Bayes
from vpr_ros.matchers.columns import Columns
from vpr_ros.matchers.contract import Matcher
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import BASELINES, CENTRED, MATCHERS, LocalizerSettings


def checked(name: str) -> str:
    if name.lower() != "dtw" and name.lower().removesuffix(CENTRED) not in BASELINES:
        raise VprError(f"matcher must be {MATCHERS}, not {name!r}")
    return name.lower()


def build(names: Iterable[str], route_map: RouteMap, settings: LocalizerSettings) -> dict[str, Matcher]:
    columns = cache(lambda is_centred: Columns(route_map, is_centred))
    return {
        name: Localizer(route_map, settings)
        if name == "dtw"
        else _baseline(name.removesuffix(CENTRED), columns(name.endswith(CENTRED)))
        for name in map(checked, names)
    }


def _baseline(name: str, columns: Columns) -> Matcher:
    if name == "paper-dtw":
        return WholeDrive(columns)
    if name == "svm":
        from vpr_ros.matchers.svm import Svm

        return Baseline(Svm(len(columns.map), columns.among_keyframes), columns)
    if name == "seqslam":
        from vpr_ros.matchers.seqslam import SeqSlam

        return Baseline(SeqSlam(), columns)
    return Baseline(Bayes() if name == "bayes" else Able() if name == "able" else Able(length=1), columns)
