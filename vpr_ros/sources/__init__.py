"""Recordings and their poses: folders of images, videos, bags and tables."""
