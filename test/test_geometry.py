"""Points with a depth, and the pose that is fitted to them."""

import hazards
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vpr_ros import Localizer, Mapper, MapperSettings, Pose, Reading, RouteMap
from vpr_ros.descriptors import hog
from vpr_ros.geometry import dense
from vpr_ros.geometry.camera import Pinhole
from vpr_ros.geometry.depth import points_of
from vpr_ros.geometry.pose_fit import fit_pose
from vpr_ros.route.aliasing import PEAK_RADIUS, other_places
from vpr_ros.route.graph import EXCLUSION_RADIUS, Graph
from vpr_ros.simulation.street import Spot, Street

CAMERA, STEP = Pinhole.of(*hazards.SIZE), 0.3  # The usual lens, which is not quite the world's.


@pytest.fixture(scope="module")
def floors():
    return hazards.warehouse(0), hazards.warehouse(1)


def seen(world, x, y=0.0, yaw=0.0, night=False):
    return hog.thumbnail(world.render(Spot(x, y, yaw), night))


@settings(max_examples=25)
@given(st.floats(4, 18), st.floats(-0.4, 0.4), st.floats(-0.4, 0.4), st.floats(-0.2, 0.2), st.booleans())
def test_a_fit_measures_the_way_along_the_route_from_beside_it(floors, x, ahead, aside, turn, night):
    points = points_of(seen(floors[0], x), seen(floors[0], x + STEP), CAMERA)
    fit = fit_pose(points, dense.describe(seen(floors[0], x + ahead, aside, turn, night)), CAMERA)
    assert fit.ahead * STEP == pytest.approx(ahead, abs=0.15)
    assert fit.turn == pytest.approx(abs(turn), abs=0.07)


def test_points_tell_a_place_in_the_dark_from_another_floor_with_the_same_racks(floors):
    for x in range(4, 20, 2):
        points = points_of(seen(floors[0], x), seen(floors[0], x - STEP), CAMERA)
        views = seen(floors[0], x + 0.1, 0.3, 0.1, night=True), seen(floors[1], x)
        same, other = (fit_pose(points, dense.describe(each), CAMERA).inliers for each in views)
        assert same > 1.3 * other


@pytest.mark.parametrize("turn", [0.0, 0.1])
def test_without_parallax_there_is_no_depth_but_still_a_fit(floors, turn):
    points = points_of(seen(floors[0], 8), seen(floors[0], 8, yaw=turn), CAMERA)
    fit = fit_pose(points, dense.describe(seen(floors[0], 8, yaw=-0.1)), CAMERA)
    assert (fit.ahead, fit.inliers > 0.6) == (None, True)


def test_blank_and_hidden_images_fit_nothing(floors):
    blank, view = np.zeros((hog.HEIGHT, hog.WIDTH), np.uint8), seen(floors[0], 8)
    hidden = dense.describe(view, np.ones((hog.ROWS, hog.COLUMNS), bool))
    assert fit_pose(points_of(blank, blank, CAMERA), dense.describe(view), CAMERA).inliers < 0.02
    assert fit_pose(points_of(view, seen(floors[0], 7.7), CAMERA), hidden, CAMERA).inliers < 0.02


@given(st.permutations(range(60)), st.integers(0, 59))
def test_other_places_are_the_peaks_of_a_plain_search(ranked, keyframe):
    plain = [
        each
        for at, each in enumerate(ranked)
        if abs(each - keyframe) > EXCLUSION_RADIUS and all(abs(each - better) > PEAK_RADIUS for better in ranked[:at])
    ]
    assert other_places(Graph(np.zeros(60, np.intp), np.zeros(60, bool)), keyframe, np.array(ranked)).tolist() == plain


def test_points_place_a_robot_beside_the_line_better_and_a_map_without_pictures_still_tracks_it(floors, tmp_path):
    street, errors = Street.through([(2, 0), (24, 0)]), {}
    driven = hazards.along(street, 0.12, 1, 20, aside=0.4, turned=0.2)
    for pictures in (True, False):
        with Mapper(path := tmp_path / f"{pictures}.vprmap", MapperSettings(pictures=pictures)) as mapper:
            for frame, spot in enumerate(hazards.along(street, 0.1)):
                mapper.add_pose(Reading(frame / 10, Pose.planar(*spot)))
                mapper.add(floors[0].render(spot), frame / 10)
        localizer = Localizer(RouteMap.open(path))
        matches = [localizer.update(floors[0].render(spot), frame / 10) for frame, spot in enumerate(driven)]
        errors[pictures] = [abs(m.pose.x - spot.x) for m, spot in zip(matches, driven, strict=True) if m.is_tracking]
        assert len(errors[pictures]) > 0.85 * len(driven)
    assert np.mean(errors[True]) < 0.8 * np.mean(errors[False])
