"""Johns and Yang's landmarks and their two baselines, as matchers. Each judges every frame on its own."""

from __future__ import annotations

from vpr_ros.errors import VprError
from vpr_ros.landmarks.recognizers import LandmarkRecognizer, Retrieval
from vpr_ros.landmarks.scenes import MOST_SCENES, Scenes
from vpr_ros.match import Match
from vpr_ros.matchers.baseline import BLIND, match_of
from vpr_ros.matchers.contract import Guess
from vpr_ros.route.model import FAR
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.eye import Sight


class SingleImages:
    def __init__(self, name: str, route_map: RouteMap, scenes: Scenes) -> None:
        if len(route_map) > MOST_SCENES:
            raise VprError(f"{name} holds the whole map in memory, and takes at most {MOST_SCENES:,} keyframes")
        self._map, self._scenes, order = route_map, scenes, route_map.graph.order.tolist()
        self._recognizer: LandmarkRecognizer | Retrieval
        if name == "landmarks":
            self._recognizer = LandmarkRecognizer(lambda place: scenes.at(order[place]), len(order))
        else:
            is_pooled = name.endswith(":pool")
            self._recognizer = Retrieval(
                scenes.at(each).sightings if is_pooled else [scenes.recorded(each)] for each in order
            )

    def match(self, sight: Sight) -> Match:
        if sight.glance.is_blind:
            return BLIND
        ranking = self._recognizer.rank(self._scenes.sighting(sight.glance.images[0]))
        return match_of(Guess(ranking.best, float(ranking.scores.max()), ranking.is_clear(FAR)), self._map)

    def reset(self) -> None:
        """It remembers nothing of a drive."""
