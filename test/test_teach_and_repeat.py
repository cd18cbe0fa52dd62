"""Metres, headings, coasting, waypoints and routes."""

import numpy as np
import pytest
from scenes import LENGTH, assert_follows, errors, repainted, restamped, run

from vpr_ros import Localizer, LocalizerSettings, Pose, PoseFrame, Reason, RouteMap, State


def drifting(shots, seed=0):
    """With odometry that starts elsewhere, runs 1% long and bends."""
    rng, pose, result = np.random.default_rng(seed), Pose.planar(5, -3, 1.0), []
    for before, shot in zip([shots[0], *shots], shots, strict=False):
        step = before.pose.inverse() @ shot.pose
        pose @= Pose.planar(1.01 * step.x, step.y, step.yaw + step.x * rng.normal(0.001, 0.003))
        result.append(shot._replace(pose=pose))
    return result


def blinded(shots, first, last):
    return [*shots[:first], *repainted(shots[first:last], np.zeros_like), *shots[last:]]


def test_at_night_and_to_one_side_the_error_is_under_half_the_keyframe_spacing(route_map, town):
    shots = town.drive(np.arange(3, 37, 0.1), rate=30, night=True, left=0.5)
    matches = run(Localizer(route_map), drifting(shots), odometry=True)
    assert_follows(matches, shots, 0.95)
    assert np.nanmedian(np.abs(errors(matches, shots))) < route_map.trajectory.spacing / 2

    found = [(m.spread, m.pose.inverse() @ shot.pose) for m, shot in zip(matches, shots, strict=True) if m.pose]
    assert np.mean([abs(e.x) < 2 * s.along and abs(e.y) < s.across and abs(e.yaw) < s.yaw for s, e in found]) > 0.9
    assert all(spread.across > 2 * spread.along for spread, _ in found)
    assert matches[-1].progress == pytest.approx(37 / LENGTH, abs=0.02)


@pytest.mark.parametrize("degrees", [-10, -3, 0, 6, 10])
def test_the_heading_says_how_to_turn_back(route_map, town, degrees):
    localizer, shots = Localizer(route_map), town.drive(np.arange(5, 30, 0.3), yaw=np.radians(degrees))
    localizer.focal_length = town.world.focal_length / 320
    tracked = [(m, shot) for m, shot in zip(run(localizer, shots), shots, strict=True) if m.is_tracking]
    assert len(tracked) > 70
    assert np.median([abs(np.degrees(m.heading_angle) + degrees) for m, _ in tracked]) < 1
    assert np.median([abs(np.degrees(m.pose.yaw - shot.pose.yaw)) for m, shot in tracked]) < 1.5
    assert np.median([m.heading for m, _ in tracked]) == pytest.approx(-degrees / 78, abs=0.015)


def test_without_a_focal_length_there_is_no_angle(route_map, town):
    match = run(Localizer(route_map), town.teach_run[:10])[-1]
    assert match.heading == pytest.approx(0, abs=0.01)
    assert match.heading_angle is None


def test_it_coasts_for_the_stated_distance_with_falling_confidence(route_map, town):
    shots = blinded(town.teach_run[:100], 50, 80)
    matches = run(Localizer(route_map, LocalizerSettings(coast_distance=4.0)), drifting(shots), odometry=True)
    coasting = [m for m in matches if m.reason is Reason.COASTING]
    assert 17 <= len(coasting) <= 20
    assert all(m.is_tracking and m.heading is None for m in coasting)
    assert np.all(np.diff([m.confidence for m in coasting]) < 0)
    assert np.all(np.diff([m.index for m in coasting]) >= 0)
    assert np.nanmax(np.abs(errors(matches, shots))) < 0.5
    assert {(m.state, m.reason) for m in matches[71:80]} == {(State.LOST, Reason.BLIND)}
    assert matches[80].is_tracking


@pytest.mark.parametrize("fault", ["turns off", "odometry stops", "odometry resets", "stands for long"])
def test_coasting_ends_when_it_cannot_be_trusted(route_map, town, fault):
    localizer, black = Localizer(route_map), blinded(town.teach_run[:60], 50, 60)
    run(localizer, black[:52], odometry=True)
    rest = {
        "turns off": [
            shot._replace(pose=black[51].pose @ Pose.planar(0, 0, 0.2 * at)) for at, shot in enumerate(black[52:])
        ],
        "odometry stops": black[52:],
        "odometry resets": [shot._replace(pose=black[0].pose.inverse() @ Pose(x=90)) for shot in black[52:]],
        "stands for long": restamped([black[51]] * 35, rate=1, start=black[52].stamp),
    }[fault]
    assert run(localizer, rest, odometry=fault != "odometry stops")[-1].state is State.LOST


