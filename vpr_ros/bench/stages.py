"""The time of each stage of an update, and of each descriptor."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from vpr_ros.bench.rig import ROUNDS, Rig, Row, milliseconds, update_milliseconds
from vpr_ros.descriptors.change import ChangeGate
from vpr_ros.descriptors.contract import PRESETS
from vpr_ros.descriptors.describer import Describer, Recipe
from vpr_ros.errors import VprError
from vpr_ros.localizer import Localizer
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import DescriberSettings
from vpr_ros.tracking.search import Search
from vpr_ros.tracking.similarity import Conditions

DESCRIBED = 30


def rows(rig: Rig) -> Iterator[Row]:
    route_map = RouteMap.open(rig.small_map)
    eye, conditions, gate, search = Localizer(route_map).eye, Conditions(route_map), ChangeGate(), Search(route_map)
    sights = [eye.look(image, number / 10) for number, image in enumerate(rig.drive)]
    views = [conditions.remove(sight.study()[1]) for sight in sights]
    matcher, neighbours = Localizer(route_map), route_map.graph.order[:12]
    timed: dict[str, Callable[[], float]] = {
        "glance at the image": lambda: milliseconds(eye.look, rig.drive),
        "tell a new view": lambda: milliseconds(lambda sight, _: gate.compare(sight.glance.cells), sights),
        "remove the conditions": lambda: milliseconds(lambda sight, _: conditions.peek(sight.study()[1]), sights),
        "score 12 keyframes": lambda: milliseconds(lambda view, _: view.scores_of(route_map.grids(neighbours)), views),
        "measure chance (when due)": lambda: milliseconds(
            lambda view, _: view.measure_chance(conditions.probes), views
        ),
        "search (when due)": lambda: milliseconds(lambda view, _: search.candidates(view), views),
        "verify (when due)": lambda: milliseconds(
            lambda view, _: route_map.model.agreement("hog", view.grids["hog"], views[0].grids["hog"]), views
        ),
        "all after the glance": lambda: milliseconds(lambda sight, _: matcher.match(sight), sights),
        "a whole update": lambda: update_milliseconds(route_map, rig.drive),
    }
    for stage, measure in timed.items():
        yield Row(f"hog: {stage}", f"{min(measure() for _ in range(ROUNDS)):.2f} ms")
    yield from (Row(f"describe with {name}", _describing(name, rig)) for name in PRESETS if name != "onnx")


def _describing(name: str, rig: Rig) -> str:
    try:
        describer = Describer(Recipe(name), DescriberSettings())
    except VprError as error:
        return f"missing: {error}"
    return (
        f"{milliseconds(lambda image, _: describer.describe(describer.glance([image])), rig.drive[:DESCRIBED]):.2f} ms"
    )
