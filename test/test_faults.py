"""Kills, full disks, damage and oversized input."""

import os
import shutil
import signal
import sqlite3
import struct
import subprocess
import sys
import time
import zlib
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
from scenes import run, write_folder

from vpr_ros import Localizer, MapError, RouteMap

# Each reports what it knows to be committed. They commit far more often than usual, so that kills hit commits.
WRITER = """
import itertools, json, sys, cv2, numpy as np
from vpr_ros import Localizer, Mapper, MapperSettings, RouteMap
from vpr_ros.learning.updater import MapUpdater
from vpr_ros.learning.selection import MapUpdate
from vpr_ros.storage import writer
job, path, rng, writer.COMMIT_PERIOD = *sys.argv[1:], np.random.default_rng(0), 0.003
def image(): return cv2.resize(rng.integers(0, 255, (12, 16), np.uint8), (160, 120))
if job == "learn":
    file = RouteMap.open(path).file
    updater, (_, grids) = MapUpdater(file.path, file.identity(), "a drive"), file.identity()
    print(0, flush=True)
    for keyframe in itertools.count():
        updater.add(MapUpdate(keyframe % 20, 1.0, 0.0, grids, image()))
        print(updater.save().number, flush=True)
mapper = Mapper(path, MapperSettings(append=True))
for frame in itertools.count():
    mapper.add(image(), frame / 100)
    if frame % 40 == 39: mapper.save()
    print(RouteMap.open(path).file.count() if frame == 0 else mapper._writer._committed_count, flush=True)
"""


@pytest.fixture(scope="module")
def short_map(town, tmp_path_factory):
    return town.record(tmp_path_factory.mktemp("short") / "a.vprmap", town.teach_run[:60:2])


def limited(limit, *arguments):
    """Runs the command line under one of the shell's limits."""
    script = "from vpr_ros.cli.main import main; raise SystemExit(main())"
    command = ["bash", "-c", f'ulimit {limit}; exec "$@"', "-", sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("job", ["record", "append", "learn"])
def test_after_a_kill_at_any_moment_the_map_opens_with_all_that_was_committed(short_map, tmp_path, scaled, job):
    rng, path = np.random.default_rng(0), tmp_path / "a.vprmap"
    for kill in range(scaled(67, 3)):
        if job == "record":
            path.unlink(missing_ok=True)
        elif kill % 10 == 0:
            shutil.copy(short_map, path)
        with subprocess.Popen([sys.executable, "-c", WRITER, job, path], stdout=subprocess.PIPE) as writer:
            lines = [writer.stdout.readline()]
            time.sleep(rng.uniform(0, 0.9 if job == "learn" else 0.4))
            writer.kill()
            committed = max(map(int, filter(bytes.strip, lines + writer.stdout.readlines())))
        assert writer.returncode == -signal.SIGKILL
        route_map = RouteMap.open(path)
        assert route_map.file.db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        assert route_map.submap_of(0).grids(np.arange(len(route_map) + len(route_map.learned)))
        assert (len(route_map.file.drives()) if job == "learn" else len(route_map)) >= committed
        route_map.close()


@pytest.mark.parametrize("verb", ["map", "learn"])
def test_a_full_disk_is_one_line_and_the_map_stays_whole(short_map, town, tmp_path, verb):
    path, drive = Path(shutil.copy(short_map, tmp_path)), write_folder(tmp_path / "drive", town.night)
    arguments = ("map", drive, "-o", path, "--append") if verb == "map" else ("learn", path, drive)
    done = limited(f"-f {path.stat().st_size // 1024 + 40}", *arguments)
    assert (done.returncode, done.stderr.count("\n"), "cannot write the map" in done.stderr) == (1, 1, True), (
        done.stderr
    )
    assert run(Localizer(RouteMap.open(path)), town.teach_run[:30])[-1].is_tracking
    assert sorted(os.listdir(tmp_path)) == ["a.vprmap", "drive"]


def test_a_map_with_random_damage_works_or_says_that_it_is_damaged(short_map, town, tmp_path, scaled):
    rng, whole, outcomes = np.random.default_rng(0), short_map.read_bytes(), Counter()
    for trial in range(scaled(1000, 60)):
        data, start = (
            bytearray(whole),
            int(rng.integers(len(whole) // 4096)) * 4096 if trial % 2 else 4096 * (trial // 2 % 24),
        )
        at, length = (
            start + int(rng.choice([0, rng.integers(4096), 4096 - rng.integers(1, 300)])),
            int(rng.choice([1, 8, 400])),
        )
        data[at : at + length] = rng.bytes(len(data[at : at + length]))
        (tmp_path / "a.vprmap").write_bytes(data)
        outcomes["tried"] += 1
        with suppress(MapError), closing(RouteMap.open(tmp_path / "a.vprmap")) as route_map:
            for match, shot in zip(run(Localizer(route_map), shots := town.teach_run[10:40:3]), shots, strict=True):
                assert not match.is_tracking or abs(match.index * 0.4 - shot.along) < 2.5
            outcomes["worked"] += 1
    assert 0 < outcomes["worked"] < outcomes["tried"]


def test_a_huge_image_in_a_small_file_and_a_huge_map_are_refused_under_a_memory_cap(short_map, tmp_path):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    (tmp_path / "drive").mkdir()
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 30_000, 30_000, 8, 2, 0, 0, 0))
    (tmp_path / "drive" / "0.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(10**6)))
    )
    assert (
        "beyond the limit of 100,000,000 pixels"
        in limited("-v 1500000", "localize", short_map, tmp_path / "drive").stderr
    )
    with sqlite3.connect(path := shutil.copy(short_map, tmp_path)) as db:
        db.execute("INSERT INTO keyframes VALUES (1000000000, 0, 0, 0)")
    assert "beyond the limit of 10,000,000" in limited("-v 1500000", "info", path).stderr
