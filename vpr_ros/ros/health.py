"""Report on /diagnostics how the localizer keeps up."""

from __future__ import annotations

import time
from collections import deque
from statistics import mean, median_low

from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Header

from vpr_ros.match import Match, Reason, State
from vpr_ros.ros import conversions
from vpr_ros.ros.outputs import LEVELS
from vpr_ros.ros.wiring import Wiring

LONGEST_DROP = 2.0  # Seconds. A longer gap in the stamps is an outage or a jump of the clock.


class Health:
    def __init__(self, wiring: Wiring) -> None:
        self._node = wiring.node
        self._publisher = self._node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        wiring.undo.callback(self._node.destroy_publisher, self._publisher)
        wiring.every(1.0, self._report)
        self.match = Match(State.SEARCHING, Reason.CAMERA_SILENT)
        self._frames = self._bad = self._dropped = 0
        self._latencies: list[float] = []
        self._since, self._stamp = time.monotonic(), 0.0
        self._gaps: deque[float] = deque(maxlen=30)

    def count(self, match: Match, stamp: float, latency: float) -> None:
        self.match, self._frames = match, self._frames + 1
        self._bad += match.reason is Reason.BAD_FRAME
        self._latencies.append(latency)
        # Images carry no sequence number, so drops are told from gaps in the stamps.
        gap, self._stamp = stamp - self._stamp, stamp
        if 0 < gap < LONGEST_DROP and self._frames > 1:
            self._gaps.append(gap)
            self._dropped += max(0, round(gap / median_low(sorted(self._gaps)[:7])) - 1)

    def _report(self) -> None:
        now, latencies = time.monotonic(), self._latencies
        values = {
            "state": str(self.match.state),
            "reason": str(self.match.reason),
            "rate_hz": f"{len(latencies) / (now - self._since):.1f}",
            "latency_ms": f"{1000 * mean(latencies):.2f}" if latencies else "",
            "max_latency_ms": f"{1000 * max(latencies):.2f}" if latencies else "",
            "frames": str(self._frames),
            "dropped_frames": str(self._dropped),
            "bad_frames": str(self._bad),
        }
        self._since, self._latencies = now, []
        header, name = Header(stamp=self._node.get_clock().now().to_msg()), self._node.get_fully_qualified_name()
        summary = f"{self.match.state} {self.match.reason}".strip()
        self._publisher.publish(
            conversions.report(header, f"{name[1:]}: localization", LEVELS[self.match.state], summary, values)
        )
