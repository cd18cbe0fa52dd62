"""The localization node's lifecycle, parameters and service."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from typing import Any

from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from std_srvs.srv import Empty

from vpr_ros.errors import VprError
from vpr_ros.localizer import Localizer
from vpr_ros.ros import parameters
from vpr_ros.ros.display import Display
from vpr_ros.ros.outputs import Outputs
from vpr_ros.ros.pipeline import LocalizationPipeline
from vpr_ros.route.route_map import RouteMap
from vpr_ros.settings import LocalizationNodeSettings, LocalizerSettings

NEEDS_LOADING = {"map", *(option.name for option in LocalizerSettings.options())}
LIVE = {*NEEDS_LOADING, "timeout", "detect_freeze"}  # What may change while the node is active.


class LocalizationNode(LifecycleNode):
    """Configuring loads the map, and activating starts to listen."""

    def __init__(self, **options: Any) -> None:
        super().__init__("vpr_localization", **options)
        self._localizer: Localizer | None = None
        self._pipeline: LocalizationPipeline | None = None
        self._failure, self._is_starting = "", True
        self._values = parameters.declare(self, (LocalizationNodeSettings, LocalizerSettings), self._apply)
        self._outputs, self._display = Outputs(self), Display(self)
        self.create_service(Empty, "reinitialize_global_localization", self._reinitialize)
        if self._values["autostart"]:
            for transition in (self.trigger_configure, self.trigger_activate):
                if transition() != TransitionCallbackReturn.SUCCESS:
                    raise VprError(self._failure)
        self._is_starting = False

    def on_configure(self, _state: Any) -> TransitionCallbackReturn:
        return self._attempt(lambda: self._load(self._values))

    def on_activate(self, _state: Any) -> TransitionCallbackReturn:
        return self._attempt(self._start)

    def on_deactivate(self, _state: Any) -> TransitionCallbackReturn:
        return self._attempt(self._stop)

    def on_cleanup(self, _state: Any) -> TransitionCallbackReturn:
        return self._attempt(self.finish)

    def on_shutdown(self, _state: Any) -> TransitionCallbackReturn:
        return self._attempt(self.finish)

    def finish(self) -> None:
        self._stop()
        if self._localizer:
            self._localizer.map.close()
        self._localizer = None

    def _attempt(self, transition: Callable[[], None]) -> TransitionCallbackReturn:
        try:
            transition()
        except Exception as error:  # rclpy would swallow it.
            self._failure = str(error) if isinstance(error, VprError) else traceback.format_exc()
            if not self._is_starting:  # Then it ends the program, and is said there.
                self.get_logger().error(self._failure)
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _load(self, values: parameters.Values) -> None:
        """Swap the map only once the new one has proved good."""
        settings = LocalizationNodeSettings.picked_from(values)
        route_map = RouteMap.open(parameters.map_path(settings))
        if (cameras := len(route_map.header.sizes)) != len(settings.cameras):
            raise VprError(f"{route_map.path} was recorded with {cameras} camera(s), not with {list(settings.cameras)}")
        old, self._localizer = self._localizer, Localizer(route_map, LocalizerSettings.picked_from(values))
        if self._pipeline:
            self._pipeline.use(self._localizer)
        if old:
            old.map.close()
        self.get_logger().info(
            f"Loaded {route_map.path}: {len(route_map)} keyframes on {len(route_map.routes)} route(s)"
        )

    def _start(self) -> None:
        assert self._localizer, "the lifecycle configures before it activates"
        settings = LocalizationNodeSettings.picked_from(self._values)
        self._pipeline = LocalizationPipeline(self, settings, self._localizer, self._outputs, self._display)

    def _stop(self) -> None:
        if self._pipeline:
            self._pipeline.close()
            self._outputs.flush()
        self._pipeline = None

    def _apply(self, values: parameters.Values, names: set[str]) -> None:
        if self._pipeline and names - LIVE:
            raise VprError(f"{', '.join(sorted(names - LIVE))} cannot change while the node is active; deactivate it")
        if self._localizer and names & {*NEEDS_LOADING, "cameras"}:
            self._load(values)
        if self._pipeline:
            self._pipeline.settings = LocalizationNodeSettings.picked_from(values)

    def _reinitialize(self, _request: Empty.Request, response: Empty.Response) -> Empty.Response:
        if self._pipeline:
            self._pipeline.reset()
        return response
