"""Record a route: ros2 launch vpr_ros mapping.launch.py map:=route.vprmap image:=/camera/image_raw"""

from launch import LaunchDescription
from vpr_ros.ros.launching import node_actions
from vpr_ros.settings import MapperSettings, MappingNodeSettings


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(node_actions("mapping", (MappingNodeSettings, MapperSettings)))
