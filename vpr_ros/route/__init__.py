"""The map in memory: its graph, trajectory, submaps and aliasing, and recording a route into it."""
