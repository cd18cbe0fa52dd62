"""The topics that people watch. Each is drawn only while it has a subscriber."""

from __future__ import annotations

from collections.abc import Sequence

from rclpy.node import Node
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from vpr_ros.arrays import Floats, Image
from vpr_ros.localizer import Localization
from vpr_ros.match import Reason
from vpr_ros.ros import conversions, markers
from vpr_ros.ros.wiring import latched
from vpr_ros.route.route_map import RouteMap
from vpr_ros.tracking.dtw import Column
from vpr_ros.viz import panels
from vpr_ros.viz.layout import Layout


class Display:
    def __init__(self, node: Node) -> None:
        self._routes = node.create_publisher(MarkerArray, "~/route_markers", latched())
        self._robot = node.create_publisher(MarkerArray, "~/markers", 1)
        self._comparison = node.create_publisher(ImageMessage, "~/comparison", 1)
        self._window = node.create_publisher(ImageMessage, "~/dtw", 1)
        self._turn = 0
        self._columns: Sequence[Column] = ()

    def show_map(self, route_map: RouteMap, frame: str) -> None:
        self._map, self.layout = route_map, Layout(route_map)
        self._factory = markers.MarkerFactory(frame, self.layout.extent)
        self._position: Floats | None = None
        self._routes.publish(MarkerArray(markers=list(markers.of_routes(self._factory, route_map, self.layout))))

    def show(self, localization: Localization, frame: Sequence[Image], header: Header) -> None:
        """Without a guess, the robot is drawn where it was last."""
        (match, new_view), route_map = localization, self._map
        if new_view or not frame or match.reason is Reason.BLIND:  # Without a picture there is no belief to show.
            self._columns = new_view.tracked.window if new_view else ()
        if match.index is not None:
            self._position = self.layout.of(match.index)
        if self._robot.get_subscription_count():
            drawn = list(markers.of_robot(self._factory, self.layout, match, self._position))
            if self._columns:
                drawn += markers.of_rivals(self._factory, route_map, self.layout, match, self._columns[-1].belief)
            self._robot.publish(MarkerArray(markers=drawn))
        # One picture a frame, in turn: two would overflow Fast DDS's shared memory, and push out the match.
        wanted = [each for each in (self._comparison, self._window) if each.get_subscription_count()]
        if frame and wanted:
            self._turn += 1
            publisher = wanted[self._turn % len(wanted)]
            is_window = publisher is self._window
            picture = (
                panels.cost_window(route_map, self._columns, match.state)
                if is_window
                else panels.comparison(route_map, frame, match)
            )
            publisher.publish(conversions.image(picture, header))
