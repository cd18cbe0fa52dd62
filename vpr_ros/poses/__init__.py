"""Where a robot was and when: rigid poses, their frames, and interpolation in time."""
