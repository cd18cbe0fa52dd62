"""The messages of a bag that was cut off before its index was written, read from its start for as long as it lasts."""

from __future__ import annotations

import io
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from rosbags.rosbag1.reader import decompressors
from rosbags.rosbag2.storage_mcap import DECOMPRESSORS

MCAP_START, ROS1_START = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n"
SCHEMA, CHANNEL, MESSAGE, CHUNK = 3, 4, 5, 6  # MCAP's records.
ROS1_MESSAGE, ROS1_CHUNK, ROS1_CONNECTION = b"\2", b"\5", b"\7"
LARGEST_RECORD = 2**30


class Raw(NamedTuple):
    topic: str
    type: str
    nanoseconds: int
    data: bytes


def messages(path: Path) -> Iterator[Raw]:
    # The cut surfaces as whatever the SQLite, zstd or struct layer underneath raises.
    with suppress(Exception), path.open("rb") as file:
        if path.suffix.lower() == ".db3":
            yield from _of_sqlite(path)
        elif file.read(len(MCAP_START)) == MCAP_START:
            yield from _of_mcap(file, {}, {})
        elif file.seek(0) == 0 and file.read(len(ROS1_START)) == ROS1_START:
            yield from _of_ros1(file, {})


def _of_sqlite(path: Path) -> Iterator[Raw]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
        db.execute("PRAGMA writable_schema = ON")  # Or SQLite refuses a file that is shorter than its header says.
        topics = {number: (name, kind) for number, name, kind in db.execute("SELECT id, name, type FROM topics")}
        for topic, nanoseconds, data in db.execute("SELECT topic_id, timestamp, data FROM messages ORDER BY id"):
            yield Raw(*topics[topic], nanoseconds, data)


def _of_mcap(file: BinaryIO, types: dict[int, str], channels: dict[int, tuple[str, str]]) -> Iterator[Raw]:
    while (kind := file.read(1)) not in (b"", b"\0"):  # A file system may leave zeros at the end.
        (length,) = _unpacked(file, "<Q")
        record = io.BytesIO(data := file.read(min(length, LARGEST_RECORD)))
        if kind[0] == CHUNK:
            size, compression = _unpacked(record, "<16xQ4x")[0], _sized(record).decode()
            yield from _of_mcap(io.BytesIO(DECOMPRESSORS[compression](record.read()[8:], size)), types, channels)
        elif len(data) < length:
            return
        elif kind[0] == SCHEMA:
            (number,) = _unpacked(record, "<H")
            types[number] = _sized(record).decode()
        elif kind[0] == CHANNEL:
            number, schema = _unpacked(record, "<HH")
            channels[number] = _sized(record).decode(), types.get(schema, "")
        elif kind[0] == MESSAGE:
            number, nanoseconds = _unpacked(record, "<H4xQ8x")
            yield Raw(*channels[number], nanoseconds, record.read())


def _of_ros1(file: BinaryIO, connections: dict[bytes, tuple[str, str]]) -> Iterator[Raw]:
    while len(length := file.read(4)) == 4:
        header = _fields(file.read(min(int.from_bytes(length, "little"), LARGEST_RECORD)))
        if header[b"op"] == ROS1_CHUNK and header[b"compression"] == b"none":
            file.read(4)  # Its records simply follow, and the last chunk's length was never filled in.
            continue
        data = _sized(file)
        if header[b"op"] == ROS1_CHUNK:
            yield from _of_ros1(io.BytesIO(decompressors[header[b"compression"].decode()](data)), connections)
        elif header[b"op"] == ROS1_CONNECTION:
            connections[header[b"conn"]] = (
                header[b"topic"].decode(),
                _fields(data)[b"type"].decode().replace("/", "/msg/"),
            )
        elif header[b"op"] == ROS1_MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            yield Raw(*connections[header[b"conn"]], seconds * 10**9 + nanoseconds, data)


def _fields(data: bytes) -> dict[bytes, bytes]:
    file, fields = io.BytesIO(data), {}
    while file.tell() < len(data):
        name, _, value = _sized(file).partition(b"=")
        fields[name] = value
    return fields


def _sized(file: BinaryIO) -> bytes:
    (length,) = _unpacked(file, "<I")
    if len(data := file.read(min(length, LARGEST_RECORD))) < length:
        raise EOFError
    return data


def _unpacked(file: BinaryIO, layout: str) -> tuple[int, ...]:
    return struct.unpack(layout, file.read(struct.calcsize(layout)))
