"""The published methods as matchers."""

from __future__ import annotations

import math

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.descriptors.contract import Grids
from vpr_ros.descriptors.grids import unit
from vpr_ros.errors import VprError
from vpr_ros.evaluation.baselines.contract import Guess, Method
from vpr_ros.evaluation.baselines.paper_dtw import PaperDtw
from vpr_ros.frontend.frontend import Query
from vpr_ros.frontend.view_selection import ViewSelector
from vpr_ros.landmarks.map_scenes import MOST_SCENES, MapScenes
from vpr_ros.landmarks.recognizers import LandmarkRecognizer, Retrieval
from vpr_ros.match import Match, Reason, State
from vpr_ros.route.graph import EXCLUSION_RADIUS
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.normalization import Normalizer
from vpr_ros.tracking.scores import Scores, background_of

MOST_VALUES = 500_000_000
PAGE = 1024
COSINE_PER_Z = 0.04
BLIND, UNDECIDED = Match(State.LOST, Reason.BLIND), Match(State.SEARCHING, Reason.STARTING)


class DenseSimilarities:
    """A view's cosine with every keyframe or, if centred, the z-scores that our own matcher works on.

    Frames are thinned out as the map's were, since these methods expect two recordings that are sampled alike.
    Several matchers may share one of these, and ask in turn about the same query.
    """

    def __init__(self, route_map: RouteMap, is_centred: bool) -> None:
        self.map, self._is_centred = route_map, is_centred
        lengths = {name: math.prod(route_map.header.shapes[name]) for name in route_map.score_weights}
        if len(route_map) > (most := MOST_VALUES // sum(lengths.values())):
            raise VprError(f"this matcher holds the whole map in memory, and takes at most {most:,} such keyframes")
        self._stacks = {name: np.empty((len(route_map), length), np.float32) for name, length in lengths.items()}
        for start in range(0, len(route_map), PAGE):
            keyframes = route_map.graph.order[start : start + PAGE]
            page = route_map.submap_of(0).grids(keyframes) if is_centred else route_map.file.grids(keyframes.tolist())
            for name, stack in self._stacks.items():
                stack[start : start + PAGE] = unit(page[name].reshape(len(keyframes), -1))
        self.reset()

    def reset(self) -> None:
        self._selector, self._normalizer = ViewSelector(), Normalizer()
        self._query: Query | None = None
        self._column: Floats | None = None

    def of(self, query: Query) -> Floats | None:
        """None for a frame that shows nothing new."""
        if query is not self._query:
            self._query, self._column = query, None
            if self._selector.is_new(query.frame, query.stamp):
                frame, grids = query.describe()
                self._selector.accept(frame)
                self._column = self._similarities(grids).clip(-1, 1).astype(float)
        return self._column

    def among_keyframes(self) -> Floats:
        each = [stack @ stack.T for stack in self._stacks.values()]
        return sum(each[1:], each[0]) / len(each)

    def _similarities(self, grids: Grids) -> Floats:
        if self._is_centred:
            view = self._normalizer.update(self.map.submap_of(0), grids)
            return COSINE_PER_Z * Scores(view, background_of(view)).against(self._stacks)
        each = [stack @ unit(np.nan_to_num(grids[name]).ravel()) for name, stack in self._stacks.items()]
        return np.asarray(sum(each) / len(each))


class Baseline:
    def __init__(self, method: Method, similarities: DenseSimilarities) -> None:
        self._method, self.similarities = method, similarities
        self._match = UNDECIDED

    def match(self, query: Query) -> Match:
        if (column := self.similarities.of(query)) is not None:
            self._match = match_of(self._method.guess(column), self.similarities.map)
        return BLIND if query.frame.is_blind else self._match

    def reset(self) -> None:
        self._method.reset()
        self.similarities.reset()
        self._match = UNDECIDED


class WholeDrive:
    """The paper's DTW, which has no answer until the drive is over."""

    def __init__(self, similarities: DenseSimilarities) -> None:
        self.similarities = similarities
        self.reset()

    def match(self, query: Query) -> Match:
        if (column := self.similarities.of(query)) is not None:
            self._dtw.extend(1 - column)
        self._views.append(None if query.frame.is_blind else len(self._dtw) - 1)
        return UNDECIDED

    def hindsight(self) -> list[Match]:
        matches = [match_of(guess, self.similarities.map) for guess in self._dtw.guesses()]
        return [BLIND if view is None else matches[view] for view in self._views]

    def reset(self) -> None:
        self.similarities.reset()
        self._dtw = PaperDtw()
        self._views: list[int | None] = []  # For each frame.


def match_of(guess: Guess, route_map: RouteMap) -> Match:
    state, reason = (State.TRACKING, Reason.NONE) if guess.is_sure else (State.SEARCHING, Reason.AMBIGUOUS)
    return route_map.match(state, reason, int(route_map.graph.order[guess.place]), guess.confidence)


class SingleImages:
    """Johns and Yang's landmarks and their two baselines. Each judges every frame on its own."""

    def __init__(self, name: str, route_map: RouteMap, scenes: MapScenes) -> None:
        if len(route_map) > MOST_SCENES:
            raise VprError(f"{name} holds the whole map in memory, and takes at most {MOST_SCENES:,} keyframes")
        self._map, self._scenes, order = route_map, scenes, route_map.graph.order.tolist()
        self._recognizer: LandmarkRecognizer | Retrieval
        if name == "landmarks":
            self._recognizer = LandmarkRecognizer(lambda place: scenes.at(order[place]), len(order))
        else:
            is_pooled = name.endswith(":pool")
            self._recognizer = Retrieval(
                scenes.at(each).observations if is_pooled else [scenes.recorded(each)] for each in order
            )

    def match(self, query: Query) -> Match:
        if query.frame.is_blind:
            return BLIND
        ranking = self._recognizer.rank(self._scenes.observation(query.frame.images[0]))
        return match_of(Guess(ranking.best, float(ranking.scores.max()), ranking.is_clear(EXCLUSION_RADIUS)), self._map)

    def reset(self) -> None:
        """It remembers nothing of a drive."""
