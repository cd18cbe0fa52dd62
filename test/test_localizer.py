"""Following a route, through the Python API."""

import cv2
import numpy as np
import pytest
from scenes import Town, assert_follows, blocked, errors, new_views, noisy, repainted, restamped, run

from vpr_ros import BadFrameError, Localizer, LocalizerSettings, Reason, RouteMap, State
from vpr_ros.tracking import tuning
from vpr_ros.tracking.calibration import Calibration


@pytest.fixture
def localizer(route_map):
    return Localizer(route_map)


def test_it_follows_a_night_drive_from_an_unknown_start(localizer, town, route_map):
    matches = run(localizer, town.night)
    assert_follows(matches, town.night, 0.9)
    assert all(m.ref_frame == route_map.ref_frames[m.index] and m.confidence > 0.85 for m in matches if m.is_tracking)


def test_it_follows_stops_and_changes_of_speed(localizer, town):
    shots = town.drive(3 + np.cumsum(np.repeat([0.2, 0, 0.7, 0.05, 0, 0.4], 20)))
    assert_follows(run(localizer, shots), shots, 0.95)


@pytest.mark.parametrize(("step", "rate"), [(0.02, 10), (0.6, 10), (2.0, 1), (0.067, 30)])
def test_it_locks_at_a_tenth_and_at_three_times_the_speed_or_the_rate(localizer, town, step, rate):
    shots = town.drive(np.arange(3, 38, step)[:150], rate)
    assert_follows(run(localizer, shots), shots, 0.8)


def test_dropped_frames_are_bridged_by_their_stamps(localizer, town):
    shots = [shot for frame, shot in enumerate(town.night) if frame % 30 < 22]
    assert_follows(run(localizer, shots), shots, 0.9)


def test_it_recovers_from_jumps(localizer, town):
    shots = restamped([*town.night[90:120], *town.night[10:40], *town.night[60:90]])
    matches = run(localizer, shots)
    assert_follows(matches, shots, 0.8)
    assert all(matches[frame].is_tracking for frame in (38, 68))


def test_off_the_route_it_is_lost(localizer, town):
    matches = run(localizer, restamped([*town.night[:30], *town.elsewhere]))
    assert matches[29].is_tracking
    assert {m.state for m in matches[30:]} == {State.LOST}
    assert all(m.reason for m in matches[30:])


def test_creeping_and_parked_off_the_route_it_never_locks(town, tmp_path):
    short = RouteMap.open(town.record(tmp_path / "short.vprmap", town.teach_run[:90]))
    shots = town.drive(np.minimum(np.arange(32, 42, 0.04), 38), rate=30)
    assert not any(m.is_tracking for m in run(Localizer(short), shots))


@pytest.mark.parametrize("is_on_route", [True, False])
def test_parked_among_passers_by_nothing_creeps_or_flickers(localizer, town, is_on_route):
    arrival, rng = (town.night if is_on_route else town.elsewhere)[:40], np.random.default_rng(0)
    run(localizer, arrival)
    answers = set()
    for frame in range(1500):
        person, moment = divmod(frame, 90)
        image = blocked(arrival[-1].image, -0.4 + 1.5 * moment / 60, 0.15 + 0.06 * (person % 5), person)
        match = localizer.update(noisy(image if frame > 45 and moment < 60 else arrival[-1].image, rng), 5 + frame / 30)
        if frame > 15:
            answers.add(match.index if match.is_tracking else None)
    assert len(answers) == 1
    assert (None not in answers) == is_on_route


@pytest.mark.parametrize(
    "spoil",
    [np.zeros_like, lambda image: np.full_like(image, 255), lambda image: cv2.convertScaleAbs(image, alpha=14)]
    + [lambda image, start=start: blocked(image, start, 0.4) for start in (0, 0.3, 0.6)],
)
def test_spoilt_frames_never_cause_a_jump(localizer, town, spoil):
    shots = [
        shot._replace(image=spoil(shot.image)) if frame % 30 >= 20 else shot
        for frame, shot in enumerate(town.teach_run)
    ]
    assert_follows(run(localizer, shots), shots, 0.65)


def test_someone_who_stays_in_the_way_leaves_no_trace(localizer, town):
    parked, rng = town.night[60].image, np.random.default_rng(0)
    run(localizer, town.night[40:61])
    images = [parked] * 30 + [blocked(parked, 0, 0.5)] * 150 + [parked]
    matches = [localizer.update(noisy(image, rng), 8 + frame / 30) for frame, image in enumerate(images)]
    assert matches[29].is_tracking
    assert matches[-1] == matches[29]


