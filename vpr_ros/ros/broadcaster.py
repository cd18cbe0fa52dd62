"""Send the transform from the fixed frame to the odometry frame, as REP 105 asks of a localizer."""

from __future__ import annotations

from geometry_msgs.msg import Transform, TransformStamped, Vector3
from std_msgs.msg import Header

from vpr_ros.poses.pose import Pose
from vpr_ros.poses.track import PoseBuffer
from vpr_ros.ros import conversions, pose_input
from vpr_ros.ros.wiring import Wiring
from vpr_ros.settings import LocalizationNodeSettings
from vpr_ros.tracking.odometry import LATEST


class Broadcaster:
    def __init__(self, wiring: Wiring, settings: LocalizationNodeSettings) -> None:
        self._settings, self._log, self._type = settings, wiring.node.get_logger(), pose_input.tf_message_type()
        self._publisher = wiring.node.create_publisher(self._type, "/tf", pose_input.DEPTH)
        wiring.undo.callback(wiring.node.destroy_publisher, self._publisher)
        # From TF itself: an odometry topic need not be what the tree is made of.
        self._odometry, frames = PoseBuffer(), (settings.odom_frame_id, settings.base_frame_id)
        pose_input.listen(wiring, "tf", frames, lambda reading: self._odometry.add(reading.stamp, reading.pose))

    def send(self, pose: Pose, pose_frame: str, stamp: float) -> None:
        settings = self._settings
        if pose_frame != settings.global_frame_id:
            warning = f"No TF: this route's poses are in {pose_frame}, unrelated to {settings.global_frame_id}"
            self._log.warning(warning, throttle_duration_sec=10.0)
            return
        if (odometry := self._odometry.at(stamp, beyond=LATEST)) is None:
            warning = f"No TF: {settings.odom_frame_id} -> {settings.base_frame_id} is unknown at the image's stamp"
            self._log.warning(warning, throttle_duration_sec=10.0)
            return
        correction = conversions.pose(pose @ odometry.inverse())
        shift = Vector3(x=correction.position.x, y=correction.position.y, z=correction.position.z)
        link = TransformStamped(
            header=Header(stamp=conversions.time(stamp + settings.transform_tolerance), frame_id=pose_frame),
            child_frame_id=settings.odom_frame_id,
            transform=Transform(translation=shift, rotation=correction.orientation),
        )
        self._publisher.publish(self._type(transforms=[link]))
