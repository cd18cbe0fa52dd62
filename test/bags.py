"""Write small bags of each kind."""

import numpy as np
import pytest

pytest.importorskip("rosbags")
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore


class BagWriter:
    def __init__(self, path, kind="mcap", compression=""):
        self.path, self._is_ros1, self._connections = path, kind == "ros1", {}
        self._store = get_typestore(Stores.ROS1_NOETIC if self._is_ros1 else Stores.ROS2_HUMBLE)
        if self._is_ros1:
            self._store.register(
                get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
            )
            self._writer = rosbag1.Writer(path)
            if compression:
                self._writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])
        else:
            self._writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[kind.upper()])
            if compression:
                self._writer.set_compression(rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD)

    def __enter__(self):
        self._writer.open()
        return self

    def __exit__(self, *_):
        self._writer.close()

    def new(self, name, *values, **named):
        return self._store.types[name.replace("/", "/msg/")](*values, **named)

    def header(self, stamp, frame="camera"):
        time = self.new("builtin_interfaces/Time", *divmod(round(stamp * 1e9), 10**9))
        return self.new("std_msgs/Header", stamp=time, frame_id=frame, **({"seq": 0} if self._is_ros1 else {}))

    def write(self, topic, stamp, message):
        kind = message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(topic, kind, typestore=self._store)
        serialize = self._store.serialize_ros1 if self._is_ros1 else self._store.serialize_cdr
        # Recorded a while after it was taken, so that only the header's stamp is right.
        self._writer.write(self._connections[topic], round((stamp + 100) * 1e9), serialize(message, kind))

    def image(self, topic, stamp, image, encoding="bgr8"):
        fields = *image.shape[:2], encoding, 0, image.strides[0], image.view(np.uint8).ravel()
        self.write(topic, stamp, self.new("sensor_msgs/Image", self.header(stamp), *fields))

    def pose(self, topic, stamp, pose, kind, frame="map"):
        header, turn = self.header(stamp, frame), self.new("geometry_msgs/Quaternion", *pose[3:])
        plain = self.new("geometry_msgs/Pose", self.new("geometry_msgs/Point", *pose[:3]), turn)
        vague = self.new("geometry_msgs/PoseWithCovariance", plain, np.zeros(36))
        still = self.new("geometry_msgs/Twist", *[self.new("geometry_msgs/Vector3", 0, 0, 0)] * 2)
        link = self.new("geometry_msgs/Transform", self.new("geometry_msgs/Vector3", *pose[:3]), turn)
        child = "odom" if frame == "map" else "base_link"
        fix = 45 + pose.y / 111_132, 7 + pose.x / 78_847, np.nan, np.zeros(9), 0
        fields = {
            "geometry_msgs/PoseStamped": (header, plain),
            "geometry_msgs/PoseWithCovarianceStamped": (header, vague),
            "nav_msgs/Odometry": (
                header,
                child,
                vague,
                self.new("geometry_msgs/TwistWithCovariance", still, np.zeros(36)),
            ),
            "sensor_msgs/NavSatFix": (header, self.new("sensor_msgs/NavSatStatus", 0, 1), *fix),
            "tf2_msgs/TFMessage": ([self.new("geometry_msgs/TransformStamped", header, child, link)],),
        }
        self.write(topic, stamp, self.new(kind, *fields[kind]))
