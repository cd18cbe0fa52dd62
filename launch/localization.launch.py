"""Localize on a map: ros2 launch vpr_ros localization.launch.py map:=route.vprmap image:=/camera/image_raw"""

from launch import LaunchDescription
from vpr_ros.ros.launching import node_actions
from vpr_ros.settings import LocalizationNodeSettings, LocalizerSettings


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(node_actions("localization", (LocalizationNodeSettings, LocalizerSettings)))
