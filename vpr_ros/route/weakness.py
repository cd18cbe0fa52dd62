"""Find where a route will be hard to localize on, from its map alone."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from vpr_ros import images
from vpr_ros.arrays import Bools, Floats, Ints
from vpr_ros.descriptors import hog
from vpr_ros.route.aliasing import aliases_of, imitation
from vpr_ros.route.route_map import RouteMap
from vpr_ros.storage.access import damage_reported

DARK, FEATURELESS = 35.0, 0.1  # A mean grey level, and a share of the image that has edges.
CHANGED, CHANGE_SPAN = 0.3, 5  # A share of the usual fit, and the keyframes that it is the median of.
EDGE = 12
LOOK_ALIKE = 0.25  # A share of patches.
SHORTEST, BRIDGED = 3, 3  # In keyframes: for a stretch to be reported, and for two to be joined.
SHORTEST_LOOK_ALIKE = 5
BLOCK, COMPARED = 256, 8192


class Stretch(NamedTuple):
    kind: str
    first: int
    last: int
    note: str
    shown: tuple[int, int]  # Two keyframes that show the weakness.


class KeyframeQuality(NamedTuple):
    """For each keyframe, in driving order. Without pictures, brightness and detail are NaN."""

    aliases: Ints
    alias_shares: Floats  # Of its patches, which the best other place has too.
    brightness: Floats
    detail: Floats
    fits: Floats  # Of the recording to the latest learned drives. NaN where none has come by.


def measure(route_map: RouteMap, blocks: Iterable[int]) -> KeyframeQuality:
    """`blocks` is range(0, len(route_map), BLOCK), in a progress bar if the caller likes."""
    rows, alias = [], 0
    for start in blocks:
        for keyframe in route_map.graph.order[start : start + BLOCK].tolist():
            alias, share = _alias(route_map, keyframe, _candidates(route_map, keyframe, alias))
            rows.append((alias, share, *_looks(route_map, keyframe)))
    aliases, shares, brightness, detail = np.array(rows).T
    return KeyframeQuality(aliases.astype(np.intp), shares, brightness, detail, _fits(route_map))


def weak_stretches(route_map: RouteMap, found: KeyframeQuality) -> list[Stretch]:
    graph, stretches = route_map.graph, []
    changed = "learned drives fit the recording {:.0%} as well as elsewhere; record it again"
    for route in range(len(route_map.routes)):
        span = graph.span(route)
        keyframes, aliases = graph.order[span], found.aliases[span]
        for run in _look_alike_runs(found.alias_shares[span] > LOOK_ALIKE, graph.places[aliases]):
            other = np.sort(aliases[run])
            note = f"resembles {other[0]}-{other[-1]}"
            stretches.append(Stretch("look-alike", *_ends(keyframes[run]), note, _pair(keyframes[run], aliases[run])))
        for kind, values, limit, words in (
            ("featureless", found.detail[span], FEATURELESS, "edges in {:.0%} of the image"),
            ("dark", found.brightness[span], DARK, "mean grey level {:.0f} of 255"),
            ("changed", found.fits[span], CHANGED, changed),
        ):
            for run in (run for run in _runs(values < limit, BRIDGED) if len(run) >= SHORTEST):
                ends = _ends(keyframes[run])
                stretches.append(Stretch(kind, *ends, words.format(values[run].mean()), ends))
        for run in _runs(np.diff(graph.stretches[keyframes]) != 0, 0):
            first, last = _ends(keyframes[run[0] : run[-1] + 2])
            note = "neighbouring views have little in common"
            stretches.append(Stretch("gap", first, last, note, (first, int(keyframes[run[0] + 1]))))
    return sorted(stretches, key=lambda each: graph.places[each.first])


def _fits(route_map: RouteMap) -> Floats:
    """The middle of a keyframe's last visits, so that one blocked view or detour among three is no change."""
    fits = np.full(len(route_map), np.nan)
    with damage_reported(route_map.path):
        for keyframe, visits in groupby(route_map.file.visits(), itemgetter(0)):
            fits[route_map.graph.places[keyframe]] = median(fit for _, fit in visits)
    visited = ~np.isnan(fits)
    fits[visited] = median_filter(fits[visited], CHANGE_SPAN) if visited.any() else 0
    return fits


def _candidates(route_map: RouteMap, keyframe: int, last_alias: int) -> Ints:
    """Its aliases, which in a large map are searched for in its submap and in a sample of the rest."""
    graph, codes, stride = route_map.graph, route_map.codes, -(-len(route_map) // COMPARED)
    found = aliases_of(graph, codes, keyframe, range(keyframe % stride, len(graph), stride))
    if stride == 1:
        return found
    # A sample meets a look-alike only here and there, so follow it from there.
    onward = graph.ahead(np.array([last_alias]), np.arange(3))[0]
    nearby = aliases_of(graph, codes, keyframe, route_map.submap_of(keyframe).keyframes)
    return np.array(sorted({*found, *onward, *nearby}), np.intp)


def _alias(route_map: RouteMap, keyframe: int, shortlist: Ints) -> tuple[int, float]:
    others, appearances = shortlist[shortlist >= 0], route_map.submap_of(keyframe).appearances
    elsewhere = others[route_map.graph.is_elsewhere(keyframe, others)].tolist()
    share, alias = max(((imitation(appearances, keyframe, each), each) for each in elsewhere), default=(0.0, keyframe))
    return alias, share


def _looks(route_map: RouteMap, keyframe: int) -> tuple[float, float]:
    """The brightness and the detail of the best camera."""
    thumbnails = [hog.thumbnail(picture) for picture in route_map.pictures(keyframe)]
    if not thumbnails:
        return np.nan, np.nan
    details = []
    for thumbnail in thumbnails:
        cells = images.resized(thumbnail, hog.WIDTH // 2, hog.HEIGHT // 2).reshape(hog.ROWS, 4, hog.COLUMNS, 4)
        details.append(float((np.ptp(cells, axis=(1, 3)) > EDGE * min(1, 0.3 + thumbnail.mean() / 100)).mean()))
    return max(float(each.mean()) for each in thumbnails), max(details)


def _runs(marked: Bools, bridged: int) -> list[Ints]:
    places = np.flatnonzero(marked)
    return [run for run in np.split(places, np.flatnonzero(np.diff(places) > bridged + 1) + 1) if len(run)]


def _look_alike_runs(marked: Bools, alias_places: Ints) -> list[Ints]:
    """Only a similarity that goes on along both places fools a matcher of sequences."""
    runs: list[list[int]] = []
    for at in np.flatnonzero(marked).tolist():
        recent = (run for run in reversed(runs[-BRIDGED - 1 :]) if at - run[-1] <= BRIDGED + 1)
        steps = ((run, alias_places[at] - alias_places[run[-1]]) for run in recent)
        if run := next((run for run, step in steps if -2 <= step <= 2 * (at - run[-1]) + 2), None):
            run.append(at)
        else:
            runs.append([at])
    # From some way off, the end of a look-alike still fits. Its alias does not advance there.
    advances = [np.array(run[1:], np.intp)[np.diff(alias_places[run]) > 0] for run in runs]
    return [run for run in advances if len(run) >= SHORTEST_LOOK_ALIKE]


def _ends(keyframes: Ints) -> tuple[int, int]:
    return int(keyframes[0]), int(keyframes[-1])


def _pair(keyframes: Ints, aliases: Ints) -> tuple[int, int]:
    return int(keyframes[len(keyframes) // 2]), int(aliases[len(aliases) // 2])
