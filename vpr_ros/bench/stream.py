"""`fused` on a 30 Hz stream, beside the same localizer with the float network on every frame."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from vpr_ros.arrays import Image
from vpr_ros.bench import rig
from vpr_ros.bench.rig import Rig, Row, milliseconds
from vpr_ros.descriptors.describer import extract
from vpr_ros.descriptors.dino import Dino
from vpr_ros.localizer import Localizer
from vpr_ros.match import Match
from vpr_ros.route.route_map import RouteMap

RATE, SPEED, FRAMES = 30, 2.0, 450
RIGHT_WITHIN = 1.0  # Metres.


def rows(setup: Rig) -> Iterator[Row]:
    route_map = RouteMap.open(rig.record(setup.folder / "fused.vprmap", setup.lesson, descriptor="fused"))
    distances = 5 + SPEED / RATE * np.arange(FRAMES)
    frames, ours, plain = (
        list(rig.street(rig.ROUTE, rig.SIZE, distances, night=True)),
        Localizer(route_map),
        Localizer(route_map),
    )
    network = Dino("", route_map.header.recipe.fingerprint, plain.settings, precision="float32")
    matches: tuple[list[Match], list[Match]] = [], []

    def with_floats(image: Image, stamp: float) -> None:
        sight = plain.eye.look(image, stamp)
        grids = {"hog": sight.glance.cells, "dino": extract(network, [image])}
        matches[1].append(plain.match(sight._replace(study=lambda: (sight.glance, grids))))

    quick = milliseconds(lambda *frame: matches[0].append(ours.update(*frame)), frames, RATE)
    slow = milliseconds(with_floats, frames, RATE)
    places = np.array(
        [[rig.STEP * (match.ref_frame or 0) if match.is_tracking else -np.inf for match in each] for each in matches]
    )
    recalls = np.mean(np.abs(places - distances) <= RIGHT_WITHIN, axis=1)
    yield Row(
        "fused at 30 Hz", f"{quick:.1f} ms a frame, {quick / slow:.2f} of the float network's {slow:.1f} ms", "0.5"
    )
    yield Row("fused at 30 Hz: recall", "{:.3f}, and {:.3f} with the float network".format(*recalls), "within 0.02")
