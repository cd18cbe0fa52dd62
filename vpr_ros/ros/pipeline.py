"""An active localization node at work: from its inputs, through the localizer, to its outputs."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from vpr_ros.descriptors.contract import descriptor
from vpr_ros.errors import BadFrameError, MapError, VprError
from vpr_ros.learning.worker import UpdateWorker
from vpr_ros.localizer import Localization, Localizer
from vpr_ros.match import BAD_FRAME, Match, Reason, State
from vpr_ros.ros import pose_input
from vpr_ros.ros.broadcaster import Broadcaster
from vpr_ros.ros.cameras import Cameras
from vpr_ros.ros.display import Display
from vpr_ros.ros.health import Health
from vpr_ros.ros.outputs import Outputs
from vpr_ros.ros.watchdog import Watchdog
from vpr_ros.ros.wiring import Wiring
from vpr_ros.settings import LocalizationNodeSettings
from vpr_ros.sources import messages
from vpr_ros.sources.source import Frame

WATCH_PERIOD, REMINDER_PERIOD = 0.05, 1.0


class LocalizationPipeline:
    def __init__(
        self, node: Node, settings: LocalizationNodeSettings, localizer: Localizer, outputs: Outputs, display: Display
    ) -> None:
        self.settings, self._node, self._outputs, self._display = settings, node, outputs, display
        self._watchdog, self._complained = Watchdog(), 0.0
        self._focal_length: float | None = None
        self._worker: UpdateWorker | None = None
        wiring = Wiring(node)
        with wiring.undo:
            self._cameras = Cameras(wiring, settings, self._on_frame, depth=1)
            self._health, self._after_poses = Health(wiring), pose_input.AfterPoses(wiring)
            self._broadcaster = Broadcaster(wiring, settings) if settings.tf_broadcast else None
            if settings.odometry:
                frames = settings.odom_frame_id, settings.base_frame_id
                pose_input.listen(wiring, settings.odometry, frames, lambda each: self._localizer.add_odometry(each))
            wiring.subscribe(CameraInfo, self._info_topic(), self._on_camera_info, qos_profile_sensor_data)
            wiring.subscribe(PoseWithCovarianceStamped, "initialpose", self._on_initial_pose, 1)
            wiring.every(WATCH_PERIOD, self._watch)
            if settings.learn:
                wiring.every(1.0, self._hear_worker)
            self._undo = wiring.undo.pop_all()
        self.use(localizer)

    def use(self, localizer: Localizer) -> None:
        self._stop_learning()
        self._localizer = localizer
        widths, heights = zip(*(descriptor(name).resolution for name in localizer.map.score_weights), strict=True)
        self._cameras.reduce_to((max(widths), max(heights)))
        if self.settings.learn:
            self._worker = UpdateWorker(localizer.map, self._node.get_fully_qualified_name())
        self._display.show_map(localizer.map, self.settings.global_frame_id)
        self._show_route(localizer.map.trajectory.main_route or 0)
        self.reset()

    def reset(self, near: Sequence[int] = ()) -> None:
        self._localizer.reset(near)
        self._withdraw(Match(State.SEARCHING, Reason.STARTING))

    def close(self) -> None:
        self._withdraw(Match(State.LOST, Reason.STOPPED))
        self._undo.close()
        self._stop_learning()

    def _on_frame(self, frame: Frame, message: Any) -> None:
        started = time.monotonic()
        self._watchdog.hear(message.data, started)
        self._after_poses.run(partial(self._answer, frame, message, started))

    def _answer(self, frame: Frame, message: Any, started: float) -> None:
        match, new_view = self._localized(frame)
        route = int(self._localizer.map.graph.routes[match.index or 0]) if match.is_tracking else self._route
        if route != self._route:
            self._show_route(route)
        self._outputs.publish(match, frame.number, message.header, self._pose_frame)
        if self._broadcaster and match.pose:
            self._broadcaster.send(match.pose, self._pose_frame, frame.stamp)
        self._health.count(match, frame.stamp, time.monotonic() - started)
        try:
            self._display.show(Localization(match, new_view), frame.images, message.header)
        except MapError as error:
            self._node.get_logger().error(f"Cannot draw: {error}", throttle_duration_sec=5.0)
        if self._worker:
            with suppress(MapError):  # Localizing reads the same rows, and says so.
                self._worker.offer(new_view)

    def _hear_worker(self) -> None:
        for news in self._worker.news() if self._worker else ():
            try:
                if isinstance(news, VprError):
                    raise news
                self._node.get_logger().info(f"Learned drive {news.number}: {news.keyframes} keyframes")
                self._localizer.map.catch_up()
            except VprError as error:
                self._node.get_logger().error(f"Not learning: {error}")

    def _stop_learning(self) -> None:
        if self._worker:
            self._worker.close()
            self._hear_worker()
        self._worker = None

    def _localized(self, frame: Frame) -> Localization:
        if frame.problem:
            return Localization(BAD_FRAME)
        self._localizer.focal_length = self._focal_length
        try:
            match, new_view = self._localizer.localize(self._localizer.frontend.query(frame.images, frame.stamp))
        except (BadFrameError, MapError) as error:
            self._node.get_logger().error(str(error), throttle_duration_sec=5.0)
            return Localization(BAD_FRAME)
        # A covered camera gives identical images too, and the localizer knows what to do then.
        is_frozen = self._complaint() is Reason.CAMERA_FROZEN and match.reason not in (Reason.BLIND, Reason.COASTING)
        return Localization(Match(State.LOST, Reason.CAMERA_FROZEN) if is_frozen else match, new_view)

    def _complaint(self) -> Reason | None:
        return self._watchdog.complaint(time.monotonic(), self.settings.timeout, self.settings.detect_freeze)

    def _watch(self) -> None:
        is_said = (
            self._health.match.reason is Reason.CAMERA_SILENT and time.monotonic() < self._complained + REMINDER_PERIOD
        )
        if self._complaint() is Reason.CAMERA_SILENT and not is_said:
            self._complained = time.monotonic()
            self._withdraw(Match(State.LOST, Reason.CAMERA_SILENT))

    def _withdraw(self, match: Match) -> None:
        """Take back the last answer, if there was one, without waiting for an image."""
        if self._cameras.frames:
            self._health.match, header = match, Header(stamp=self._node.get_clock().now().to_msg())
            self._outputs.publish(match, self._cameras.frames - 1, header)
            self._display.show(Localization(match), (), header)

    def _show_route(self, route: int) -> None:
        self._route = route
        self._pose_frame = self._localizer.map.trajectory.frame_id(route, self.settings.global_frame_id)
        self._outputs.publish_route(self._localizer.map, route, self._pose_frame)

    def _info_topic(self) -> str:
        resolve = self._node.resolve_topic_name
        is_remapped = resolve("camera_info") != resolve("camera_info", only_expand=True)
        return "camera_info" if is_remapped else messages.info_topic(self._cameras.topics[0])

    def _on_camera_info(self, info: CameraInfo) -> None:
        self._focal_length = messages.focal_length(info)

    def _on_initial_pose(self, message: PoseWithCovarianceStamped) -> None:
        log, position, frame = self._node.get_logger(), message.pose.pose.position, self.settings.global_frame_id
        if message.header.frame_id.lstrip("/") not in ("", frame):
            log.warning(f"Ignored an initial pose in {message.header.frame_id}: it must be in {frame}")
        elif near := self._display.layout.near(position.x, position.y):
            log.info(f"Searching first near keyframe {near[0]}")
            self.reset(near)
        else:
            log.warning(f"Ignored the initial pose ({position.x:.1f}, {position.y:.1f}): it is far from every route")
