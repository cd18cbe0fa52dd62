"""Ground truth as users have it: aligned recordings, a table of frames, or positions from a file or a bag."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from vpr_ros.arrays import Floats
from vpr_ros.errors import PoseError, SourceError
from vpr_ros.evaluation.truth import FRAMES, METRES, ROUTES_APART, ErrorMetric, Tolerance, Truth
from vpr_ros.paths import expanded
from vpr_ros.poses.association import PoseAssociator
from vpr_ros.poses.reading import PoseFrame, Reading
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import TfSettings
from vpr_ros.sources import pose_source, pose_table, table
from vpr_ros.sources.bag import Bag
from vpr_ros.sources.source import Frame, Source

ALIGNED = "aligned"
_SPELLINGS = {
    "frame": "framenumber query queryframe",
    "ref_frame": "ref reference referenceframe mapframe",
    "route": "",
}


def _frame_columns(cells: list[str]) -> list[str] | None:
    names = table.named(cells, _SPELLINGS)
    return names if {"frame", "ref_frame"} <= set(names) else None


_EITHER = table.Form(
    lambda cells: _frame_columns(cells) or pose_table.POSITIONS.columns_of(cells),
    f"have a header with frame and ref_frame, or {pose_table.POSITIONS.expected}",
    may_end_empty=True,
)


class TruthSource:
    """Reads and checks all that it can at once, so that a mistake does not show only after a long run."""

    def __init__(
        self, name: str, source: Source, route_map: RouteMap, tolerances: tuple[str, str], tf: TfSettings
    ) -> None:
        self._map, self._is_aligned = route_map, name.lower() == ALIGNED
        self._table: dict[int, float] = {}
        self._readings: list[Reading] = []
        if self._is_aligned and len(route_map.routes) > 1:
            raise SourceError("the map has several routes, so the frames cannot be aligned with it; give a table")
        if not self._is_aligned and _is_table_of_frames(expanded(name)):
            self._table = _ref_frames(expanded(name), route_map, source.length)
        elif not self._is_aligned:
            self._readings = list(read_positions(name, source, tf))
        self._metric = ErrorMetric(route_map, FRAMES if self._is_aligned or self._table else METRES)
        if self._metric.unit == METRES:
            self._check_frame(name)
            self._associated(frame.stamp for frame in islice(source, 1))
        self.tolerance = Tolerance.of(route_map, self._metric.unit, *tolerances)

    def of(self, stamps: Floats) -> Truth:
        """For the recording whose frames have these stamps."""
        frames = range(len(stamps))
        if self._readings:
            positions = self._associated(stamps.tolist())
        else:
            positions = np.array(
                [[frame if self._is_aligned else self._table.get(frame, np.nan)] for frame in frames], float
            )
        return Truth(positions, self._metric, self.tolerance)

    @property
    def _frame(self) -> PoseFrame:
        return self._map.routes[self._map.trajectory.main_route or 0].frame or PoseFrame()

    def _check_frame(self, name: str) -> None:
        if not self._readings:
            raise SourceError(f"{name} holds no positions")
        ours, theirs = self._frame, self._readings[0].frame
        if theirs.name and not theirs.is_fixed:
            raise PoseError(f"{name} is odometry, which starts anew in each recording; the truth needs a fixed frame")
        if bool(ours.datum) != bool(theirs.datum) or (ours.name and theirs.name and ours.name != theirs.name):
            raise PoseError(f"the map's poses are in {ours}, and the truth is in {theirs}")

    def _associated(self, stamps: Iterable[float]) -> Floats:
        frames = [Frame(*each) for each in enumerate(stamps)]
        associator, positions = PoseAssociator(None, None, self._frame.datum), np.full((len(frames), 3), np.nan)
        for frame in pose_source.with_poses(frames, self._readings, associator.take):
            associator.expect(frame.number, frame.stamp)
            for number, pose, _ in associator.settle(is_last=True):
                positions[number] = pose[:3]
        return positions


def read_positions(name: str | None, source: Source, tf: TfSettings) -> Iterable[Reading]:
    frames = tf.global_frame_id, tf.base_frame_id
    return pose_source.open_poses(name, source, frames, PoseFrame(), pose_table.POSITIONS)


def is_topic(name: str | None, source: Source) -> bool:
    """Whether a truth is inside the recordings, so that the first one holds the map's positions too."""
    return isinstance(source, Bag) and name is not None and name.lower() != ALIGNED and not expanded(name).is_file()


def _is_table_of_frames(path: Path) -> bool:
    if not path.is_file():
        return False
    if (first := next(table.read(path, _EITHER), None)) is None:
        raise SourceError(f"{path} has a header and no rows")
    return "ref_frame" in first.cells


def _ref_frames(path: Path, route_map: RouteMap, length: int | None) -> dict[int, float]:
    found: dict[int, float] = {}
    for row in table.read(path, _EITHER):
        frame, place = row.number("frame"), _place(row, [route.name for route in route_map.routes])
        if frame < 0 or frame % 1:
            raise SourceError(f"{row.origin}: frame must be a whole number from 0, not {frame:g}")
        if found.setdefault(int(frame), place) != place:
            raise SourceError(f"{row.origin}: frame {frame:g} has another ref_frame further up")
    if (min(found), max(found)) == (1, length):
        raise SourceError(f"{path} counts the {length} frames from 1; count both columns from 0")
    return found


def _place(row: table.Row, routes: list[str]) -> float:
    if not row.has("ref_frame") or row.number("ref_frame") < 0:
        return np.inf
    route = row.cells.get("route") or (routes[0] if len(routes) == 1 else "")
    if route not in routes:
        raise SourceError(f"{row.origin}: a column route must name one of the map's routes: {', '.join(routes)}")
    return row.number("ref_frame") + ROUTES_APART * routes.index(route)
