"""A best-effort JPEG camera on another host. Prints the share answered, the share of those right, and the worst."""

from pathlib import Path

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import qos_profile_sensor_data
from robot import Robot, image_message
from scenes import Town
from sensor_msgs.msg import CompressedImage

RATE, MATCHES = 15, "vpr_localization/match"

robot, shots = Robot(Path()), Town().drive(np.arange(4, 38, 0.15), rate=RATE, night=True)
camera = robot.node.create_publisher(CompressedImage, "/image/compressed", qos_profile_sensor_data)
robot.node.create_subscription(DiagnosticArray, f"/{MATCHES}", robot.heard[MATCHES].append, 500)
robot.until(lambda: camera.get_subscription_count() and robot.node.count_publishers(f"/{MATCHES}"), 60)
robot.wait(4)
for shot in shots:
    camera.publish(image_message(shot, is_compressed=True))
    robot.wait(1 / RATE)
robot.wait(0.5)
along = {round(shot.stamp, 3): shot.along for shot in shots}
rows = [row for row in robot.rows if round(float(row["stamp"]), 3) in along]
misses = np.array([abs(float(row["distance"] or "nan") - along[round(float(row["stamp"]), 3)]) for row in rows])
print(len(rows) / len(shots), np.mean(misses < 1), np.nanmax(misses))
