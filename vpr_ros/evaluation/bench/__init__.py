"""Measure the speed on this machine."""
