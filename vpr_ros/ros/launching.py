"""What the launch files share."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from vpr_ros.paths import expanded
from vpr_ros.settings import Option, Settings

# As in Nav2, each namespace has a TF tree of its own.
OWN_TF = [("/tf", "tf"), ("/tf_static", "tf_static")]


def node_actions(mode: str, groups: Sequence[type[Settings]], use_sim_time: str = "") -> list[Any]:
    """The launch arguments, the node and RViz. Each parameter is an argument, which if given beats the file."""
    config = Path(get_package_share_directory("vpr_ros")) / "config"
    options = [option for group in groups for option in group.options() if option.name != "cameras"]
    options.append(Option("use_sim_time", False, "Take the time from /clock.", None))
    arguments = {
        "namespace": ("", "The robot's namespace."),
        "params_file": (str(config / f"{mode}.yaml"), "A YAML file of parameters."),
        "image": ("", "The camera's topic, or several with commas between them. By default image."),
        "rviz": ("false", "Start RViz."),
        "log_level": ("info", "debug, info, warn or error."),
        **{each.name: (use_sim_time if each.name == "use_sim_time" else "", each.help) for each in options},
    }

    def nodes(context: Any) -> list[Node]:
        given = {name: LaunchConfiguration(name).perform(context) for name in arguments}
        values: dict[str, Any] = {
            each.name: ParameterValue(LaunchConfiguration(each.name), value_type=type(each.default))
            for each in options
            if given[each.name]
        }
        if given["image"]:
            values["cameras"] = [topic.strip() for topic in given["image"].split(",")]
        common = {"namespace": given["namespace"], "remappings": OWN_TF, "output": "screen"}
        params_file = expanded(given["params_file"])
        if not params_file.is_file():  # launch_ros would only warn, and run with the defaults.
            raise FileNotFoundError(f"params_file {params_file} does not exist")
        ours = Node(
            package="vpr_ros",
            executable=f"{mode}_node",
            name=f"vpr_{mode}",
            parameters=[str(params_file), *([values] if values else [])],
            ros_arguments=["--log-level", given["log_level"]],
            **common,
        )
        if given["rviz"].lower() not in ("true", "1"):
            return [ours]
        timing = [{"use_sim_time": values.get("use_sim_time", False)}]
        rviz = Node(
            package="rviz2",
            executable="rviz2",
            arguments=["-d", str(config / f"{mode}.rviz")],
            parameters=timing,
            **common,
        )
        return [ours, rviz]

    declared = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, (value, text) in arguments.items()
    ]
    return [*declared, OpaqueFunction(function=nodes)]