def test_after_a_doubtful_view_it_takes_more_to_track_again_than_to_go_on(localizer, town, monkeypatch):
    assert run(localizer, town.teach_run[:20])[-1].is_tracking
    fair, doubtful = (tuning.HOLD + tuning.LOCK) / 2, (tuning.REMEMBER + tuning.HOLD) / 2
    answers = []
    for shot, confidence in zip(town.teach_run[22::3], (fair, doubtful, fair, 1.0, fair), strict=False):
        monkeypatch.setattr(Calibration, "confidence", lambda *_, given=confidence: given)
        answers.append(localizer.update(shot.image, shot.stamp).is_tracking)
    assert answers == [True, False, False, True, True]


def test_a_covered_camera_is_lost_for_that_reason(localizer, town):
    run(localizer, town.night[:20])
    match = localizer.update(np.zeros((240, 320), np.uint8), 3.0)
    assert (match.state, match.reason, match.index, match.confidence) == (State.LOST, Reason.BLIND, None, 0)


def test_dirt_over_most_of_the_lens_does_not_pass_for_standing(localizer, town):
    shots = [*town.teach_run[:30], *repainted(town.teach_run[30:], lambda image: blocked(image, 0.2, 0.6))]
    assert not np.any(np.abs(errors(run(localizer, shots), shots)) > 2.5)


@pytest.fixture(scope="module")
def twins(town, tmp_path_factory):
    """A map of A, T, B, T, C, a frame for each 0.4 m, and the frames at which the two Ts start."""
    first, twin, second = town.teach_run[:60:2], town.teach_run[60:130:2], town.teach_run[130::2]
    again = town.drive([shot.along for shot in twin])
    shots = restamped([*first, *twin, *town.elsewhere[::2], *again, *second])
    path = town.record(tmp_path_factory.mktemp("twins") / "twins.vprmap", shots, frame=None)
    return RouteMap.open(path), len(first), len(shots) - len(second) - len(twin)


def test_starting_in_a_look_alike_stretch_it_searches_until_they_differ(twins, town):
    route_map, _, second = twins
    shots = town.drive(np.arange(14, 34, 0.3))
    matches = run(Localizer(route_map), shots)
    inside = [m for m, shot in zip(matches, shots, strict=True) if shot.along < 25.5]
    assert {m.state for m in inside} == {State.SEARCHING}
    assert Reason.AMBIGUOUS in {m.reason for m in inside}
    assert max(m.confidence for m in inside) <= 0.5
    assert matches[-1].is_tracking
    assert matches[-1].ref_frame > second


def test_coming_in_tracking_it_keeps_to_the_right_look_alike(twins, town):
    route_map, first, _ = twins
    shots = town.drive(np.arange(4, 25, 0.3))
    matches = run(Localizer(route_map), shots)[5:]
    assert all(m.is_tracking and m.ref_frame < first + 36 for m in matches)


def test_a_hint_tells_look_alikes_apart_but_a_wrong_one_is_not_believed(twins, town):
    route_map, _, second = twins
    localizer, shots = Localizer(route_map), town.drive(np.arange(14, 20, 0.3))
    localizer.reset(near=np.flatnonzero(np.abs(route_map.ref_frames - second - 5) < 4))
    assert all(m.is_tracking and m.ref_frame >= second for m in run(localizer, shots)[3:])
    localizer.reset(near=range(5))
    assert not any(m.is_tracking for m in run(localizer, shots))


@pytest.mark.parametrize(
    "camera",
    [
        lambda image: cv2.resize(image, (1280, 960)),
        lambda image: cv2.resize(image, (128, 96), interpolation=cv2.INTER_AREA),
        lambda image: cv2.resize(image, (640, 360)),
        lambda image: image[30:-30],
        lambda image: image[:, 40:-40],
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.uint16) << 4,
    ],
    ids=["larger", "smaller", "stretched", "lower", "narrower", "12 bit"],
)
def test_another_camera_still_localizes(localizer, town, camera):
    shots = repainted(town.night, camera)
    assert_follows(run(localizer, shots), shots, 0.6)


