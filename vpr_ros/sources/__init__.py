"""Recordings: folders of images, videos, bags, and the pictures kept in a map."""
