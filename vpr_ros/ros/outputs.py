"""The topics that a robot acts on."""

from __future__ import annotations

from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Path
from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import Float32, Header, Int32, String

from vpr_ros.arrays import evenly
from vpr_ros.match import Match, State
from vpr_ros.ros import conversions
from vpr_ros.ros.wiring import latched
from vpr_ros.route.route_map import RouteMap

LEVELS = {
    State.TRACKING: DiagnosticStatus.OK,
    State.SEARCHING: DiagnosticStatus.WARN,
    State.LOST: DiagnosticStatus.ERROR,
}
NUMBERS = ("distance", "progress", "heading", "heading_angle")
DEPTH = 10
MOST_POSES = 10_000


class Outputs:
    def __init__(self, node: Node) -> None:
        self._name = node.get_fully_qualified_name()
        types = {
            "index": Int32,
            "confidence": Float32,
            "match": DiagnosticArray,
            "pose": PoseWithCovarianceStamped,
            **dict.fromkeys(NUMBERS, Float32),
            "waypoint": String,
            "route_end": String,
            "laps": Int32,
        }
        self._topics: dict[str, Any] = {
            name: node.create_publisher(kind, f"~/{name}", DEPTH) for name, kind in types.items()
        }
        self._topics["route"] = node.create_publisher(Path, "~/route", latched())

    def publish(self, match: Match, frame: int, header: Header, pose_frame: str = "") -> None:
        """`header` is the image's."""
        self._topics["index"].publish(Int32(data=match.index if match.is_tracking else -1))
        self._topics["confidence"].publish(Float32(data=float(match.confidence)))
        row = match.row(frame, header.stamp.sec + header.stamp.nanosec / 1e9)
        self._topics["match"].publish(conversions.report(header, self._name, LEVELS[match.state], row["state"], row))
        for name in NUMBERS:
            if (value := getattr(match, name)) is not None:
                self._topics[name].publish(Float32(data=float(value)))
        if match.pose and match.spread:
            message = PoseWithCovarianceStamped(header=Header(stamp=header.stamp, frame_id=pose_frame))
            message.pose.pose = conversions.pose(match.pose)
            message.pose.covariance = conversions.covariance(match.spread, match.pose.yaw)
            self._topics["pose"].publish(message)
        for name in match.waypoints:
            self._topics["waypoint"].publish(String(data=name))
        if match.laps is not None:
            self._topics["laps"].publish(Int32(data=match.laps))
        if match.route_end:
            self._topics["route_end"].publish(String(data=match.route))

    def publish_route(self, route_map: RouteMap, route: int, pose_frame: str) -> None:
        """An empty path for a route without poses."""
        span, header = route_map.graph.span(route), Header(frame_id=pose_frame)
        poses = map(route_map.trajectory.pose_at, (span.start + evenly(span.stop - span.start, MOST_POSES)).tolist())
        stamped = [PoseStamped(header=header, pose=conversions.pose(pose)) for pose in poses if pose]
        self._topics["route"].publish(Path(header=header, poses=stamped))

    def flush(self) -> None:
        self._topics["index"].wait_for_all_acked(Duration(seconds=0.5))
