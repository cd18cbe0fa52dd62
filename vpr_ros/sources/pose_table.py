"""Readings out of a TUM trajectory or a CSV file."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from vpr_ros.errors import PoseError, SourceError
from vpr_ros.poses.pose import Pose
from vpr_ros.poses.reading import Fix, PoseFrame, Reading
from vpr_ros.sources import table

TUM = ["stamp", "x", "y", "z", "qx", "qy", "qz", "qw"]
_SPELLINGS = {
    "stamp": "timestamp time t seconds times stamps timestamps",
    "frame": "framenumber",
    **{axis: f"t{axis} p{axis} {axis}m pos{axis} position{axis}" for axis in "xyz"},
    **{f"q{axis}": f"orientation{axis}" for axis in "xyzw"},
    "yaw": "theta yawrad thetarad",
    "yaw_deg": "yawdeg yawdegrees thetadeg",
    "latitude": "lat latitudedeg latdeg",
    "longitude": "lon lng long longitudedeg londeg",
    "altitude": "alt altitudem altm",
}


def _columns(cells: list[str], needs_rotation: bool) -> list[str] | None:
    if len(cells) == len(TUM) and all(map(table.is_number, cells)):
        return TUM
    known = set(names := table.named(cells, _SPELLINGS))
    has_rotation = known & {"yaw", "yaw_deg"} or known >= set(TUM[4:])
    has_pose = (known >= {"x", "y"} and (has_rotation or not needs_rotation)) or known >= {"latitude", "longitude"}
    return names if known & {"stamp", "frame"} and has_pose else None


_EXPECTED = (
    "be a TUM file (stamp x y z qx qy qz qw), or have a header with stamp or frame, "
    "and with {}, or with latitude and longitude"
)
POSES = table.Form(partial(_columns, needs_rotation=True), _EXPECTED.format("x, y and either yaw or qx, qy, qz, qw"))
POSITIONS = table.Form(partial(_columns, needs_rotation=False), _EXPECTED.format("x and y"))


def read(path: Path, frame: PoseFrame, fps: float | None, form: table.Form = POSES) -> list[Reading]:
    """In order of time. `fps` turns frame numbers into stamps, for a recording that has a fixed rate."""
    rows = table.read(path, form)
    readings = sorted((reading for row in rows for reading in _reading(row, frame, fps)), key=lambda each: each.stamp)
    if not readings:
        raise SourceError(f"{path} holds no poses")
    return readings


def _reading(row: table.Row, frame: PoseFrame, fps: float | None) -> Iterator[Reading]:
    """Nothing for a row that only has a time: the pose was unknown then."""
    if not any(map(row.has, ("x", "y", "latitude", "longitude"))):
        return
    if "frame" in row.cells and fps:
        stamp = row.number("frame") / fps
    elif "stamp" in row.cells:
        stamp = row.number("stamp")
    else:
        raise SourceError(f"{row.origin}: frame numbers suit a folder of images or a video; a bag needs a column stamp")
    try:
        if "x" in row.cells and ("latitude" not in row.cells or row.cells.keys() & {"yaw", "yaw_deg", "qw"}):
            yield Reading(stamp, _pose(row), frame)
        elif row.number("latitude") or row.number("longitude"):  # Receivers log zeros until they have a fix.
            altitude = row.number("altitude") if row.has("altitude") else 0.0
            yield Reading.gps(stamp, Fix(row.number("latitude"), row.number("longitude"), altitude))
    except PoseError as error:
        raise SourceError(f"{row.origin}: {error}") from error


def _pose(row: table.Row) -> Pose:
    x, y, z = row.number("x"), row.number("y"), row.number("z") if "z" in row.cells else 0.0
    if "qw" in row.cells:
        rotation = [row.number(name) for name in TUM[4:]]
        if abs(math.hypot(*rotation) - 1) > 0.05:
            raise PoseError(f"qx qy qz qw must be a unit quaternion, unlike {rotation}")
        return Pose(x, y, z, *rotation)
    if "yaw_deg" in row.cells:
        return Pose.planar(x, y, math.radians(row.number("yaw_deg")), z)
    if abs(yaw := row.number("yaw") if "yaw" in row.cells else 0.0) > 2 * math.pi + 0.01:
        raise PoseError(f"a yaw of {yaw} is more than a turn in radians; if it is in degrees, call the column yaw_deg")
    return Pose.planar(x, y, yaw, z)
