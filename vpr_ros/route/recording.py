"""One route being recorded: turns keyframes, poses and waypoints into rows of the map."""

from __future__ import annotations

import json
from dataclasses import asdict

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.descriptors.contract import Grids
from vpr_ros.errors import MapError
from vpr_ros.poses.pose import Pose
from vpr_ros.poses.reading import Reading
from vpr_ros.route.access import damage_reported
from vpr_ros.route.editing import Link, link_rows, waypoint_row
from vpr_ros.route.file import MOST_KEYFRAMES, Header, MapFile, checked_name
from vpr_ros.route.surveyor import Surveyor
from vpr_ros.route.writer import MapWriter, Row

FIRST_NAME = "route"


class Recording:
    def __init__(self, writer: MapWriter, name: str) -> None:
        self._writer, file = writer, writer.file
        with damage_reported(writer.path):
            routes, self._waypoints = (file.routes(), file.waypoints()) if file else ([], {})
            self.count = self._first = file.count() if file else 0
            self.name = checked_name(name, "route") if name else _last_route(file)
            names = [route.name for route in routes]
            self._number = names.index(self.name) if self.name in names else len(routes)
            frame = routes[self._number].frame if self.name in names else None
            self.last_keyframe, last_pose = _end_of(file, self._number) if file else (None, None)
        datum = next((route.frame.datum for route in routes if route.frame and route.frame.datum), None)
        self._surveyor = Surveyor(frame, last_pose, datum)
        self.poses: list[Pose] = []  # Those stored by this recording.

    @property
    def added(self) -> int:
        """The number of keyframes from this recording."""
        return self.count - self._first

    @property
    def has_poses(self) -> bool:
        return self._surveyor.frame is not None

    def add_keyframe(self, header: Header, frame: int, stamp: float, grids: Grids, jpegs: list[bytes]) -> int:
        if (index := self.count) >= MOST_KEYFRAMES:
            raise MapError(
                f"{self._writer.path} has reached the limit of {MOST_KEYFRAMES:,} keyframes; start another map"
            )
        rows: list[Row] = [
            ("INSERT OR IGNORE INTO routes VALUES (?, ?, NULL)", (self._number, self.name)),
            ("INSERT INTO keyframes VALUES (?, ?, ?, ?)", (index, self._number, frame, stamp)),
            ("INSERT INTO appearances VALUES (?, 0, ?)", (index, header.packed(grids))),
            *(("INSERT INTO pictures VALUES (?, 0, ?, ?)", (index, *picture)) for picture in enumerate(jpegs)),
        ]
        self._writer.write(rows, header)
        self.count, self.last_keyframe = index + 1, index
        self._surveyor.expect(index, stamp)
        self.store_poses()
        return index

    def add_pose(self, reading: Reading) -> None:
        self._surveyor.take(reading)
        self.store_poses()

    def store_poses(self, is_last: bool = False) -> None:
        surveyed, frame = self._surveyor.settle(is_last), self._surveyor.frame
        if not surveyed or not frame:
            return
        rows: list[Row] = [
            ("UPDATE routes SET frame = ? WHERE id = ? AND frame IS NULL", (json.dumps(asdict(frame)), self._number)),
            *((f"INSERT INTO poses VALUES (?{', ?' * 8})", (index, *pose, spread)) for index, pose, spread in surveyed),
        ]
        self._writer.write(rows)
        self.poses += [pose for _, pose, _ in surveyed]

    def add_waypoint(self, name: str) -> int:
        """Name the route's last keyframe, and return its index."""
        if self.last_keyframe is None:
            raise MapError(f"there is no keyframe yet to call {name!r}")
        self._writer.write([waypoint_row(name, self.last_keyframe, self._waypoints)])
        self._waypoints[name] = self.last_keyframe
        return self.last_keyframe

    def add_links(self, links: list[Link]) -> None:
        self._writer.write(link_rows(links))

    def so_far(self, most: int) -> tuple[list[int], Floats]:
        """The keyframes of a route that is being continued, and the cells of the first so many."""
        if not (file := self._writer.file):
            return [], np.empty(0)
        with damage_reported(file.path):
            rows = file.db.execute("SELECT id FROM keyframes WHERE route = ? ORDER BY id", (self._number,))
            keyframes = [keyframe for (keyframe,) in rows]
        return keyframes, file.grids(keyframes[:most])["hog"]


def _last_route(file: MapFile | None) -> str:
    query = "SELECT name FROM routes WHERE id = (SELECT route FROM keyframes ORDER BY id DESC LIMIT 1)"
    return str(file.db.execute(query).fetchone()[0]) if file else FIRST_NAME


def _end_of(file: MapFile, route: int) -> tuple[int | None, Pose | None]:
    (keyframe,) = file.db.execute("SELECT max(id) FROM keyframes WHERE route = ?", (route,)).fetchone()
    query = "SELECT x, y, z, qx, qy, qz, qw FROM poses JOIN keyframes ON id = keyframe WHERE route = ? ORDER BY id DESC"
    pose = file.db.execute(f"{query} LIMIT 1", (route,)).fetchone()
    return keyframe, Pose(*pose) if pose else None
