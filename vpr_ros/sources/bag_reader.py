"""Messages out of ROS 1 and ROS 2 bags, without ROS."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from vpr_ros.errors import SourceError
from vpr_ros.sources.source import visible_files

ROS1_SUFFIXES, ROS2_SUFFIXES = (".bag", ".active"), (".mcap", ".db3")
SUFFIXES = (*ROS1_SUFFIXES, *ROS2_SUFFIXES)


class Topic(NamedTuple):
    type: str
    messages: int


class Record(NamedTuple):
    """A message, or None if its bytes make no sense, and the time at which it was recorded."""

    topic: str
    received: float
    message: Any


def parts_of(path: Path) -> list[Path]:
    """What to read for the bag at this path, in order; nothing if it is no bag."""
    if not path.is_dir():
        return [path] if path.suffix.lower() in SUFFIXES else []
    files = visible_files(path)
    if path / "metadata.yaml" in files and _files_of(path):
        return [path]
    # A ROS 2 recorder that was killed leaves its files without metadata.
    return _files_of(path)


def _files_of(folder: Path) -> list[Path]:
    return [file for file in visible_files(folder) if file.suffix in (*ROS2_SUFFIXES, ".zstd")]


class BagReader:
    def __init__(self, path: Path) -> None:
        try:
            from rosbags import rosbag1, rosbag2
            from rosbags.typesys import Stores, get_types_from_msg, get_typestore
        except ImportError as error:
            raise SourceError("reading a bag needs the package rosbags: pip install rosbags") from error
        from vpr_ros.sources import salvage

        self.path, self._salvage = path, salvage.messages
        # The standard definitions, not the bag's own: a broken one on another topic must not matter.
        if path.is_file() and path.suffix.lower() in ROS1_SUFFIXES:
            self._reader: Any = rosbag1.Reader
            store = get_typestore(Stores.ROS1_NOETIC)
            for name in ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"):
                store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", name))
            self._deserialize: Any = store.deserialize_ros1
        else:
            self._reader = rosbag2.Reader
            self._deserialize = get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr

        self.topics: dict[str, Topic] = {}
        self.remarks: list[str] = []  # On whatever could not be read in the usual way.
        self._parts: list[Path] = []
        self._salvaged: set[Path] = set()
        failures = [failure for part in parts_of(path) for failure in self._add(part)]
        if failures and not self.topics:
            raise failures[0]

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        for part in self._parts:
            for topic, message_type, nanoseconds, data in self._raw(part, topics):
                yield Record(topic, nanoseconds / 1e9, self._message(data, message_type))

    def _add(self, part: Path) -> list[SourceError]:
        """Returns what went wrong, once all that can be read has been noted."""
        failures = []
        try:
            found = self._listed(part)
        except SourceError as error:
            failures, found = [error], list(Counter(each[:2] for each in self._salvage(part)).items())
            self._salvaged.add(part)
            rest = "its files are read one by one" if part.is_dir() else "it is read for as long as it lasts"
            self.remarks.append(f"{part} is cut off or damaged ({str(error).partition(': ')[2]}), so {rest}")
            for file in _files_of(part) if part.is_dir() else ():
                failures += self._add(file)
        self._parts.append(part)
        for (topic, message_type), count in found:
            self.topics[topic] = Topic(message_type, count + self.topics.get(topic, Topic("", 0)).messages)
        return failures

    def _listed(self, part: Path) -> list[tuple[tuple[str, str], int]]:
        """Each topic and its type, with the number of messages."""
        if part.suffix == ".zstd":
            raise SourceError(f"cannot read the bag {part}: without its metadata.yaml, unpack it first with zstd -d")
        logs = part.glob("*.db3-wal") if part.is_dir() else [Path(f"{part}-wal")]
        if any(log.exists() and log.stat().st_size for log in logs):  # rosbags would pass over what is in them.
            raise SourceError(f"cannot read the bag {part}: its recorder did not close it")
        with self._open(part) as reader:
            return [((each.topic, each.msgtype), each.msgcount) for each in reader.connections]

    def _raw(self, part: Path, topics: Collection[str]) -> Iterator[tuple[str, str, int, bytes]]:
        if part in self._salvaged:
            yield from (each for each in self._salvage(part) if each.topic in topics)
            return
        with self._open(part) as reader:
            if connections := [each for each in reader.connections if each.topic in topics]:
                for connection, nanoseconds, data in reader.messages(connections):
                    yield connection.topic, connection.msgtype, nanoseconds, data

    def _message(self, data: bytes, message_type: str) -> Any:
        try:
            return self._deserialize(data, message_type)
        except Exception:
            return None

    @contextmanager
    def _open(self, part: Path) -> Iterator[Any]:
        try:
            with self._reader(part) as reader:
                yield reader
        # Damage surfaces as whatever the SQLite, zstd or struct layer underneath raises.
        except Exception as error:
            cause = str(error).partition(": (")[0] or "it is damaged"
            raise SourceError(f"cannot read the bag {part}: {cause}") from error
