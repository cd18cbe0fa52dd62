"""The poses that go with a recording: from a file, or from a topic or TF of its bag."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from vpr_ros.errors import PoseError, SourceError
from vpr_ros.paths import expanded
from vpr_ros.poses.reading import PoseFrame, Reading
from vpr_ros.poses.track import LATEST_ARRIVAL
from vpr_ros.sources import pose_messages, pose_table
from vpr_ros.sources.bag import Bag
from vpr_ros.sources.bag_reader import BagReader
from vpr_ros.sources.folder import Folder
from vpr_ros.sources.source import Frame, Source
from vpr_ros.sources.table import Form
from vpr_ros.sources.video import Video

OTHER_CLOCK = 86_400.0

Stamped = TypeVar("Stamped", Frame, Reading)


def open_poses(
    name: str | None, source: Source, tf_frames: tuple[str, str], file_frame: PoseFrame, form: Form = pose_table.POSES
) -> Iterable[Reading]:
    """`name` is a file, a topic, or "tf" for the second of `tf_frames` in the first."""
    if not name:
        return ()
    if (path := expanded(name)).is_file():
        return pose_table.read(path, file_frame, source.fps if isinstance(source, (Folder, Video)) else None, form)
    if not isinstance(source, Bag):
        raise SourceError(f"there is no file {name}, and only a bag has topics")
    if pose_messages.is_tf(name):
        return _from_tf(source.reader, *tf_frames)
    topics = pose_topics(source)
    if not (chosen := [topic for topic in topics if topic.strip("/") == name.strip("/")]):
        raise SourceError(f"{name} is no file and no pose topic of the bag, which has: {', '.join(topics) or 'none'}")
    return _from_topic(source.reader, chosen[0])


def pose_topics(source: Source) -> list[str]:
    topics = source.reader.topics if isinstance(source, Bag) else {}
    return sorted(name for name, topic in topics.items() if topic.type in pose_messages.TYPES and topic.messages)


def with_poses(
    frames: Iterable[Frame], readings: Iterable[Reading], take: Callable[[Reading], None]
) -> Iterator[Frame]:
    """The frames, each only after `take` has had the readings up to the first one beyond its stamp."""
    waiting = (reading for reading, stamp in _with_sane_stamps(readings) if stamp == reading.stamp)
    newest, is_first = None, True
    for frame, stamp in _with_sane_stamps(frames):
        while (newest is None or newest < stamp) and (reading := next(waiting, None)):
            take(reading)
            newest = reading.stamp
        if is_first and newest is not None and not stamp <= newest < stamp + OTHER_CLOCK:
            raise SourceError(
                f"the images start at {frame.stamp:.3f} s and the nearest pose is at {newest:.3f} s; both need "
                "the same clock, in seconds (for a folder of images, give the poses a column frame)"
            )
        is_first = False
        yield frame


def _with_sane_stamps(items: Iterable[Stamped]) -> Iterator[tuple[Stamped, float]]:
    """A stamp far beyond the next one is a glitch, and waiting for it would use up the other stream."""
    waiting = iter(items)
    item = next(waiting, None)
    while item:
        after = next(waiting, None)
        yield item, after.stamp if after and item.stamp > after.stamp + LATEST_ARRIVAL else item.stamp
        item = after


def _from_topic(reader: BagReader, topic: str) -> Iterator[Reading]:
    for record in reader.records([topic]):
        with suppress(PoseError):
            if record.message and (reading := pose_messages.reading_of(record.message, record.received)):
                yield reading


def _from_tf(reader: BagReader, parent: str, child: str) -> Iterator[Reading]:
    tf, found = pose_messages.TfReader(parent, child), False
    for record in reader.records([name for name in reader.topics if name.rpartition("/")[2] in ("tf", "tf_static")]):
        with suppress(PoseError):
            for reading in tf.readings(record.message, record.topic.endswith("static")) if record.message else ():
                found = True
                yield reading
    if not found:
        raise SourceError(
            f"the TF of {reader.path} never leads from {parent} down to a moving {child}; see --help for frames"
        )
