"""Steer a simulated robot along a taught route, from the localizer's topics alone.

The simulator publishes the camera, and the pilot sees only what localization_node makes of it:

    vpr demo
    localization_node --ros-args -p map:=vpr_demo/demo.vprmap &
    python examples/follow_route.py
"""

import math
from contextlib import suppress

import rclpy
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Float32, Header, Int32, String

from vpr_ros.ros import conversions
from vpr_ros.simulation.outing import Outing
from vpr_ros.simulation.street import Spot

SPEED, CREEPING = 2.5, 0.5  # Metres a second.
GAIN = 6.0  # Radians a second for each image width of heading offset.
STEP = 0.05  # Seconds.


class Pilot(Node):
    """On a real robot, `command` would go to cmd_vel."""

    def __init__(self):
        super().__init__("pilot")
        self.index, self.heading, self.has_arrived, self.creep = None, 0.0, False, 2.0  # Metres left to creep.
        self.create_subscription(Int32, "vpr_localization/index", lambda m: setattr(self, "index", m.data), 1)
        self.create_subscription(Float32, "vpr_localization/heading", lambda m: setattr(self, "heading", m.data), 1)
        self.create_subscription(String, "vpr_localization/route_end", lambda _: setattr(self, "has_arrived", True), 1)

    def command(self):
        """Forward speed and turn rate. Without a lock it stands, but first it creeps: one view may not be enough."""
        if self.index is None or self.has_arrived:
            return 0.0, 0.0
        self.creep = 0.0 if self.index >= 0 else self.creep - CREEPING * STEP
        return (SPEED, GAIN * self.heading) if self.index >= 0 else (CREEPING * (self.creep > 0), 0.0)


def main():
    rclpy.init()
    pilot, town = Pilot(), Outing(seed=0)
    camera = pilot.create_publisher(Image, "image", 1)
    robot = town.street.spot(3.0, left=0.6)

    def simulate():
        nonlocal robot
        speed, turn = pilot.command()
        x, y, yaw = robot
        robot = Spot(x + speed * STEP * math.cos(yaw), y + speed * STEP * math.sin(yaw), yaw + turn * STEP)
        camera.publish(conversions.image(town.world.render(robot), Header(stamp=pilot.get_clock().now().to_msg())))

    pilot.create_timer(STEP, simulate)
    pilot.get_logger().info("Creeping until vpr_localization is tracking")
    while not pilot.has_arrived:
        rclpy.spin_once(pilot)
    along, aside = town.street.nearest(robot.x, robot.y)
    pilot.get_logger().info(f"Arrived {along:.1f} m along the street and {aside:.2f} m beside the taught line")
    rclpy.shutdown()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
