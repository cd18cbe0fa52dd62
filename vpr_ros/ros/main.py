"""Start and stop our nodes. ROS is imported late, so that its absence is one line and not a traceback."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from vpr_ros import process
from vpr_ros.errors import VprError

FREE_DOMAINS = range(215, 233)  # Valid on Linux, and far from those that people pick.
DRAINING = 0.5  # Seconds in which a recorder that is told to stop takes the frames that still wait.


def localization_node() -> int:
    return run("vpr_ros.ros.localization_node", "LocalizationNode")


def mapping_node() -> int:
    return run("vpr_ros.ros.mapping_node", "MappingNode", afterwards=DRAINING)


@contextmanager
def ros_context(arguments: list[str]) -> Iterator[None]:
    try:
        import rclpy
        from rclpy.signals import SignalHandlerOptions
    except ImportError as error:
        raise VprError(f"this needs ROS 2 ({error}); source its setup.bash first") from error
    try:
        # rclpy's own handlers would shut the context down before a node has said its last word.
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise VprError(f"ROS cannot start: {error}") from error
    try:
        yield
    finally:
        rclpy.shutdown()


def keep_to_loopback() -> None:
    """Keep this process and its children away from any robot on the network."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ["ROS_DOMAIN_ID"] = str(FREE_DOMAINS[os.getpid() % len(FREE_DOMAINS)])
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


def run(module: str, node_class: str, afterwards: float = 0.0) -> int:
    name = module.rpartition(".")[2]
    if {"-h", "--help"} & set(sys.argv):
        sys.stdout.write(f"usage: {name} --ros-args -p map:=FILE -r image:=TOPIC [-p NAME:=VALUE ...]\n")
        return 0
    process.prepare()
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    try:
        with ros_context(sys.argv):
            from rclpy.executors import SingleThreadedExecutor

            node, executor = getattr(import_module(module), node_class)(), SingleThreadedExecutor()
            executor.add_node(node)
            try:
                while not stopping.is_set():
                    executor.spin_once(timeout_sec=0.2)
                deadline = time.monotonic() + afterwards
                while time.monotonic() < deadline:
                    executor.spin_once(timeout_sec=0.02)
            finally:
                node.finish()
                executor.shutdown()
                node.destroy_node()
    except VprError as error:
        sys.stderr.write(f"{name}: error: {error}\n")
        return 1
    return 0
