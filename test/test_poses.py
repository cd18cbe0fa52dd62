"""Pose arithmetic against SciPy's, and the poses that keyframes get."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import run
from scipy.spatial.transform import Rotation, Slerp

from vpr_ros import Fix, Localizer, Mapper, MapperSettings, Pose, PoseError, PoseFrame, Reading, RouteMap
from vpr_ros.poses.track import PoseBuffer
from vpr_ros.poses.transforms import Chain
from vpr_ros.sources.pose_source import with_poses
from vpr_ros.sources.source import Frame

POSES = st.integers(0, 2**32 - 1).map(lambda seed: Pose(*np.random.default_rng(seed).normal(size=7)).normalized())


def matrix(pose):
    result = np.eye(4)
    result[:3, :3], result[:3, 3] = Rotation.from_quat(pose[3:]).as_matrix(), pose[:3]
    return result


@given(POSES, POSES)
def test_composing_and_inverting_agree_with_matrices(first, second):
    assert matrix(first @ second) == pytest.approx(matrix(first) @ matrix(second))
    assert matrix(first.inverse()) == pytest.approx(np.linalg.inv(matrix(first)))
    assert matrix(first.towards(second, 1)) == pytest.approx(matrix(second))


@given(POSES, POSES, st.floats(0, 1))
def test_interpolation_agrees_with_slerp(first, second, share):
    between = Slerp([0, 1], Rotation.from_quat([first[3:], second[3:]]))(share)
    assert matrix(first.towards(second, share))[:3, :3] == pytest.approx(between.as_matrix(), abs=1e-9)


def test_interpolation_turns_the_short_way():
    halfway = Pose.planar(0, 0, math.radians(170)).towards(Pose.planar(2, 4, math.radians(-150)), 0.5)
    assert (halfway.x, halfway.y, math.degrees(halfway.yaw)) == pytest.approx((1, 2, -170))


def test_a_track_knows_no_pose_across_a_long_gap_or_beyond_its_ends():
    track = PoseBuffer()
    for stamp, x in ((1.0, 1), (0.5, 0), (10.0, 9), (20.0, 9.2)):
        track.add(stamp, Pose(x=x))
    assert [track.at(stamp) and track.at(stamp).x for stamp in (0, 0.75, 5, 15, 21)] == [None, 0.5, None, 9.1, None]


def test_a_chain_composes_static_slow_and_fast_links():
    chain, correction, mount = Chain("map", "base_link"), Pose.planar(10, 0, math.pi / 2), Pose(z=0.3)
    assert chain.add("odom", "base_footprint", 1.0, Pose(x=1), False) is None
    assert chain.add("base_footprint", "base_link", 0.0, mount, True) is None
    assert chain.add("/map", "/odom", 2.0, correction, False) is None
    assert chain.add("odom", "base_footprint", 1.5, Pose(x=2), False)[:3] == pytest.approx((10, 2, 0.3))
    assert chain.add("odom", "base_footprint", 9.0, Pose(x=3), False) is None


def test_gps_becomes_metres_east_and_north():
    # At 45 degrees, a thousandth of a degree is 111.132 m of latitude and 78.847 m of longitude.
    local = Fix(45, 7).on_earth().inverse() @ Fix(45.001, 7.001, 5).on_earth()
    assert local[:3] == pytest.approx((78.846, 111.132, 5), abs=0.01)


@pytest.mark.parametrize("lead", [-1.0, 0.0, 2.0])
def test_a_keyframe_gets_the_pose_at_its_stamp_whenever_the_poses_arrive(town, tmp_path, lead):
    events = [(shot.stamp, shot) for shot in town.teach_run[:60]]
    events += [(at - lead, Reading(at, Pose.planar(2 * at, 0, at / 10))) for at in np.arange(0.03, 9, 0.37)]
    with Mapper(tmp_path / "a.vprmap") as mapper:
        for _, event in sorted(events, key=lambda each: each[0]):
            mapper.add_pose(event) if isinstance(event, Reading) else mapper.add(event.image, event.stamp)
    route_map = RouteMap.open(tmp_path / "a.vprmap")
    poses = [route_map.trajectory.pose_at(place) for place in range(len(route_map))]
    assert [pose.x for pose in poses] == pytest.approx(2 * route_map.stamps)
    assert [pose.yaw for pose in poses] == pytest.approx(route_map.stamps / 10)


def test_when_poses_stop_the_keyframes_go_on_without(town, tmp_path):
    with Mapper(tmp_path / "a.vprmap") as mapper:
        for frame, shot in enumerate(town.teach_run[:100]):
            if frame < 50:
                mapper.add_pose(Reading(shot.stamp, shot.pose))
            mapper.add(shot.image, shot.stamp)
    route_map = RouteMap.open(tmp_path / "a.vprmap")
    assert route_map.ref_frames[-1] >= 97
    assert route_map.trajectory.pose_at(5)
    match = run(Localizer(route_map), town.teach_run[80:90])[-1]
    assert (match.is_tracking, match.pose, match.distance) == (True, None, None)


def test_gps_routes_share_the_first_datum_and_face_the_way_they_go(town, tmp_path):
    for route, latitude in (("a", 45.0), ("b", 45.001)):
        with Mapper(tmp_path / "gps.vprmap", MapperSettings(append=True, route=route)) as mapper:
            for shot in town.teach_run[:50]:
                mapper.add_pose(Reading.gps(shot.stamp, Fix(latitude + shot.along / 111_132, 7.0)))
                mapper.add(shot.image, shot.stamp)
    route_map = RouteMap.open(tmp_path / "gps.vprmap")
    start = route_map.trajectory.pose_at(route_map.graph.span(1).start)
    assert [route.frame.datum for route in route_map.routes] == [Fix(45.0, 7.0)] * 2
    assert (start.x, start.y, start.yaw) == pytest.approx((0, 111.13, math.pi / 2), abs=0.01)
    assert route_map.trajectory.frame_id(1, "map") == "map"


def test_odometry_that_starts_again_continues_the_route_from_its_end(town, tmp_path):
    path, origin = tmp_path / "a.vprmap", town.teach_run[100].pose.inverse()
    town.record(path, town.teach_run[:100], PoseFrame("odom"))
    town.record(
        path, [shot._replace(pose=origin @ shot.pose) for shot in town.teach_run[100:]], PoseFrame("odom"), append=True
    )
    trajectory = RouteMap.open(path).trajectory
    assert trajectory.pose_at(len(trajectory.poses) - 1).distance_to(town.teach_run[-1].pose) < 1.2


def test_poses_in_another_frame_or_not_finite_are_refused(town, tmp_path):
    town.record(tmp_path / "a.vprmap", town.teach_run[:20])
    with pytest.raises(PoseError, match=r"are in map, and these are in odom"):
        town.record(tmp_path / "a.vprmap", town.teach_run[20:40], PoseFrame("odom"), append=True)
    with pytest.raises(PoseError, match="finite"):
        Reading(0.0, Pose(x=math.nan))
    with pytest.raises(PoseError, match="Earth"):
        Reading.gps(0.0, Fix(123, 45))


def test_odometry_that_ran_on_during_a_pause_is_left_as_it_is(town, tmp_path):
    town.record(tmp_path / "a.vprmap", town.teach_run[:100], PoseFrame("odom"))
    town.record(tmp_path / "a.vprmap", town.teach_run[120:], PoseFrame("odom"), append=True)
    assert RouteMap.open(tmp_path / "a.vprmap").trajectory.distances[-1] == pytest.approx(39.7, abs=0.3)


@pytest.mark.parametrize("glitch_in", ["image", "pose"])
def test_one_stamp_from_the_future_spoils_no_other_pose(town, tmp_path, glitch_in):
    def stamp(of, at):
        return town.teach_run[at].stamp + 1e6 * (of == glitch_in and at in (20, 41))

    frames = [Frame(at, stamp("image", at), (town.teach_run[at].image,)) for at in range(80)]
    readings = [Reading(stamp("pose", at), town.teach_run[at].pose, spread=np.float32(0.1)) for at in range(80)]
    with Mapper(tmp_path / "a.vprmap") as mapper:
        for frame in with_poses(frames, readings, mapper.add_pose):
            mapper.add(frame.images, frame.stamp)
    route_map = RouteMap.open(tmp_path / "a.vprmap")
    assert np.isnan(route_map.trajectory.spreads).sum() <= 2
    assert route_map.trajectory.distances == pytest.approx(0.2 * route_map.ref_frames, abs=0.3)
