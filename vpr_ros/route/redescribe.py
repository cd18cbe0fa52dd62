"""Describe a stored map anew from its pictures. Keyframes keep their indices, poses and waypoints."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from vpr_ros.descriptors.describer import Describer, Recipe
from vpr_ros.errors import MapError
from vpr_ros.route.file import Header, MapFile, damage_reported
from vpr_ros.route.writer import MapWriter, Row
from vpr_ros.settings import MapperSettings


def redescribe(old: MapFile, path: Path, settings: MapperSettings) -> Iterator[int]:
    """Write the new map, and yield each keyframe as it is done."""
    if settings.append or (path.exists() and path.samefile(old.path)):
        raise MapError(f"a map is described anew into a file of its own, not appended or written over {old.path}")
    if not old.pictures(0):
        raise MapError(f"{old.path} was recorded without pictures, so it cannot be described anew")
    describer = Describer(replace(Recipe.named(settings.descriptor), mask=old.header.recipe.mask), settings)
    with closing(MapWriter(path, settings.overwrite, append=False)) as writer, damage_reported(old.path):
        for keyframe in range(old.count()):
            if not (pictures := describer.masked(old.pictures(keyframe))):
                raise MapError(f"keyframe {keyframe} of {old.path} has no picture; {path} ends before it")
            grids = describer.describe(describer.glance(pictures))
            header = writer.file.header if writer.file else Header.of(describer.recipe, grids, old.header.sizes)
            rows = [
                *_copied(old, "routes", "id = (SELECT route FROM keyframes WHERE id = ?)", keyframe),
                *_copied(old, "keyframes", "id = ?", keyframe),
                *(row for table in _tables(settings) for row in _copied(old, table, "keyframe = ?", keyframe)),
                ("INSERT INTO appearances VALUES (?, 0, ?)", (keyframe, header.packed(grids))),
            ]
            writer.write(rows, header)
            yield keyframe


def _tables(settings: MapperSettings) -> list[str]:
    return ["poses", "waypoints", *(["pictures"] if settings.pictures else [])]


def _copied(old: MapFile, table: str, condition: str, keyframe: int) -> list[Row]:
    rows = old.db.execute(f"SELECT * FROM {table} WHERE {condition}", (keyframe,))
    return [(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row) for row in rows]
