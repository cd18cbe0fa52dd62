"""The camera of a bag as a recording."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from vpr_ros.errors import SourceError
from vpr_ros.sources import messages
from vpr_ros.sources.bag_reader import BagReader, Record
from vpr_ros.sources.source import Frame


class Bag:
    def __init__(self, path: Path, topic: str) -> None:
        self._reader = BagReader(path)
        self._topic = self._camera(topic)
        self.length = self._reader.topics[self._topic].messages

    def __iter__(self) -> Iterator[Frame]:
        for number, record in enumerate(self._reader.records([self._topic])):
            yield _frame(number, record)

    def _camera(self, wanted: str) -> str:
        path, kinds = self._reader.path, (messages.RAW, messages.COMPRESSED)
        names = sorted(name for name, topic in self._reader.topics.items() if topic.type in kinds and topic.messages)
        depths = [name for name in names if self._is_depth(name)]
        cameras = [name for name in names if name not in depths]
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
        readable = (record.message for record in self._reader.records([topic]) if record.message is not None)
        first = next(readable, None)
        return first is not None and messages.is_depth(first)


def _frame(number: int, record: Record) -> Frame:
    if record.message is None:
        return Frame(number, record.received, problem=f"{record.topic}: the message is damaged")
    stamp = messages.stamp_of(record.message) or record.received
    return Frame.read(number, stamp, lambda: [messages.decode(record.message)], record.topic)
