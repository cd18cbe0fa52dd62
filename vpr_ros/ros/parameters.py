"""ROS parameters made from settings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import ParameterException
from rclpy.node import Node

from vpr_ros.errors import VprError
from vpr_ros.paths import expanded
from vpr_ros.settings import NodeSettings, Option, Settings

Values = dict[str, Any]


def declare(node: Node, groups: Sequence[type[Settings]], apply: Callable[[Values, set[str]], None]) -> Values:
    """Declare the groups' parameters and return their values, which are kept up to date.

    `apply` gets all values and the names of those being set. It refuses them by raising VprError.
    """
    values: Values = {}
    for option in (option for group in groups for option in group.options()):
        default = list(option.default) if isinstance(option.default, tuple) else option.default
        try:
            values[option.name] = node.declare_parameter(option.name, default, _descriptor(option)).value
        except ParameterException as error:
            raise VprError(f"bad parameter {option.name}: {error.args[0]}") from error
    for group in groups:
        group.picked_from(values)

    def on_set(parameters: list[Any]) -> SetParametersResult:
        changes = {each.name: each.value for each in parameters if each.name in values}
        try:
            if None in changes.values():
                raise VprError("a parameter cannot be unset")
            for group in groups:
                group.picked_from({**values, **changes})
            if changes:
                apply({**values, **changes}, set(changes))
        except VprError as error:
            node.get_logger().warning(f"Refused to set {', '.join(changes)}: {error}")
            return SetParametersResult(successful=False, reason=str(error))
        values.update(changes)
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)
    return values


def map_path(settings: NodeSettings) -> Path:
    if not settings.map:
        raise VprError("the parameter map is required, as in: --ros-args -p map:=route.vprmap")
    return expanded(settings.map).resolve()


def _descriptor(option: Option) -> ParameterDescriptor:
    # A float may be typed without its point.
    descriptor = ParameterDescriptor(description=option.help, dynamic_typing=isinstance(option.default, float))
    if option.limits and isinstance(option.default, float):
        descriptor.floating_point_range = [FloatingPointRange(from_value=option.limits[0], to_value=option.limits[1])]
    elif option.limits:
        descriptor.integer_range = [IntegerRange(from_value=option.limits[0], to_value=option.limits[1])]
    return descriptor
