"""Copy a map with other descriptors. Keyframes keep their order, poses, waypoints and links."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from vpr_ros.arrays import Image
from vpr_ros.descriptors.contract import Grids
from vpr_ros.descriptors.describer import Describer, Recipe
from vpr_ros.errors import MapError
from vpr_ros.route.access import damage_reported
from vpr_ros.route.editing import link_rows
from vpr_ros.route.file import Header, MapFile
from vpr_ros.route.writer import MapWriter, Row
from vpr_ros.settings import MapperSettings


def redescribe(old: MapFile, path: Path, settings: MapperSettings) -> Iterator[int]:
    """Write the new map from the old one's pictures, and yield each keyframe as it is done."""
    if settings.append or (path.exists() and path.samefile(old.path)):
        raise MapError(f"a map is described anew into a file of its own, not appended or written over {old.path}")
    describer = Describer(replace(Recipe.named(settings.descriptor), mask=old.header.recipe.mask), settings)

    def grids_of(keyframe: int) -> Grids:
        return describer.describe(describer.glance(describer.masked(pictures_of(old, keyframe))))

    with closing(MapWriter(path, settings.overwrite, append=False)) as writer:
        yield from copy(old, range(old.count()), writer, describer.recipe, grids_of, settings.pictures)


def pictures_of(file: MapFile, keyframe: int) -> list[Image]:
    if not (pictures := file.pictures(keyframe)):
        raise MapError(
            f"{file.path} was recorded without pictures at keyframe {keyframe}, so it cannot be described anew"
        )
    return pictures


def copy(
    old: MapFile,
    keyframes: Sequence[int],
    writer: MapWriter,
    recipe: Recipe,
    grids_of: Callable[[int], Grids],
    with_pictures: bool,
) -> Iterator[int]:
    """Write these keyframes, numbered from 0."""
    tables = ["poses", "waypoints", "visits", *["pictures", "sightings"] * with_pictures]
    tables += ["learned"] * (recipe == old.header.recipe)  # Those have no pictures to be described from.
    with damage_reported(old.path):
        for index, keyframe in enumerate(keyframes):
            grids = grids_of(keyframe)
            header = writer.file.header if writer.file else Header.of(recipe, grids, old.header.sizes)
            route = old.db.execute(
                "SELECT routes.* FROM routes, keyframes k WHERE routes.id = route AND k.id = ?", (keyframe,)
            )
            rows = [
                ("INSERT OR IGNORE INTO routes VALUES (?, ?, ?)", route.fetchone()),
                *_renumbered(old, "keyframes", "id", keyframe, index),
                *(row for table in tables for row in _renumbered(old, table, "keyframe", keyframe, index)),
                ("INSERT INTO appearances VALUES (?, 0, ?)", (index, header.packed(grids))),
            ]
            writer.write(rows, header)
            yield keyframe
        indices = {keyframe: index for index, keyframe in enumerate(keyframes)}
        links = old.db.execute("SELECT * FROM links").fetchall()
        kept = [(indices[one], indices[other], score) for one, other, score in links if {one, other} <= indices.keys()]
        writer.write([*link_rows(kept), *_rows(old, "drives"), *_rows(old, "vocabulary") * with_pictures])


def _rows(old: MapFile, table: str) -> list[Row]:
    return [_insertion(table, row) for row in old.db.execute(f"SELECT * FROM {table}")]


def _renumbered(old: MapFile, table: str, column: str, keyframe: int, index: int) -> list[Row]:
    rows = old.db.execute(f"SELECT * FROM {table} WHERE {column} = ?", (keyframe,))
    at = [name for name, *_ in rows.description].index(column)
    return [_insertion(table, (*row[:at], index, *row[at + 1 :])) for row in rows]


def _insertion(table: str, values: tuple[object, ...]) -> Row:
    return f"INSERT INTO {table} VALUES ({', '.join('?' * len(values))})", values
