"""Localize on a bag: ros2 launch vpr_ros replay.launch.py map:=route.vprmap bag:=tuesday image:=/camera/image_raw"""

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch.substitutions import LaunchConfiguration

from launch import LaunchContext, LaunchDescription
from vpr_ros.paths import expanded
from vpr_ros.ros.launching import node_actions
from vpr_ros.settings import LocalizationNodeSettings, LocalizerSettings


def player(context: LaunchContext) -> list[ExecuteProcess]:
    bag, rate, loop = (LaunchConfiguration(name).perform(context) for name in ("bag", "rate", "loop"))
    # The delay lets the localizer load its map and find the camera.
    command = ["ros2", "bag", "play", str(expanded(bag)), "--clock", "--rate", rate, "--delay", "2"]
    return [ExecuteProcess(cmd=command + ["--loop"] * (loop.lower() in ("true", "1")), output="screen")]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The ROS 2 bag to play."),
            DeclareLaunchArgument("rate", default_value="1.0", description="The speed of playing."),
            DeclareLaunchArgument("loop", default_value="false", description="Start again at the end."),
            *node_actions("localization", (LocalizationNodeSettings, LocalizerSettings), use_sim_time="true"),
            OpaqueFunction(function=player),
        ]
    )
