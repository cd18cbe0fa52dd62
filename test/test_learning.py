"""Maps that learn from later drives."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
from scenes import Circuit, Town, assert_follows, new_views, read_csv, repainted, restamped, run, write_folder

from vpr_ros import Localizer, MapError, Mapper, MapperSettings, RouteMap
from vpr_ros.learning import updater
from vpr_ros.learning.selection import UpdateSelector
from vpr_ros.learning.updater import MapUpdater, undo
from vpr_ros.storage.schema import DRIVE_TABLES

ALONG = np.arange(1, 19, 0.4)


@pytest.fixture(scope="module")
def taught(town, tmp_path_factory):
    path = tmp_path_factory.mktemp("taught") / "a.vprmap"
    return town.record(path, town.teach_run[:100:2], waypoints={20: "kiosk"})


@pytest.fixture
def path(taught, tmp_path):
    return Path(shutil.copy(taught, tmp_path))


def updates_of(path, shots):
    localizer = Localizer(RouteMap.open(path))
    selector = UpdateSelector(localizer.map)
    return [*(each for view in new_views(localizer, shots) for each in selector.after(view)), *selector.rest()]


def learning(path):
    return closing(MapUpdater(path, RouteMap.open(path).file.identity(), "a drive"))


def learn(path, shots=(), updates=None):
    with learning(path) as each:
        saved = [*map(each.add, updates or updates_of(path, shots)), each.save()]
    return list(filter(None, saved))


def taught_rows(path):
    with closing(sqlite3.connect(path)) as db:
        return [
            db.execute(f"SELECT * FROM {table} WHERE NOT is_displaced ORDER BY 1, 2").fetchall()
            for table in DRIVE_TABLES
        ]


def test_drives_in_between_bridge_to_a_view_that_the_recording_alone_does_not_fit(town, path):
    def drive(change):
        pairs = zip(town.drive(ALONG, yaw=0.1), Town(seed=7).drive(ALONG), strict=True)
        return [old._replace(image=cv2.addWeighted(old.image, 1 - change, new.image, change, 0)) for old, new in pairs]

    before, changed = RouteMap.open(path), drive(1.0)[8:-8]
    assert not any(match.is_tracking for match in run(Localizer(before), changed))
    assert learn(path, drive(0.4))
    assert learn(path, drive(0.75))
    matches = run(Localizer(after := RouteMap.open(path)), changed)
    assert_follows(matches, changed, 0.75)
    assert np.median([match.heading for match in matches if match.is_tracking]) == pytest.approx(-0.07, abs=0.02)
    assert (after.ref_frames.tolist(), after.waypoints) == (before.ref_frames.tolist(), before.waypoints)


def test_a_corridor_that_repeats_itself_gains_no_false_lock_from_a_drive_that_teaches_only_parts(vpr, data, tmp_path):
    path, drive = tmp_path / "a.vprmap", data / "corridor" / "query"
    vpr("map", data / "corridor" / "ref", "-o", path)
    assert "Learned drive 1" in vpr("learn", path, drive)[1]
    vpr("localize", path, drive, "-o", tmp_path / "a.csv")
    misses = [
        abs(int(row["ref_frame"]) - int(row["frame"]))
        for row in read_csv(tmp_path / "a.csv")
        if row["state"] == "tracking"
    ]
    assert (len(misses) > 60, max(misses) <= 8) == (True, True)


def test_a_drive_from_somewhere_else_changes_nothing(vpr, town, path, taught, tmp_path):
    code, said, _ = vpr("learn", path, write_folder(tmp_path / "other", town.elsewhere))
    assert (code, "Learned nothing" in said, path.read_bytes()) == (0, True, taught.read_bytes())
    assert sorted(os.listdir(tmp_path)) == ["a.vprmap", "other"]


def test_only_the_right_keyframes_learn_from_a_drive_with_jumps(town, path):
    legs = [town.drive(np.arange(start, start + 6, 0.4)) for start in (10, 1, 13)]
    shots, route_map = restamped([*legs[0], *town.elsewhere[:9], *legs[1], *legs[2]]), RouteMap.open(path)
    localizer, updates, misses = Localizer(route_map), UpdateSelector(route_map), []
    for frame, shot in enumerate(shots):
        chosen = [each for view in new_views(localizer, [shot]) for each in updates.after(view)]
        taught = [each.keyframe for each in [*chosen, *updates.rest()] if each.grids]
        misses += [abs(route_map.trajectory.distances[keyframe] - shots[frame - 2].along) for keyframe in taught]
    assert len(misses) > 20
    assert max(misses) < 1


def test_what_a_map_keeps_is_bounded_and_varied_and_the_newest_drive_is_undone_exactly(vpr, town, path):
    learn(path, town.drive(ALONG[:20], night=True))
    by_day, states = updates_of(path, town.drive(ALONG[:20], left=0.1)), []
    for _ in range(8):
        learn(path, updates=by_day)
        states.append((path.stat().st_size, taught_rows(path)))
    assert states[-1][0] <= 1.01 * states[-2][0]
    learned = RouteMap.open(path).learned
    assert learned["drive"][learned["keyframe"] == 10][::2].tolist() == [1, 9]
    assert np.bincount(learned["keyframe"]).max() == updater.APPEARANCES

    assert vpr("learn", path, "--list")[1].count("'a drive'") == 9
    assert vpr("learn", path, "--undo")[1].startswith("Undid drive 9")
    assert taught_rows(path) == states[-2][1]
    vpr("learn", path, "--undo", 1)
    assert 1 not in RouteMap.open(path).learned["drive"]
    assert "no drive 1" in vpr("learn", path, "--undo", 1)[2]


def test_a_localizer_goes_on_while_its_map_learns_and_can_catch_up(town, path):
    route_map, updates = RouteMap.open(path), updates_of(path, town.drive(ALONG, left=0.2))
    localizer, shots = Localizer(route_map), town.drive(ALONG, night=True)
    with learning(path) as each:
        list(map(each.add, updates))
        with pytest.raises(MapError, match="another program"):
            Mapper(path, MapperSettings(append=True))
        matches = run(localizer, shots[:15])
        assert not RouteMap.open(path).file.drives()  # As a crash would leave it.
        each.save()
        with pytest.raises(MapError, match="another program"):
            undo(path, None)
    matches += run(localizer, shots[15:30])
    route_map.catch_up()
    assert len(route_map.learned) > 15
    assert_follows(matches + run(localizer, shots[30:]), shots)


def test_a_map_that_was_replaced_meanwhile_is_left_alone(town, path, tmp_path):
    updates, other = updates_of(path, town.night[:40]), town.record(tmp_path / "b.vprmap", town.elsewhere[:9])
    identity, data = RouteMap.open(path).file.identity(), other.read_bytes()
    with learning(path) as each:
        list(map(each.add, updates))
        other.replace(path)
        with pytest.raises(MapError, match="replaced"):
            each.save()
    with pytest.raises(MapError, match="recorded anew"):
        MapUpdater(path, identity, "")
    assert path.read_bytes() == data


def test_what_was_learned_outlasts_continuing_and_copying_the_map(vpr, town, path, tmp_path):
    learn(path, town.night[:40])
    rows = taught_rows(path)
    town.record(path, town.teach_run[100::2], append=True)
    assert vpr("map", path, "-o", tmp_path / "same.vprmap")[2] == ""
    assert "learn those drives again" in vpr("map", path, "-o", tmp_path / "ldb.vprmap", "--descriptor", "ldb")[2]
    assert taught_rows(path) == taught_rows(tmp_path / "same.vprmap") == rows
    assert taught_rows(tmp_path / "ldb.vprmap") == [[], *rows[1:]]
    assert_follows(run(Localizer(RouteMap.open(path)), town.night), town.night)


def test_each_lap_is_a_drive_even_without_pictures(vpr, tmp_path):
    circuit = Circuit(60)
    path = circuit.record(tmp_path / "a.vprmap", circuit.drive(np.arange(0, 63, 0.4)), pictures=False)
    folder = write_folder(tmp_path / "laps", circuit.drive(np.arange(5, 115, 0.6), night=True))
    assert vpr("learn", path, "--fps", 5, folder)[1].count("Learned drive") == 2


def test_the_check_shows_the_stretch_that_has_changed(vpr, town, map_path, tmp_path):
    path, rebuilt = Path(shutil.copy(map_path, tmp_path)), Town(seed=7)
    shots = restamped([(rebuilt if 16 < at < 24 else town).shot(0, at, night=True) for at in np.arange(0, 40, 0.35)])
    learn(path, shots)
    found = [
        line.split()[2] for line in vpr("check", path, "-o", tmp_path / "a.png")[1].splitlines() if "changed" in line
    ]
    assert len(found) == 1
    first, last = RouteMap.open(path).trajectory.distances[list(map(int, found[0].split("-")))]
    assert (15 < first < 20, 22 < last < 26) == (True, True)  # The lock lasts a little way into the rebuilt stretch.


def test_a_map_of_format_1_can_learn_and_keeps_all_that_it_had(town, tmp_path):
    old = Path(__file__).parent / "maps" / "format_1.vprmap"
    new = Path(shutil.copyfile(old, tmp_path / "a.vprmap"))
    assert learn(new, repainted(town.teach_run[:70], lambda image: image // 2))
    for table in ("header", "routes", "keyframes", "appearances", "pictures", "poses", "waypoints"):
        before, after = (
            RouteMap.open(each).file.db.execute(f"SELECT * FROM {table}").fetchall() for each in (old, new)
        )
        assert before == after
    assert_follows(run(Localizer(RouteMap.open(new)), town.teach_run[5:65]), town.teach_run[5:65], 0.7)
