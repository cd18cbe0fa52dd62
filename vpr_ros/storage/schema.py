"""The map's tables, format by format. docs/map-format.md describes them."""

from __future__ import annotations

import sqlite3

APPLICATION_ID = int.from_bytes(b"VPRM", "big")

# The file keeps its own names: `sightings` holds landmark observations, and the header's `recipe` a DescriptorSpec.
# What each format adds to the one before. A released entry never changes.
FORMATS = (
    """
CREATE TABLE header (json TEXT NOT NULL, mask BLOB NOT NULL);
CREATE TABLE routes (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, frame TEXT);
CREATE TABLE keyframes (
    id INTEGER PRIMARY KEY, route INTEGER NOT NULL REFERENCES routes, frame INTEGER NOT NULL, stamp REAL NOT NULL
);
CREATE TABLE appearances (
    keyframe INTEGER NOT NULL REFERENCES keyframes, number INTEGER NOT NULL, grids BLOB NOT NULL,
    PRIMARY KEY (keyframe, number)
);
CREATE TABLE pictures (
    keyframe INTEGER NOT NULL REFERENCES keyframes, number INTEGER NOT NULL, camera INTEGER NOT NULL,
    jpeg BLOB NOT NULL, PRIMARY KEY (keyframe, number, camera)
);
CREATE TABLE poses (
    keyframe INTEGER PRIMARY KEY REFERENCES keyframes, x REAL NOT NULL, y REAL NOT NULL, z REAL NOT NULL,
    qx REAL NOT NULL, qy REAL NOT NULL, qz REAL NOT NULL, qw REAL NOT NULL, spread REAL NOT NULL
);
CREATE TABLE waypoints (name TEXT PRIMARY KEY, keyframe INTEGER NOT NULL REFERENCES keyframes);
CREATE TABLE derived (
    version INTEGER NOT NULL, name TEXT NOT NULL, keyframes INTEGER NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (version, name, keyframes)
);
""",
    """
CREATE TABLE links (
    keyframe INTEGER NOT NULL REFERENCES keyframes, earlier INTEGER NOT NULL REFERENCES keyframes,
    score REAL NOT NULL, PRIMARY KEY (keyframe, earlier)
);
CREATE TABLE drives (id INTEGER PRIMARY KEY, name TEXT NOT NULL, time REAL NOT NULL, keyframes INTEGER NOT NULL);
CREATE TABLE learned (
    keyframe INTEGER NOT NULL REFERENCES keyframes, drive INTEGER NOT NULL, is_displaced INTEGER NOT NULL,
    turn REAL NOT NULL, grids BLOB NOT NULL, PRIMARY KEY (keyframe, drive)
);
CREATE TABLE sightings (
    keyframe INTEGER NOT NULL REFERENCES keyframes, drive INTEGER NOT NULL, is_displaced INTEGER NOT NULL,
    features BLOB NOT NULL, PRIMARY KEY (keyframe, drive)
);
CREATE TABLE visits (
    keyframe INTEGER NOT NULL REFERENCES keyframes, drive INTEGER NOT NULL, is_displaced INTEGER NOT NULL,
    fit REAL NOT NULL, PRIMARY KEY (keyframe, drive)
);
CREATE TABLE vocabulary (id INTEGER PRIMARY KEY, centres BLOB NOT NULL);
""",
)
VERSION = len(FORMATS)
DERIVED_VERSION = 2  # Raise it when the mathematics or the layout of `derived` changes: older rows are then ignored.
DRIVE_TABLES = ("learned", "sightings", "visits")  # The tables with a row for a keyframe and a learned drive.


def upgrade(db: sqlite3.Connection, for_good: bool) -> None:
    """Add the tables that a new or an older map lacks: to the file, or else for this connection alone."""
    if not (lacking := "".join(FORMATS[db.execute("PRAGMA user_version").fetchone()[0] :])):
        return
    if for_good:
        db.executescript(
            f"BEGIN; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION}; {lacking} COMMIT;"
        )
    else:
        db.executescript(f"PRAGMA temp_store = MEMORY; {lacking.replace('CREATE TABLE', 'CREATE TEMP TABLE')}")
