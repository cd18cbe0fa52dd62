"""A quick share of the scenes of benchmarks/hazards.py, and the parts that they rest on."""

from types import SimpleNamespace

import cv2
import hazards
import numpy as np
import pytest
import real_routes
import trials
from hypothesis import given
from hypothesis import strategies as st

from vpr_ros import RouteMap
from vpr_ros.descriptors import hog
from vpr_ros.descriptors.patches import Patches, fit
from vpr_ros.frontend.camera_motion import is_standing
from vpr_ros.route import weakness
from vpr_ros.simulation.street import Street
from vpr_ros.tracking.continuity import Continuity
from vpr_ros.tracking.dtw import Transitions

QUICK = (
    "other_aisles",
    "wrong_way",
    "missed_corner",
    "carried",
    "half_stuck",
    "plain_wall",
    "loaded_while_teaching",
    "same_person",
    "colour_bars",
    "rolled",
    "told_start",
)


def weak_stretches(path):
    route_map = RouteMap.open(path)
    return weakness.weak_stretches(route_map, weakness.measure(route_map, range(0, len(route_map), weakness.BLOCK)))


@pytest.mark.parametrize("name", QUICK)
def test_no_frame_is_false_and_the_route_is_still_followed(name):
    scene, least_recall = hazards.RENDERED[name]
    right, on_route, false = hazards.counts(scene("hog", 0, None))
    assert (false, right >= least_recall * on_route) == (0, True), (right, on_route)


def test_a_straight_aisle_of_alike_pallets_is_no_circuit_and_the_check_warns_of_it():
    spots = hazards.along(Street.through([(2, 0), (45, 0)]), 0.1)
    path = hazards.Site("hog", hazards.warehouse(0, variety=0.02), spots, with_poses=False).path
    assert not RouteMap.open(path).graph.links
    assert "look-alike" in {each.kind for each in weak_stretches(path)}


def test_the_real_aisles_are_linked_a_lap_apart_and_only_their_look_alikes_are_weak(data):
    path = trials.record("hog", enumerate(real_routes.read(data / "aisles/lap")), rate=20)
    route_map = RouteMap.open(path)
    laps = [np.ptp(route_map.ref_frames[list(route_map.graph.links.copies(each))]) for each in range(1, 31)]
    assert laps == pytest.approx([488] * 30, abs=12)  # A few bays off is 25 frames.
    alike = [each for each in weak_stretches(path) if each.kind == "look-alike"]
    assert alike
    assert all(each.first > 30 for each in alike)


def test_a_new_path_far_from_the_lock_needs_a_cause(map_path):
    def prior(overlap, was_blind):
        continuity, steps = Continuity(RouteMap.open(map_path), np.arange(0)), Transitions(np.arange(6), None)
        for _ in range(5):
            continuity.predict(SimpleNamespace(overlap=0.7), steps, was_blind=False)
            continuity.update(lock=10)
        return continuity.predict(SimpleNamespace(overlap=overlap), steps, was_blind).prior(np.array([12, 90]))

    near, far = prior(0.7, was_blind=False)
    assert far < near / 1000
    assert [*prior(0.1, was_blind=False), *prior(0.7, was_blind=True)] == [near] * 4


def test_the_camera_stands_behind_a_passer_by_but_not_behind_a_stuck_half(town):
    here, ahead = (town.shot(0, along).image for along in (10, 11))
    passed, stuck = here.copy(), ahead.copy()
    passed[:, 100:200], stuck[:, :160] = cv2.resize(hazards.cloth(0), (100, len(here))), here[:, :160]
    assert [is_standing([hog.thumbnail(here)], [hog.thumbnail(each)]) for each in (passed, stuck)] == [True, False]


@given(st.integers(0, 1000), st.integers(0, 6))
def test_patches_fit_a_shifted_view_and_give_its_shift_but_do_not_fit_a_shuffled_one(seed, shift):
    rng = np.random.default_rng(seed)
    scene = rng.normal(size=(12, 30, 9)).astype(np.float32)
    points, view = Patches.of(scene[:, :24], 3).strongest(), Patches.of(scene[:, shift : shift + 24], 3)
    found = fit(points, view)
    in_sight = points.positions[:, 0] > points.positions[:, 0].min() + (shift - 0.5) / 24
    assert (found.inliers, found.shift) == pytest.approx((in_sight.mean(), -shift / 24), abs=0.02)
    assert fit(points, view._replace(positions=rng.permutation(view.positions))).inliers < 0.15
