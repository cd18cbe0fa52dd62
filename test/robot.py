"""The rest of a robot, for the node tests: real rclpy here, and each node under test in a process of its own."""

import json
import os
import signal
import subprocess
import sys
import time
from array import array
from collections import defaultdict
from itertools import count

import cv2
import pytest

rclpy = pytest.importorskip("rclpy")
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from vpr_ros.ros import conversions

PATIENCE = 20.0
_NUMBERS = count()


def header(stamp, frame="camera"):
    return Header(stamp=conversions.time(stamp), frame_id=frame)


def image_message(shot, is_compressed=False):
    if is_compressed:
        data = array("B", cv2.imencode(".jpg", shot.image)[1].tobytes())
        return CompressedImage(header=header(shot.stamp), format="bgr8; jpeg compressed bgr8", data=data)
    return conversions.image(shot.image, header(shot.stamp))


def odometry_message(shot):
    message = Odometry(header=header(shot.stamp, "odom"), child_frame_id="base_link")
    message.pose.pose = conversions.pose(shot.pose)
    return message


def values(report):
    return {pair.key: pair.value for pair in report.status[0].values}


class Process:
    def __init__(self, command, log):
        self._log = log
        with log.open("w") as file:
            self.popen = subprocess.Popen(command, stdout=file, stderr=subprocess.STDOUT, start_new_session=True)

    @property
    def said(self):
        return self._log.read_text()

    def stop(self, number=signal.SIGINT):
        self.popen.send_signal(number)
        return self.popen.wait(PATIENCE)


class Robot:
    def __init__(self, folder):
        self.namespace, self._folder = f"/robot_{os.getpid()}_{next(_NUMBERS)}", folder
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context)
        self.node = rclpy.create_node("rest", namespace=self.namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self.heard, self._processes = defaultdict(list), []

    def run(self, *command):
        self._processes.append(Process([str(each) for each in command], self._folder / f"{next(_NUMBERS)}.log"))
        return self._processes[-1]

    def start(self, name, *ros_arguments, **parameters):
        script = f"from vpr_ros.ros.main import {name}; raise SystemExit({name}())"
        pairs = [
            word for key, value in parameters.items() for word in ("-p", f"{key}:={json.dumps(value, default=str)}")
        ]
        own = ["-r", f"__ns:={self.namespace}", "-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
        return self.run(sys.executable, "-c", script, "--ros-args", *own, *pairs, *ros_arguments)

    def localizer(self, map_path, *ros_arguments, **parameters):
        process = self.start("localization_node", *ros_arguments, map=map_path, **parameters)
        self.listen("vpr_localization/match", DiagnosticArray)
        return process

    def listen(self, topic, message_type, qos=1000):
        self.node.create_subscription(message_type, topic, self.heard[topic].append, qos)
        self.until(lambda: self.node.count_publishers(topic))
        self.wait(0.1)
        return self.heard[topic]

    def publisher(self, topic, message_type=Image, is_reliable=True, qos=100):
        publisher = self.node.create_publisher(message_type, topic, qos if is_reliable else qos_profile_sensor_data)
        self.until(publisher.get_subscription_count)
        self.wait(0.3)
        return publisher

    @property
    def rows(self):
        return [values(each) for each in self.heard["vpr_localization/match"]]

    def show(self, camera, shots, before=lambda _shot: None):
        """Send each shot once the last has been answered, and return the answers."""
        answers, reports = [], self.heard["vpr_localization/match"]
        for shot in shots:
            message, known = image_message(shot, camera.msg_type is CompressedImage), len(reports)

            def answer(stamp=message.header.stamp, known=known):
                return next((each for each in reports[known:] if each.header.stamp == stamp), None)

            for _ in range(10):  # Best effort may lose it.
                before(shot)
                camera.publish(message)
                if self.wait(2.0, answer):
                    break
            answers.append(values(answer()))
        self.wait(0.1)
        return answers

    def call(self, service, service_type, **request):
        client = self.node.create_client(service_type, service)
        self.until(client.service_is_ready)
        self.wait(0.2)
        future = client.call_async(service_type.Request(**request))
        self.until(future.done)
        return future.result()

    def set(self, node, name, value):
        parameter = Parameter(name, value=value).to_parameter_msg()
        return self.call(f"{node}/set_parameters", SetParameters, parameters=[parameter]).results[0]

    def wait(self, seconds, condition=lambda: False):
        deadline = time.monotonic() + seconds
        while not (result := condition()) and time.monotonic() < deadline:
            self._executor.spin_once(timeout_sec=min(0.02, seconds))
        return result

    def until(self, condition, seconds=PATIENCE):
        assert self.wait(seconds, condition), "\n".join(each.said for each in self._processes)

    def close(self):
        for each in self._processes:
            if each.popen.poll() is None:
                each.stop()
        self._executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self._context)
        assert not [each.said for each in self._processes if "Traceback" in each.said]
