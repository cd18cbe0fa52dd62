"""Receive one camera or several, raw or compressed, and say why when nothing comes."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from sensor_msgs.msg import CompressedImage, Image

from vpr_ros.arrays import Image as Pixels
from vpr_ros.errors import VprError
from vpr_ros.frontend.clock import Clock
from vpr_ros.ros.wiring import AdaptiveSubscription, Wiring
from vpr_ros.settings import NodeSettings
from vpr_ros.sources import messages
from vpr_ros.sources.source import Frame

PATIENCE, NAGGING = 3.0, 15.0
SYNC_QUEUE = 10


class Cameras:
    def __init__(self, wiring: Wiring, settings: NodeSettings, take: Callable[[Frame, Any], None], depth: int) -> None:
        """`take` gets each frame and the first camera's message. Of more than `depth` waiting, the oldest go."""
        self._node, self._take, self._slop = wiring.node, take, settings.slop
        self.topics = [wiring.resolve(topic) for topic in settings.cameras]
        if not self.topics or len(set(self.topics)) < len(self.topics):
            raise VprError(f"cameras must name one topic or several different ones, not {self.topics}")
        self.frames = self.bad_frames = 0
        self._was_unstamped = False
        self._framed = time.monotonic()
        self._heard = dict.fromkeys(self.topics, -PATIENCE)
        self._clock = Clock()
        self._decoders: list[Callable[[Any], Pixels]] = [messages.decode for _ in self.topics]
        self._filters = self._synchronized() if len(self.topics) > 1 else {}
        for topic in self.topics:
            choices = [(topic, Image), (topic, CompressedImage), (f"{topic}/compressed", CompressedImage)]
            AdaptiveSubscription(wiring, choices, partial(self._hear, topic), depth)
        wiring.every(1.0, self._explain_silence)

    def reduce_to(self, least: tuple[int, int]) -> None:
        """From now on a JPEG may be decoded as small as this width and height."""
        self._decoders = [messages.Reducer(least).decode for _ in self.topics]

    def _hear(self, topic: str, message: Any) -> None:
        self._heard[topic] = time.monotonic()
        if not self._filters:
            self._deliver(message)
            return
        # The synchronizer drops its oldest stamps first, which after a rewind are the newest images.
        if topic == self.topics[0] and self._clock.has_rewound(messages.stamp_of(message)):
            self._filters = self._synchronized()
        self._filters[topic].signalMessage(message)

    def _synchronized(self) -> dict[str, Any]:
        try:
            from message_filters import ApproximateTimeSynchronizer, SimpleFilter
        except ImportError as error:
            raise VprError("several cameras need the ROS package message_filters") from error
        filters = {topic: SimpleFilter() for topic in self.topics}
        ApproximateTimeSynchronizer(list(filters.values()), SYNC_QUEUE, self._slop).registerCallback(self._deliver)
        return filters

    def _deliver(self, *images: Any) -> None:
        stamp = messages.stamp_of(images[0])
        is_unstamped, self._was_unstamped = not stamp and self._was_unstamped, not stamp
        stamp = self._node.get_clock().now().nanoseconds / 1e9 if is_unstamped else stamp
        decoded = (decode(each) for decode, each in zip(self._decoders, images, strict=True))
        frame = Frame.read(self.frames, stamp, lambda: decoded, ", ".join(self.topics))
        self.frames, self._framed = self.frames + 1, time.monotonic()
        if frame.problem:
            self.bad_frames += 1
            warning = f"Skipped a bad frame ({self.bad_frames} so far) on {frame.problem}"
            self._node.get_logger().warning(warning, throttle_duration_sec=5.0)
        self._take(frame, images[0])

    def _explain_silence(self) -> None:
        now = time.monotonic()
        if now - self._framed < PATIENCE:
            return
        silent = [topic for topic, heard in self._heard.items() if now - heard >= PATIENCE]
        causes = [self._cause(topic) for topic in silent] or [
            f"The cameras' stamps differ by over {self._slop} s (slop)."
        ]
        existing = [
            name
            for name, types in self._node.get_topic_names_and_types()
            if {messages.RAW, messages.COMPRESSED} & set(types) and self._is_published_by_others(name)
        ]
        listed = ", ".join(sorted(existing)) or "none; check the camera and ROS_DOMAIN_ID"
        self._node.get_logger().warning(f"{' '.join(causes)} Image topics: {listed}", throttle_duration_sec=NAGGING)

    def _is_published_by_others(self, topic: str) -> bool:
        own = self._node.get_name(), self._node.get_namespace()
        return any(
            (each.node_name, each.node_namespace) != own for each in self._node.get_publishers_info_by_topic(topic)
        )

    def _cause(self, topic: str) -> str:
        found = (self._node.get_publishers_info_by_topic(name) for name in (topic, f"{topic}/compressed"))
        types = {each.topic_type for publishers in found for each in publishers}
        if not types:
            return f"No images on {topic}: nothing publishes it. Remap with -r image:=TOPIC (in launch, no -r)."
        if not types & {messages.RAW, messages.COMPRESSED}:
            return f"No images on {topic}: it carries {', '.join(types)}."
        return (
            f"No images on {topic}, though it has a publisher: the camera has stopped, "
            "or large best-effort images get lost (see fastdds_large_images.xml)."
        )
