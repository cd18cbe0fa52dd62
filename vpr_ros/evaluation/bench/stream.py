"""`fused` on a 30 Hz stream, beside the same localizer with the float network on every frame."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.descriptors import dino
from vpr_ros.descriptors.contract import NetworkOptions
from vpr_ros.evaluation.bench import workload
from vpr_ros.evaluation.bench.workload import Row, Workload, milliseconds
from vpr_ros.frontend.describer import extract
from vpr_ros.frontend.frontend import DescribedFrame
from vpr_ros.localizer import Localizer
from vpr_ros.match import Match
from vpr_ros.route.route_map import RouteMap

RATE, SPEED, FRAMES = 30, 2.0, 450
RIGHT_WITHIN = 1.0  # Metres.


def rows(setup: Workload) -> Iterator[Row]:
    route_map = RouteMap.open(workload.record(setup.folder / "fused.vprmap", setup.teach_run, descriptor="fused"))
    distances = 5 + SPEED / RATE * np.arange(FRAMES)
    frames = list(workload.street(workload.ROUTE, workload.SIZE, distances, night=True))
    ours = Localizer(route_map)
    plain = Localizer(route_map)
    network = dino.load(NetworkOptions(fingerprint=route_map.header.descriptor.fingerprint), precision="float32")
    matches: tuple[list[Match], list[Match]] = [], []

    def with_floats(image: Image, stamp: float) -> None:
        query = plain.frontend.query(image, stamp)
        grids = {"hog": query.frame.cells, "dino": extract(network, [image])}
        matches[1].append(plain.match(query._replace(describe=lambda: DescribedFrame(query.frame, grids))))

    quick = milliseconds(lambda *frame: matches[0].append(ours.update(*frame)), frames, RATE)
    slow = milliseconds(with_floats, frames, RATE)
    places = np.array(
        [
            [workload.STEP * (match.ref_frame or 0) if match.is_tracking else -np.inf for match in each]
            for each in matches
        ]
    )
    recalls = np.mean(np.abs(places - distances) <= RIGHT_WITHIN, axis=1)
    yield Row(
        "fused at 30 Hz", f"{quick:.1f} ms a frame, {quick / slow:.2f} of the float network's {slow:.1f} ms", "0.5"
    )
    yield Row("fused at 30 Hz: recall", "{:.3f}, and {:.3f} with the float network".format(*recalls), "within 0.02")
