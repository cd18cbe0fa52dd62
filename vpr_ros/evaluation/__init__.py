"""Judging maps and drives."""
