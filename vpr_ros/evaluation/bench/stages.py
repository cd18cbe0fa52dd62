"""The time of each stage of an update, and of each descriptor."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from vpr_ros.descriptors.patches import patches_of, verify
from vpr_ros.descriptors.registry import NAMED_PRESETS, DescriptorSpec
from vpr_ros.errors import VprError
from vpr_ros.evaluation.bench.workload import ROUNDS, Row, Update, Workload, milliseconds, update_milliseconds
from vpr_ros.frontend.describer import Describer, preprocess
from vpr_ros.frontend.view_selection import ViewSelector
from vpr_ros.geometry import dense
from vpr_ros.geometry.depth import points_of
from vpr_ros.geometry.pose_fit import fit_pose
from vpr_ros.localizer import Localizer
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import DescriberSettings
from vpr_ros.tracking.normalization import Normalizer
from vpr_ros.tracking.retrieval import Retriever
from vpr_ros.tracking.scores import Scores, background_of

DESCRIBED = 30


def rows(workload: Workload) -> Iterator[Row]:
    route_map = RouteMap.open(workload.small_map)
    localizer, submap, selector = Localizer(route_map), route_map.submap_of(0), ViewSelector()
    normalizer, retriever, neighbours = Normalizer(), Retriever(route_map), route_map.graph.order[:12]
    queries = [localizer.frontend.query(image, number / 10) for number, image in enumerate(workload.drive)]
    views = [normalizer.update(submap, query.describe().grids) for query in queries]
    selector.accept(queries[0].frame)
    background, first = background_of(views[0]), views[0].grids
    thumbnails, camera = [query.frame.thumbnails[0] for query in queries], route_map.structure.camera
    points = points_of(thumbnails[1], thumbnails[0], camera)
    stages: dict[str, tuple[Update, Sequence[Any]]] = {
        "preprocess": (localizer.frontend.query, workload.drive),
        "select views": (lambda query, now: selector.compare(query.frame, now), queries),
        "normalize": (lambda query, _: normalizer.normalized(submap, query.describe().grids), queries),
        "score 12 keyframes": (lambda view, _: Scores(view, background).at(neighbours), views),
        "background (when due)": (lambda view, _: background_of(view), views),
        "retrieve (when due)": (lambda view, _: retriever.candidates(view), views),
        "fit patches (when due)": (lambda view, _: verify(first, patches_of(view.grids)), views),
        "make points (when due)": (lambda pair, _: points_of(pair[1], pair[0], camera), [*pairwise(thumbnails)]),
        "fit points (when due)": (lambda each, _: fit_pose(points, dense.describe(each), camera), thumbnails),
        "all after preprocessing": (lambda query, _: localizer.match(query), queries),
    }
    for stage, (update, inputs) in stages.items():
        yield Row(f"hog: {stage}", f"{min(milliseconds(update, inputs) for _ in range(ROUNDS)):.2f} ms")
    yield Row("hog: a whole update", f"{update_milliseconds(route_map, workload.drive):.2f} ms")
    yield from (Row(f"describe with {name}", _describing(name, workload)) for name in NAMED_PRESETS)


def _describing(name: str, workload: Workload) -> str:
    try:
        describer = Describer(DescriptorSpec(name), DescriberSettings())
    except VprError as error:
        return f"missing: {error}"
    return (
        f"{milliseconds(lambda image, _: describer.describe(preprocess([image])), workload.drive[:DESCRIBED]):.2f} ms"
    )
