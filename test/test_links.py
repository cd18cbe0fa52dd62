"""Following links: circuits, forks, and stretches that were recorded twice."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import Circuit, Town, restamped, run

from vpr_ros import Localizer, Mapper, MapperSettings, Reason, RouteMap
from vpr_ros.route.graph import Graph
from vpr_ros.simulation.street import Street
from vpr_ros.simulation.world import World


def ring(count=50, overlap=6):
    graph = Graph(np.zeros(count, np.intp), np.zeros(count, bool))
    graph.link(np.array([(count - overlap + at, at) for at in range(overlap)]))
    return graph


@given(st.integers(0, 49), st.integers(0, 49))
def test_nearness_and_steps_on_a_ring_are_those_of_modular_arithmetic(start, end):
    steps = (end - start + 22) % 44 - 22
    assert (ring().apart(start, np.array([end]))[0] <= 4) == (abs(steps) <= 4)
    assert abs(steps) > 8 or ring().steps_between(start, end) == steps
    assert not ring().is_edge(start, 1)


def test_no_mass_is_lost_or_left_to_run_off_a_linked_end():
    keyframes, probabilities = ring().shared_out(np.array([20, 44, 49]), np.array([0.2, 0.4, 0.4]), np.arange(4))
    assert dict(zip(keyframes.tolist(), probabilities.tolist(), strict=True)) == {20: 0.2, 44: 0.2, 0: 0.2, 5: 0.4}


@pytest.mark.parametrize(("length", "crossings", "odometry"), [(60, 0, False), (60, 0, True), (120, 1, False)])
def test_one_lap_with_a_little_overlap_is_a_patrol_map(tmp_path, length, crossings, odometry):
    circuit = Circuit(length, crossings)
    lesson = circuit.drive(np.arange(0, length + 3, 0.25))
    waypoints = {4: "in the overlap", 13: "just beyond", len(lesson) - 6: "named on the second pass"}
    route_map = RouteMap.open(circuit.record(tmp_path / "a.vprmap", lesson, waypoints=waypoints))
    lap = circuit.drive(np.arange(0, length, 0.4) + 0.1, night=True, left=0.15)
    drive = restamped([*lap[20:], *lap * 9, *lap[:20]])
    if odometry:
        drive = restamped([*lap[20:], *lap * 2, *lap[:20]])
    matches, laps = run(Localizer(route_map), drive, odometry), len(drive) // len(lap)

    at_seam = [match for match, shot in zip(matches, drive, strict=True) if not 6 < shot.along < length - 3]
    assert all(match.is_tracking for match in at_seam)
    assert np.mean([match.is_tracking for match in matches]) > 0.9
    for match, shot in zip(matches, drive, strict=True):
        assert not match.is_tracking or np.hypot(match.pose.x - shot.pose.x, match.pose.y - shot.pose.y) < 1.5
    counts = [match.laps for match in matches if match.is_tracking]
    assert (counts[0], counts[-1], counts == sorted(counts)) == (0, laps, True)
    assert sorted(name for match in matches for name in match.waypoints) == sorted([*waypoints.values()] * laps)
    assert sum(match.route_end for match in matches) == laps


def test_a_circuit_closes_across_a_pause_in_the_recording_and_can_be_unlinked(vpr, tmp_path):
    circuit, path = Circuit(60), tmp_path / "a.vprmap"
    lesson = circuit.drive(np.arange(0, 63, 0.3))
    for part in (lesson[:100], lesson[100:]):
        with Mapper(path, MapperSettings(append=True)) as mapper:
            for shot in part:
                mapper.add(shot.image, shot.stamp)
    assert (len(mapper.loops), mapper.is_circuit) == (1, True)
    assert "circuit:" in vpr("info", path)[1]
    assert "look-alike" not in vpr("check", path, "-o", tmp_path / "a.png")[1]
    vpr("map", path, "-o", tmp_path / "b.vprmap", "--descriptor", "ldb")
    assert "now has no links" in vpr("loops", path, "--unlink")[1]
    assert [bool(RouteMap.open(each).graph.links) for each in (path, tmp_path / "b.vprmap")] == [False, True]


def test_a_stretch_recorded_twice_is_ambiguous_until_it_is_linked(vpr, town, tmp_path):
    again = town.drive(np.arange(10, 24, 0.3), left=0.1)
    shots = restamped([*town.teach_run[::2], *town.elsewhere[:50:2], *again, *town.elsewhere[60::2]])
    path, drive = town.record(tmp_path / "a.vprmap", shots, frame=None), town.drive(np.arange(13, 20, 0.3), left=0.05)
    assert Reason.AMBIGUOUS in [match.reason for match in run(Localizer(RouteMap.open(path)), drive)]
    vpr("loops", path, "--save", "-o", tmp_path / "loops.csv")
    matches = run(Localizer(RouteMap.open(path)), drive)[2:]
    assert min(match.confidence for match in matches) > 0.96
    assert np.diff([match.index for match in matches]).tolist() == pytest.approx([1] * (len(matches) - 1), abs=2)


def test_a_fork_is_resolved_as_the_robot_takes_a_branch(vpr, tmp_path):
    main, dock, path = Town(), Town(), tmp_path / "a.vprmap"
    bend = np.clip(main.street.distances - 20, 0, None)
    dock.street = Street(main.street.points + np.outer(np.minimum(0.05 * bend**2, bend), (0, 1)))
    main.world = dock.world = World([main.street, dock.street], 1)
    main.record(path, main.drive(np.arange(0, 40, 0.3)), route="main")
    dock.record(path, dock.drive(np.arange(12, 42, 0.3)), route="dock", append=True)
    assert "1 loop" in vpr("loops", path, "--save", "-o", tmp_path / "loops.csv")[1]
    for name, town in (("main", main), ("dock", dock)):
        drive = town.drive(np.arange(5, 38, 0.35), left=0.1)
        matches = run(Localizer(RouteMap.open(path)), drive)[2:]
        assert np.mean([match.is_tracking for match in matches]) > 0.97
        assert [match.route for match in matches[::-1][:25]] == [name] * 25
        assert np.count_nonzero(np.diff([match.route == "main" for match in matches if match.route])) == (
            name == "dock"
        )
