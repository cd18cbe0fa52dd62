"""The ROS 2 side: thin nodes around the core. Nothing outside this folder imports ROS."""