def test_spinning_wheels_do_not_carry_the_position_away(route_map, town):
    stuck = [town.shot(shot.stamp, 10.0)._replace(pose=shot.pose) for shot in town.teach_run[50:120]]
    free = [town.shot(shot.stamp, shot.along - 14)._replace(pose=shot.pose) for shot in town.teach_run[120:150]]
    shots = [*town.teach_run[:50], *stuck, *free]
    matches = run(Localizer(route_map), shots, odometry=True)
    assert_follows(matches, shots, 0.5)
    assert (matches[119].state, matches[-1].state) == (State.LOST, State.TRACKING)


def test_a_waypoint_and_the_end_are_announced_once_on_each_lap(route_map, town):
    lap = town.drive([*np.arange(2, 20, 0.3), *[20.0, 20.2] * 10, *np.arange(20, LENGTH, 0.3), *[LENGTH - 0.2] * 10])
    shots = restamped(lap * 2)
    pairs = list(zip(run(Localizer(route_map), shots), shots, strict=True))
    assert [m.waypoints for m, _ in pairs if m.waypoints] == [("kiosk",)] * 2
    assert [shot.along for m, shot in pairs if m.waypoints] == pytest.approx([20, 20], abs=0.7)
    assert [shot.along for m, shot in pairs if m.route_end] == pytest.approx([LENGTH, LENGTH], abs=1.2)


def test_a_waypoint_that_was_never_passed_is_not_announced(route_map, town):
    shots = restamped([*town.teach_run[10:40], *town.teach_run[150:180]])
    assert not any(m.waypoints or m.route_end for m in run(Localizer(route_map), shots))


def test_routes_are_named_and_a_continued_one_is_followed_in_one_go(town, tmp_path):
    path = town.record(tmp_path / "site.vprmap", town.teach_run[:100], route="main")
    town.record(path, town.elsewhere, append=True, route="yard", frame=PoseFrame("odom"))
    town.record(path, town.teach_run[100:], append=True, route="main")
    route_map = RouteMap.open(path)

    matches = run(Localizer(route_map), town.night)
    assert_follows(matches, town.night, 0.9)
    assert {m.route for m in matches if m.is_tracking} == {"main"}
    assert run(Localizer(route_map), town.elsewhere[:20])[-1].route == "yard"
    assert [route_map.trajectory.frame_id(route, "map") for route in (0, 1)] == ["map", "map_route_1"]
    last_of_main = route_map.graph.order[route_map.graph.span(0).stop - 1]
    assert route_map.graph.ahead(np.array([last_of_main]), np.arange(1, 4)).tolist() == [[-1, -1, -1]]


def test_a_new_lap_does_not_pass_a_waypoint_on_its_way_back(town, tmp_path):
    route_map = RouteMap.open(town.record(tmp_path / "a.vprmap", town.teach_run, waypoints={14: "dock"}))
    shots = restamped(town.teach_run[:80] * 2)
    pairs = zip(run(Localizer(route_map), shots), shots, strict=True)
    assert [shot.along for m, shot in pairs if m.waypoints] == pytest.approx([2.8, 2.8], abs=0.5)


@pytest.mark.parametrize("night", [False, True])
@pytest.mark.parametrize("odometry", [False, True])
def test_beyond_the_end_it_is_soon_lost_and_says_how_unsure_it_is(route_map, town, night, odometry):
    shots = town.drive(np.arange(30, LENGTH + 12, 0.15), night=night)
    pairs = zip(run(Localizer(route_map), shots, odometry), shots, strict=True)
    beyond = [(shot.along - m.distance, m.spread.along) for m, shot in pairs if m.is_tracking and shot.along > LENGTH]
    assert all(error < min(2.5, 2 * spread) for error, spread in beyond), beyond


def test_a_blind_turn_shows_in_the_pose(route_map, town):
    last = town.teach_run[49]
    turning = [last._replace(image=last.image * 0, pose=last.pose @ Pose.planar(0, 0, at / 10)) for at in range(5)]
    match = run(Localizer(route_map), restamped([*town.teach_run[:50], *turning]), odometry=True)[-1]
    assert (match.reason, match.pose.yaw) == (Reason.COASTING, pytest.approx(turning[-1].pose.yaw, abs=0.02))


def test_when_the_wheels_stop_spinning_the_lock_returns(route_map, town):
    poses = [shot.pose for shot in town.teach_run[50:65]] + [town.teach_run[64].pose] * 3
    shots = restamped([*town.teach_run[:50], *(town.teach_run[49]._replace(pose=pose) for pose in poses)])
    matches = run(Localizer(route_map), shots, odometry=True)
    assert (matches[-4].state, matches[-1].distance) == (State.LOST, pytest.approx(9.8, abs=0.5))
