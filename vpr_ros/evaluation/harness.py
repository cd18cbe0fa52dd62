"""Run a node in a process of its own, send it images, and wait for its answers."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray

from vpr_ros.errors import VprError
from vpr_ros.ros.player import Player
from vpr_ros.sources.messages import stamp_of

NAMESPACE = f"/vpr_{os.getpid()}"
PATIENCE, RESEND = 30.0, 1.0


class Answers:
    def __init__(self, player: Player) -> None:
        self._player = player
        self._newest: Any = None
        player.create_subscription(DiagnosticArray, f"{NAMESPACE}/vpr_localization/match", self._take, 10)

    def to(self, stamp: float, send: Callable[[], None]) -> Any:
        """The match under this stamp. The image is sent again if it seems lost."""
        sent, deadline = -RESEND, time.monotonic() + PATIENCE
        while self._newest is None or abs(stamp_of(self._newest) - stamp) > 1e-4:
            if time.monotonic() > deadline:
                raise VprError("the node does not answer")
            if time.monotonic() > sent + RESEND:
                sent = time.monotonic()
                send()
            rclpy.spin_once(self._player, timeout_sec=0.1)
        return self._newest

    def _take(self, message: DiagnosticArray) -> None:
        self._newest = message


@contextmanager
def running(start: Callable[[], int], player: Player, **parameters: str | bool) -> Iterator[None]:
    """`start` is the node's main function."""
    name = start.__name__
    command = [sys.executable, "-c", f"from {start.__module__} import {name}; raise SystemExit({name}())", "--ros-args"]
    command += ["-r", f"__ns:={NAMESPACE}", "--log-level", "error"]
    command += [
        word for key, value in parameters.items() for word in ("-p", f"{key}:={json.dumps(value, ensure_ascii=False)}")
    ]
    with subprocess.Popen(command) as node:
        try:
            deadline = time.monotonic() + PATIENCE
            while not player.wait_for_listeners(0.5):
                if node.poll() is not None or time.monotonic() > deadline:
                    raise VprError(f"{name} did not start")
            yield
        finally:
            node.send_signal(signal.SIGINT)
            player.destroy_node()
    if node.returncode:
        raise VprError(f"{name} failed")
