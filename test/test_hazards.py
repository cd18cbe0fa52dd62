"""A quick share of the scenes of benchmarks/hazards.py, and the parts that they rest on."""

import shutil

import cv2
import hazards
import numpy as np
import pytest
import real_routes
import trials
from hypothesis import given
from hypothesis import strategies as st
from scenes import Shot, run
from test_learning import learn

from vpr_ros import Localizer, RouteMap
from vpr_ros.descriptors import hog
from vpr_ros.descriptors.patches import patches_of, verify
from vpr_ros.frontend.camera_motion import is_standing
from vpr_ros.frontend.static_mask import StaticMask
from vpr_ros.route import weakness
from vpr_ros.route.aliasing import aliases_of, rarity_of
from vpr_ros.simulation.street import Street
from vpr_ros.tracking.continuity import Continuity, Lock
from vpr_ros.tracking.dtw import Transitions
from vpr_ros.tracking.normalization import View
from vpr_ros.tracking.running_mean import RunningMean

QUICK = (
    "other_aisles",
    "wrong_way",
    "missed_corner",
    "carried",
    "lift",
    "another_floor",
    "into_the_dark",
    "lights_out",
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


def test_a_map_that_has_learned_a_night_drive_still_refuses_another_floor_at_night(tmp_path):
    site, floor = hazards.racks("hog", 0), hazards.warehouse(500)
    spots = hazards.along(Street.through(hazards.ROUTE), 0.12, end=25, aside=0.1)

    def night(world):
        return [Shot(at / 10, world.render(spot, True), 0, None) for at, spot in enumerate(spots)]

    path = shutil.copyfile(site.path, tmp_path / "a.vprmap")
    assert learn(path, night(site.world))
    here, upstairs = (run(Localizer(RouteMap.open(path)), night(world)) for world in (site.world, floor))
    assert np.mean([each.is_tracking for each in here]) > 0.8
    assert not any(each.is_tracking for each in upstairs)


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
    route_map, steps = RouteMap.open(map_path), Transitions(np.arange(6), None)

    def prior(overlap, was_blind):
        continuity, view = Continuity(route_map, np.arange(0)), View(route_map.submap_of(0), {}, {}, {}, 0.7)
        for _ in range(5):
            continuity.predict(view, steps, was_blind=False)
            continuity.update(Lock(10, RunningMean(1)))
        return continuity.predict(view._replace(overlap=overlap), steps, was_blind).prior(np.array([12, 90]))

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
    scene = rng.normal(size=(1, 12, 30, 9)).astype(np.float32)
    keyframe, view = {"hog": scene[:, :, :24]}, patches_of({"hog": scene[:, :, shift : shift + 24]})
    found = verify(keyframe, view)
    assert (found.inliers, found.shift, found.slope) == pytest.approx((1 - shift / 22, -shift / 24, 0), abs=0.02)
    shuffled = {key: rng.permutation(each.reshape(-1, 81)).reshape(each.shape) for key, each in view.items()}
    assert verify(keyframe, shuffled).inliers < 0.08


def test_a_look_alike_has_the_common_patches_of_a_place_and_another_view_of_it_has_the_rare_ones():
    site = hazards.racks("hog", 0)
    route_map = RouteMap.open(site.path)
    graph, appearances, rarities = route_map.graph, route_map.submap_of(0).appearances, []
    for keyframe in range(10, len(route_map) - 10, 10):
        aliases = aliases_of(graph, route_map.codes, keyframe, range(len(route_map)))
        rarity = rarity_of(graph, appearances, keyframe, aliases[1:])
        own, *others = appearances.each(np.array([keyframe, keyframe - 2, aliases[0]]))
        rarities.append([verify(own, patches_of(each), rarity).rarity for each in others])
    same_place, look_alike = np.mean(rarities, axis=0)
    assert look_alike < 0 < same_place


def test_what_stays_put_while_the_rest_flows_is_masked_in_every_descriptor(town):
    mask, stuck = StaticMask(), town.shot(0, 5).image[:, :160]
    for along in range(10, 15):
        cells = hog.describe(hog.thumbnail(np.hstack([stuck, town.shot(0, along).image[:, 160:]])))[None]
        masked = mask.masked(cells, {"hog": cells, "dino": np.ones((1, 7, 12, 4), np.float32)})
    for grid in masked.values():
        third = grid.shape[2] // 3
        assert np.isnan(grid[:, :, :third]).all()
        assert np.isnan(grid[:, :, -third:]).mean() < 0.1
