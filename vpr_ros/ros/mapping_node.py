"""The mapping node: records a route, with services to start, stop and save."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Int32, Int32MultiArray, String
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from vpr_ros.arrays import evenly
from vpr_ros.errors import VprError
from vpr_ros.mapper import Mapper
from vpr_ros.poses.reading import Reading
from vpr_ros.ros import markers, parameters, pose_input
from vpr_ros.ros.cameras import Cameras
from vpr_ros.ros.wiring import Wiring, latched
from vpr_ros.settings import MapperSettings, MappingNodeSettings
from vpr_ros.sources.source import Frame
from vpr_ros.viz.layout import STRIP_LENGTH

QUEUE = 60  # A recorder would rather be late than lose frames.
POSE_PATIENCE = 3.0


class MappingNode(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("vpr_mapping", **options)
        self._mapper: Mapper | None = None
        self._path, self._recorded = Path(), set[Path]()
        self._values = parameters.declare(self, (MappingNodeSettings, MapperSettings), self._apply)
        self._count = self.create_publisher(Int32, "~/keyframes", latched())
        self._loops = self.create_publisher(Int32MultiArray, "~/loop_closure", 10)
        self._markers = self.create_publisher(MarkerArray, "~/route_markers", latched())
        for name, action in (("start", self._start), ("stop", self._stop), ("save", self._save)):
            self.create_service(Trigger, f"~/{name}", partial(self._serve, action))
        self.create_subscription(String, "~/add_waypoint", self._on_waypoint, 10)
        if self._values["autostart"]:
            self.get_logger().info(self._start())

    def finish(self) -> None:
        if self._mapper:
            self.get_logger().info(self._stop())

    def _start(self) -> str:
        if self._mapper:
            raise VprError(f"already recording to {self._path}")
        settings, mapping = MappingNodeSettings.picked_from(self._values), MapperSettings.picked_from(self._values)
        self._path = parameters.map_path(settings)
        if self._path in self._recorded:
            mapping = replace(mapping, overwrite=False, append=True)
        wiring = Wiring(self)
        with wiring.undo:
            mapper = wiring.undo.enter_context(Mapper(self._path, mapping))
            self._cameras = Cameras(wiring, settings, partial(self._on_frame, mapper), QUEUE)
            if settings.poses:
                frames = settings.global_frame_id, settings.base_frame_id
                pose_input.listen(wiring, settings.poses, frames, partial(self._on_pose, mapper))
            wiring.every(1.0, partial(self._show, mapper))
            self._undo = wiring.undo.pop_all()
        self._mapper, self._posed, self._shown = mapper, 0.0, 0
        return f"Recording the route {mapper.recording.name!r} to {self._path}"

    def _stop(self) -> str:
        mapper, self._mapper = self._recording(), None
        self._undo.close()
        return self._summary(mapper)

    def _save(self) -> str:
        self._recording().save()
        return self._summary(self._recording())

    def _summary(self, mapper: Mapper) -> str:
        added, frames = mapper.recording.added, f"{self._cameras.frames} frames ({self._cameras.bad_frames} bad)"
        if not added:
            return f"No keyframe in {frames}, so {self._path} was not written"
        saved = f"Saved {self._path}: {added} keyframes, {len(mapper.recording.poses)} with a pose, from {frames}"
        return f"{saved}. {mapper.loops_remark}" if mapper.loops_remark else saved

    def _recording(self) -> Mapper:
        if not self._mapper:
            raise VprError("not recording")
        return self._mapper

    def _serve(self, action: Callable[[], str], _request: Trigger.Request, _response: Any) -> Trigger.Response:
        try:
            response = Trigger.Response(success=True, message=action())
        except VprError as error:
            response = Trigger.Response(success=False, message=str(error))
        self.get_logger().info(response.message)
        return response

    def _apply(self, _values: parameters.Values, names: set[str]) -> None:
        if self._mapper:
            raise VprError(f"{', '.join(sorted(names))} cannot change while recording; call ~/stop first")

    def _on_frame(self, mapper: Mapper, frame: Frame, _message: Any) -> None:
        known = len(mapper.loops)
        try:
            if frame.images and mapper.add(frame.images, frame.stamp, frame.number) is not None:
                self._recorded.add(self._path)
                self._count.publish(Int32(data=mapper.keyframes))
        except VprError as error:
            self.get_logger().error(f"Frame not recorded: {error}", throttle_duration_sec=5.0)
        for loop in mapper.loops[known:]:
            self._loops.publish(Int32MultiArray(data=list(loop)))
            self.get_logger().info("Loop closed: keyframe {} is back at keyframe {}".format(*loop))
        self._posed = self._posed or time.monotonic()
        if self._values["poses"] and time.monotonic() - self._posed > POSE_PATIENCE:
            warning = f"No poses from {self._values['poses']}: keyframes are recorded without them"
            self.get_logger().warning(warning, throttle_duration_sec=15.0)

    def _on_pose(self, mapper: Mapper, reading: Reading) -> None:
        mapper.add_pose(reading)
        self._posed = time.monotonic()

    def _on_waypoint(self, name: String) -> None:
        try:
            self.get_logger().info(f"Waypoint {name.data!r} is keyframe {self._recording().add_waypoint(name.data)}")
        except VprError as error:
            self.get_logger().error(f"Waypoint not added: {error}")

    def _show(self, mapper: Mapper) -> None:
        poses, added = mapper.recording.poses, mapper.recording.added
        if added == self._shown:
            return
        strip = [(0.0, 0.0, 0.0), (STRIP_LENGTH * added / (added + 200), 0.0, 0.0)]
        line = np.array([poses[at][:3] for at in evenly(len(poses), 1000)] if poses else strip)
        factory = markers.MarkerFactory(
            self._values["global_frame_id"], max(STRIP_LENGTH, float(np.ptp(line, axis=0).max()))
        )
        count = factory.label("keyframes", 0, line[-1], markers.ROUTE, f"{mapper.keyframes}\nkeyframes", above=2.0)
        self._markers.publish(MarkerArray(markers=[factory.line("routes", 0, line), count]))
        self._shown = added
