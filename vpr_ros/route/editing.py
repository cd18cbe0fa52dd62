"""Change what a finished map says about its keyframes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from vpr_ros.errors import MapError
from vpr_ros.route.access import claimed, damage_reported
from vpr_ros.route.file import MapFile, checked_name
from vpr_ros.route.writer import Row

Link = tuple[int, int, float]  # A keyframe, an earlier one, and how well they agree.


@contextmanager
def edited(path: Path) -> Iterator[MapFile]:
    """As the map's only writer, and all or nothing."""
    with claimed(path), closing((file := MapFile.open(path, writable=True)).db), damage_reported(path), file.db:
        yield file


def edit_waypoint(path: Path, name: str, keyframe: int | None) -> None:
    """Add a waypoint or, with no keyframe, remove one."""
    with edited(path) as file:
        if keyframe is None:
            if not file.db.execute("DELETE FROM waypoints WHERE name = ?", (name,)).rowcount:
                raise MapError(f"{path} has no waypoint {name!r}")
        elif not 0 <= keyframe < file.count():
            raise MapError(f"{path} has the keyframes 0 to {file.count() - 1}, not {keyframe}")
        else:
            file.db.execute(*waypoint_row(name, keyframe, file.waypoints()))


def replace_links(file: MapFile, links: Iterable[Link]) -> None:
    for row in [("DELETE FROM links", ()), *link_rows(links)]:
        file.db.execute(*row)


def waypoint_row(name: str, keyframe: int, existing: dict[str, int]) -> Row:
    if checked_name(name, "waypoint") in existing:
        raise MapError(f"the waypoint {name!r} exists already, at keyframe {existing[name]}")
    return "INSERT INTO waypoints VALUES (?, ?)", (name, keyframe)


def link_rows(links: Iterable[Link]) -> list[Row]:
    return [("INSERT OR REPLACE INTO links VALUES (?, ?, ?)", link) for link in links]
