"""Messages out of ROS 1 and ROS 2 bags, without ROS."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from vpr_ros.errors import SourceError
from vpr_ros.sources.source import visible_files

SUFFIXES = (".bag", ".mcap", ".db3")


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
    if path / "metadata.yaml" in files and any(file.suffix in (".mcap", ".db3", ".zstd") for file in files):
        return [path]
    # A ROS 2 recorder that was killed leaves its files without metadata.
    return [file for file in files if file.suffix in (".mcap", ".db3")]


class BagReader:
    def __init__(self, path: Path) -> None:
        try:
            from rosbags import rosbag1, rosbag2
            from rosbags.typesys import Stores, get_types_from_msg, get_typestore
        except ImportError as error:
            raise SourceError("reading a bag needs the package rosbags: pip install rosbags") from error
        self.path = path
        # The standard definitions, not the bag's own: a broken one on another topic must not matter.
        if path.is_file() and path.suffix.lower() == ".bag":
            self._reader: Any = rosbag1.Reader
            store = get_typestore(Stores.ROS1_NOETIC)
            for name in ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"):
                store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", name))
            self._deserialize: Any = store.deserialize_ros1
        else:
            self._reader = rosbag2.Reader
            self._deserialize = get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr

        self.topics: dict[str, Topic] = {}
        for part in parts_of(path):
            with self._open(part) as reader:
                for each in reader.connections:
                    earlier = self.topics.get(each.topic, Topic("", 0)).messages
                    self.topics[each.topic] = Topic(each.msgtype, earlier + each.msgcount)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        for part in parts_of(self.path):
            with self._open(part) as reader:
                if connections := [each for each in reader.connections if each.topic in topics]:
                    for connection, nanoseconds, data in reader.messages(connections):
                        yield Record(connection.topic, nanoseconds / 1e9, self._message(data, connection.msgtype))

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
            raise SourceError(
                f"cannot read the bag {part}: {cause}; if it was cut off, reindex or recover it"
            ) from error
