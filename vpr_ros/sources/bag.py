"""The cameras of a bag as a recording."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from vpr_ros.arrays import Image
from vpr_ros.errors import BadFrameError, SourceError
from vpr_ros.sources import messages
from vpr_ros.sources.bag_reader import BagReader, Record
from vpr_ros.sources.source import Frame

LONGEST_WAIT = 30  # Frames by which one camera may be recorded later than another.


class Bag:
    """A frame for each image of the first camera, with the other cameras' nearest images."""

    def __init__(self, path: Path, topics: Sequence[str], slop: float) -> None:
        self.reader, self._slop = BagReader(path), slop
        kinds = messages.RAW, messages.COMPRESSED
        names = sorted(name for name, topic in self.reader.topics.items() if topic.type in kinds and topic.messages)
        depths = [name for name in names if self._is_depth(name)]
        self._topics = [self._camera(topic, names, depths) for topic in topics or [""]]
        if len(set(self._topics)) < len(self._topics):
            raise SourceError(f"a camera is named twice: {', '.join(self._topics)}")
        self.length = self.reader.topics[self._topics[0]].messages

    def __iter__(self) -> Iterator[Frame]:
        leading: deque[tuple[int, Record]] = deque()
        others: dict[str, deque[Record]] = {topic: deque(maxlen=4 * LONGEST_WAIT) for topic in self._topics[1:]}
        numbers = count()
        for record in self.reader.records(self._topics):
            if record.topic in others:
                others[record.topic].append(record)
            else:
                leading.append((next(numbers), record))
            while leading and (
                len(leading) > LONGEST_WAIT
                or all(queue and _stamp(queue[-1]) >= _stamp(leading[0][1]) for queue in others.values())
            ):
                yield self._frame(*leading.popleft(), others)
        yield from (self._frame(*each, others) for each in leading)

    def focal_length(self) -> float | None:
        """Of the first camera, in image widths, if the bag has its camera_info."""
        records = self.reader.records([messages.info_topic(self._topics[0])])
        return next(
            (messages.focal_length(record.message) for record in records if hasattr(record.message, "header")), None
        )

    def _frame(self, number: int, record: Record, others: dict[str, deque[Record]]) -> Frame:
        stamp = _stamp(record)

        def images() -> Iterator[Image]:
            yield _image(record)
            for topic, queue in others.items():
                nearest = min(queue, key=lambda each: abs(_stamp(each) - stamp), default=None)
                if nearest is None or abs(_stamp(nearest) - stamp) > self._slop:
                    raise BadFrameError(f"{topic} has no image within the slop of {self._slop} s")
                yield _image(nearest)

        return Frame.read(number, stamp, images, record.topic)

    def _camera(self, wanted: str, names: list[str], depths: list[str]) -> str:
        path, cameras = self.reader.path, [name for name in names if name not in depths]
        listed = f"its camera topics are {', '.join(cameras)}" if cameras else "it has no camera topic"

        chosen = [name for name in names if name.strip("/") == wanted.strip("/")] if wanted else cameras or depths
        if not chosen:
            raise SourceError(f"{path} has no images on {wanted or 'any topic'}: {listed}")
        if chosen[0] in depths:
            raise SourceError(f"{chosen[0]} in {path} holds depth images, which cannot be used: {listed}")
        if len(chosen) > 1:
            raise SourceError(f"{path} has several cameras, so choose with --topic: {', '.join(cameras)}")
        return chosen[0]

    def _is_depth(self, topic: str) -> bool:
        readable = (record.message for record in self.reader.records([topic]) if record.message is not None)
        first = next(readable, None)
        return first is not None and messages.is_depth(first)


def _stamp(record: Record) -> float:
    return (record.message and messages.stamp_of(record.message)) or record.received


def _image(record: Record) -> Image:
    if record.message is None:
        raise BadFrameError("the message is damaged")
    return messages.decode(record.message)