def test_a_wider_camera_still_localizes(localizer):
    wide = Town(size=(426, 240), field_of_view=np.radians(96.3))
    shots = wide.drive(np.arange(4, 24, 0.25), night=True)
    assert_follows(run(localizer, shots), shots)


def test_a_mask_hides_the_robot_and_is_remembered_by_the_map(town, tmp_path):
    mask, rng = np.zeros((48, 64), np.uint8), np.random.default_rng(0)
    mask[:, :32] = 255
    cv2.imwrite(str(tmp_path / "mask.png"), mask)

    def with_arm(image):
        return blocked(image, 0, 0.5, rng.integers(1000))

    path = town.record(tmp_path / "arm.vprmap", repainted(town.teach_run, with_arm), ignore=str(tmp_path / "mask.png"))
    (tmp_path / "mask.png").unlink()
    parked = restamped([*town.teach_run[20:80], *[town.teach_run[80]] * 30])
    shots = repainted(parked, with_arm)
    matches = run(Localizer(RouteMap.open(path)), shots)
    assert_follows(matches, shots, 0.95)
    assert len(set(matches[-25:])) == 1


@pytest.mark.parametrize("allow_reverse", [False, True])
def test_backing_up_is_followed_if_allowed_and_never_mistaken(route_map, town, allow_reverse):
    shots = restamped([*town.night[20:90], *town.night[90:20:-1]])
    matches = run(Localizer(route_map, LocalizerSettings(allow_reverse=allow_reverse)), shots)
    assert_follows(matches, shots, 0.95 if allow_reverse else 0.45)


def test_a_rewind_restarts_the_search_but_a_swapped_pair_does_not(localizer, town):
    shots = town.night[:40]
    views = new_views(localizer, [*shots[:30], shots[31], shots[30], *shots[32:]])
    assert len(views[-1].tracked.window) > 20
    match = localizer.update(town.elsewhere[0].image, 1.0)
    assert (match.state, match.reason) == (State.SEARCHING, Reason.STARTING)


@pytest.mark.parametrize("stamp", [lambda _: 0.0, lambda stamp: float(int(stamp))])
def test_zero_and_repeated_stamps_work(localizer, town, stamp):
    shots = [shot._replace(stamp=stamp(shot.stamp)) for shot in town.night]
    assert_follows(run(localizer, shots), shots)


@pytest.mark.parametrize(
    ("image", "stamp", "cause"),
    [
        (None, 0, "numpy array"),
        (np.zeros((0, 0), np.uint8), 0, "shape"),
        (np.zeros((8, 8, 2), np.uint8), 0, "shape"),
        (np.zeros((8, 8), np.float32), 0, "float32"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), 0, "limit"),
        (np.zeros((1, 307_200), np.uint8), 0, "limit"),
        ([np.zeros((8, 8), np.uint8)] * 2, 0, "1 camera"),
        (np.zeros((8, 8), np.uint8), float("nan"), "stamp"),
    ],
)
def test_a_bad_frame_is_refused_and_changes_nothing(route_map, town, image, stamp, cause):
    disturbed, calm = Localizer(route_map), Localizer(route_map)
    run(disturbed, town.night[:5])
    with pytest.raises(BadFrameError, match=cause):
        disturbed.update(image, stamp)
    for found, expected in zip(run(disturbed, town.night[5:10]), run(calm, town.night[:10])[5:], strict=True):
        assert (found.index, found.confidence) == (expected.index, pytest.approx(expected.confidence))


@pytest.mark.parametrize("keyframes", [1, 2, 5])
def test_a_tiny_map_does_not_claim_other_places(town, tmp_path, keyframes):
    localizer = Localizer(RouteMap.open(town.record(tmp_path / "tiny.vprmap", town.teach_run[: 5 * keyframes : 5])))
    assert not any(m.is_tracking for m in run(localizer, town.elsewhere))


def test_two_cameras_localize_together_when_one_is_covered(town, tmp_path):
    def pairs(shots, **looks):
        return [shot._replace(image=[shot.image, town.shot(0, shot.along, yaw=np.pi, **looks).image]) for shot in shots]

    path = town.record(tmp_path / "two.vprmap", pairs(town.teach_run))
    shots = pairs(town.night[20:100], night=True, left=0.3)
    shots[40:] = repainted(shots[40:], lambda both: [np.zeros_like(both[0]), both[1]])
    assert_follows(run(Localizer(RouteMap.open(path)), shots), shots)
