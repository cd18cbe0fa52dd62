"""The localization node in a long run, among malformed messages, and across a bad network."""

import os
import re
import subprocess
import sys
from array import array
from contextlib import ExitStack
from itertools import count, cycle, islice
from pathlib import Path

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy")
from robot import image_message, values
from scenes import repainted
from sensor_msgs.msg import CompressedImage, Image

MATCHES = "vpr_localization/match"


def answer(robot, camera, message):
    reports = robot.heard[MATCHES]
    for _ in range(10):
        reports.clear()
        camera.publish(message)
        if report := robot.wait(2.0, lambda: next((each for each in reports if each.header == message.header), None)):
            return values(report)
    pytest.fail("the node does not answer")


def miss(row, shot):
    """In metres, and NaN unless tracking."""
    return abs(float(row["distance"] or "nan") - shot.along)


def spoiled(message, rng):
    data, number = bytes(message.data), int(rng.choice([0, 1, 3, 7, 319, 2**16, 2**31, 2**32 - 1]))
    ways = {"data": [b"", data[: rng.integers(len(data))], rng.bytes(len(data)), data[:200] + rng.bytes(999), data * 2]}
    if isinstance(message, Image):
        encodings = ["", "rgb16", "mono8", "nv12", "yuv422", "bayer_rggb8", "32FC1", "rgba8", "\N{SNOWMAN}", "x" * 999]
        ways.update(width=[number], height=[number], step=[number], encoding=encodings)
    else:
        ways.update(format=["", "png", "16UC1; compressedDepth", "bayer_rggb8; jpeg", ";"])
    for field in rng.choice(list(ways), rng.integers(1, 3)):
        value = ways[field][rng.integers(len(ways[field]))]
        setattr(message, field, array("B", value) if field == "data" else value)
    return message


@pytest.mark.parametrize("kind", [Image, CompressedImage])
def test_malformed_messages_among_good_ones_neither_stop_it_nor_mislead_it(robot, map_path, town, scaled, kind):
    node, rng, stamps, misses = robot.localizer(map_path), np.random.default_rng(0), count(10), []
    camera = robot.publisher("image", kind)
    for shot in islice(cycle(town.night), scaled(5000, 100)):
        good, bad = (image_message(shot._replace(stamp=next(stamps) / 20), kind is CompressedImage) for _ in range(2))
        misses.append([miss(answer(robot, camera, each), shot) for each in (good, spoiled(bad, rng))])
    print(f"good frames tracked: {np.mean(np.array(misses)[:, 0] < 1):.3f}")
    assert np.nanmax(misses) < 2.5
    assert np.mean(np.array(misses)[:, 0] < 1) > 0.7
    assert node.stop() == 0


def test_a_long_run_with_restarts_other_resolutions_and_jumping_clocks(robot, map_path, town, scaled):
    node, stamp, resident, camera = robot.localizer(map_path), 1e6, [], None
    drives = [
        repainted(town.night, lambda image, size=size: cv2.resize(image, size))
        for size in ((320, 240), (200, 150), (400, 300))
    ]
    for lap in range(scaled(100_000 // len(town.night) + 1, 6)):
        if lap % scaled(15, 2) == 0:
            if camera:
                robot.node.destroy_publisher(camera)
            camera = robot.publisher("image", (Image, CompressedImage)[len(resident) % 2])
            resident.append(
                int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{node.popen.pid}/status").read_text())[0]) / 1000
            )
        misses = []
        for frame, shot in enumerate(drives[lap % 3]):
            stamp += 0.1 if frame != 60 else (3600, -3600, 0.1, -5)[lap % 4]
            message = image_message(shot._replace(stamp=stamp), camera.msg_type is CompressedImage)
            misses.append(miss(answer(robot, camera, message), shot))
        assert np.nanmax(misses) < 2.5, (lap, np.round(misses, 1).tolist())
        assert min(np.mean(np.array(part) < 1) for part in (misses[:60], misses[60:])) > 0.6, lap
    print(f"resident megabytes: {resident}")
    assert resident[-1] < resident[len(resident) // 2] + 15


def test_it_keeps_tracking_across_a_network_that_loses_a_tenth_of_the_packets(robot, map_path, scaled):
    """Two namespaces joined only to each other, so nothing can reach a real network."""
    if not scaled(True, False):
        pytest.skip("only with VPR_FAULTS=full: beside other tests, discovery across this link has timed out")
    camera, robots = (f"vpr{os.getpid()}{side}" for side in "ab")
    addresses = {camera: "10.99.0.1", robots: "10.99.0.2"}

    def ip(words):
        return subprocess.run(["ip", *words.split()], capture_output=True, check=True)

    def inside(name):
        peer = next(address for other, address in addresses.items() if other != name)
        return [
            "ip",
            "netns",
            "exec",
            name,
            "env",
            f"ROS_STATIC_PEERS={peer}",
            sys.executable,
        ]

    with ExitStack() as namespaces:
        try:
            for name in addresses:
                ip(f"netns add {name}")
                namespaces.callback(ip, f"netns delete {name}")
            ip(f"link add wire netns {camera} type veth peer name wire netns {robots}")
            for name, address in addresses.items():
                for words in (f"address add {address}/24 dev wire", "link set wire up", "link set lo up"):
                    ip(f"-n {name} {words}")
                ip(f"netns exec {name} iptables -A INPUT -i wire -m statistic --mode random --probability 0.1 -j DROP")
        except (OSError, subprocess.CalledProcessError) as error:
            pytest.skip(f"this needs root, iproute2 and iptables: {error}")
        script = "from vpr_ros.ros.main import localization_node; raise SystemExit(localization_node())"
        node = robot.run(*inside(robots), "-c", script, "--ros-args", "-p", f"map:={map_path}")
        done = subprocess.run(
            [*inside(camera), Path(__file__).with_name("far_camera.py")], capture_output=True, text=True, check=False
        )
        node.stop()
    print(done.stdout, done.stderr)
    arrived, tracked, worst = map(float, done.stdout.split())
    assert 0.1 < arrived < 0.95
    assert (tracked > 0.85, worst < 2.5) == (True, True)
