"""The ROS 2 side: thin nodes around the core. The core never imports ROS."""
