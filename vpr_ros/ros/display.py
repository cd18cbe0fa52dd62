"""The topics that people watch. Each is drawn only while it has a subscriber."""

from __future__ import annotations

from collections.abc import Sequence

from rclpy.node import Node
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from vpr_ros.arrays import Floats, Image
from vpr_ros.evaluation import panels
from vpr_ros.localizer import Localizer
from vpr_ros.match import Match
from vpr_ros.ros import conversions, markers
from vpr_ros.ros.wiring import latched
from vpr_ros.route.layout import Layout


class Display:
    def __init__(self, node: Node) -> None:
        self._routes = node.create_publisher(MarkerArray, "~/route_markers", latched())
        self._robot = node.create_publisher(MarkerArray, "~/markers", 1)
        self._comparison = node.create_publisher(ImageMessage, "~/comparison", 1)
        self._window = node.create_publisher(ImageMessage, "~/dtw", 1)
        self._turn = 0

    def show_map(self, localizer: Localizer, frame: str) -> None:
        self._localizer, self.layout = localizer, Layout(localizer.map)
        self._pen = markers.Pen(frame, self.layout.extent)
        self._position: Floats | None = None
        self._routes.publish(MarkerArray(markers=list(markers.of_routes(self._pen, localizer.map, self.layout))))

    def show(self, match: Match, frame: Sequence[Image], header: Header) -> None:
        """Without a guess, the robot is drawn where it was last."""
        route_map, dtw = self._localizer.map, self._localizer.tracker.dtw
        if match.index is not None:
            self._position = self.layout.of(match.index)
        if self._robot.get_subscription_count():
            drawn = list(markers.of_robot(self._pen, self.layout, match, self._position))
            if dtw.window:
                drawn += markers.of_rivals(self._pen, route_map, self.layout, match, dtw.window[-1].column)
            self._robot.publish(MarkerArray(markers=drawn))
        # One picture a frame, in turn: two would overflow Fast DDS's shared memory, and push out the match.
        wanted = [each for each in (self._comparison, self._window) if each.get_subscription_count()]
        if frame and wanted:
            self._turn += 1
            publisher = wanted[self._turn % len(wanted)]
            is_window = publisher is self._window
            picture = (
                panels.cost_window(route_map, dtw, match.state)
                if is_window
                else panels.comparison(route_map, frame, match)
            )
            publisher.publish(conversions.image(picture, header))
